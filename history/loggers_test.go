package history

import (
	"bytes"
	"errors"
	"log/slog"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
)

// noon has a fraction that is no float64.
var noon = time.Date(2026, 3, 1, 12, 0, 0, 123_456_000, time.FixedZone("", 3600))

func dialect(timeFormat string, fields ...string) OpenOptions {
	return OpenOptions{Dialect: Dialect{Fields: fields, TimeFormat: timeFormat}}
}

// wantHold expects one hold of "invoices" with the token 41, among other lines.
func wantHold(t *testing.T, path string, options OpenOptions, worker string, from, to int64, tick time.Duration, others int) {
	t.Helper()
	r, got, err := readAll(options, path)
	if err != nil {
		t.Fatal(err)
	}
	for i := range got {
		got[i].Line = 0
	}
	want := []Event{
		{Time: from, Op: Acquire, Type: OK, Key: "invoices", Token: 41},
		{Time: to, Op: Release, Type: Invoke, Key: "invoices"},
	}
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("got  %+v\nwant %+v", got, want)
	}
	if finest, _ := r.Resolution(); finest != tick || r.OtherLines() != others || r.WorkerName(0) != worker || r.Truncated() != nil {
		t.Errorf("tick %v, %d other lines, worker %q, cut off %v", finest, r.OtherLines(), r.WorkerName(0), r.Truncated())
	}
}

func TestZap(t *testing.T) {
	write := func(encodeTime zapcore.TimeEncoder) string {
		var text bytes.Buffer
		config := zap.NewProductionEncoderConfig()
		config.EncodeTime = encodeTime
		core := zapcore.NewCore(zapcore.NewJSONEncoder(config), zapcore.AddSync(&text), zap.InfoLevel)
		core = core.With([]zap.Field{zap.String("worker", "job 7"), zap.String("key", "invoices")})
		log := func(after time.Duration, fields ...zap.Field) {
			must(0, core.Write(zapcore.Entry{Time: noon.Add(after)}, fields))
		}
		log(0, zap.String("op", "acquire"), zap.String("type", "ok"), zap.Uint64("token", 41), zap.String("key", "invoices"))
		log(0, zap.String("op", "db.insert"), zap.Error(errors.New("no route")), zap.Stack("stacktrace"))
		log(time.Second, zap.String("op", "release"), zap.String("type", "invoke"), zap.Int("n", 1), zap.Int("n", 2))
		return save(t, "zap.log", text.String())
	}
	at := noon.UnixNano()
	wantHold(t, write(zapcore.EpochTimeEncoder), dialect("unix", "time=ts"), "job 7", at, at+1e9, time.Microsecond, 1)
	wantHold(t, write(zapcore.EpochNanosTimeEncoder), dialect("", "time=ts"), "job 7", at, at+1e9, time.Nanosecond, 1)
	at = noon.UnixMilli() * 1e6
	wantHold(t, write(zapcore.ISO8601TimeEncoder), dialect("", "time=ts"), "job 7", at, at+1e9, time.Millisecond, 1)
}

func TestSlog(t *testing.T) {
	grouped := dialect("", "worker=lock.worker", "op=lock.op", "type=lock.type", "key=lock.key", "token=lock.token")
	for group, options := range map[string]OpenOptions{"": {}, "lock": grouped} {
		var asJSON, asText bytes.Buffer
		both := slog.NewMultiHandler(slog.NewJSONHandler(&asJSON, nil), slog.NewTextHandler(&asText, nil))
		handler := slog.New(both).WithGroup(group).With("worker", `job "7"`, "key", "invoices").Handler()
		log := func(after time.Duration, message string, pairs ...any) {
			line := slog.NewRecord(noon.Add(after), slog.LevelInfo, message, 0)
			line.Add(pairs...)
			must(0, handler.Handle(t.Context(), line))
		}
		log(0, "starting", "format", "json", "version", 3)
		log(0, "got the lock", "op", "acquire", "type", "ok", "token", 41, "error", nil)
		log(0, "two\nlines, and op=acquire", "token", "secret")
		log(time.Second, "done", "op", "release", "type", "invoke", "mode", "dry run")
		at := noon.UnixNano()
		wantHold(t, save(t, "json", asJSON.String()), options, `job "7"`, at, at+1e9, time.Microsecond, 2)
		at = noon.UnixMilli() * 1e6
		wantHold(t, save(t, "text", asText.String()), options, `job "7"`, at, at+1e9, time.Millisecond, 2)
	}
}

// The file was written by python-json-logger 2.0.1.
func TestPython(t *testing.T) {
	path := filepath.Join("testdata", "python-json-logger.jsonl")
	wantHold(t, path, dialect("unix", "time=created", "worker=threadName"),
		"MainThread", 1799062577_198517600, 1799062577_219089700, 100*time.Nanosecond, 3)
	wantHold(t, path, dialect("2006-01-02 15:04:05,000", "time=asctime", "worker=threadName"),
		"MainThread", 1799062577_198e6, 1799062577_219e6, time.Millisecond, 3)
}

// The file was written by logstash-logback-encoder 7.2, after logback's own report on its start.
func TestLogstashEncoder(t *testing.T) {
	wantHold(t, filepath.Join("testdata", "logstash-logback-encoder.jsonl"),
		dialect("", "time=@timestamp", "worker=thread_name", "key=lock"),
		"main", 1799062575_897e6, 1799062575_923e6, time.Millisecond, 12)
}

// The lines follow the source of ch.qos.logback.classic.encoder.JsonEncoder.
func TestLogbackJSONEncoder(t *testing.T) {
	line := func(timestamp, pairs string) string {
		return `{"sequenceNumber":0,"timestamp":` + timestamp + `,"nanoseconds":0,"level":"INFO","threadName":"main",` +
			`"loggerName":"app","context":{"name":"default","birthdate":1772355500000,"properties":{}},` +
			`"mdc": {"lock":"invoices"},"kvpList": [` + pairs + `],"message":"x","throwable":null}` + "\n"
	}
	text := strings.Join([]string{
		line("1772355600000", `{"op":"acquire"},{"type":"ok"},{"token":"41"}`),
		line("1772355600010", `{"sent":"12"}`),
		line("1772355600020", `{"op":"release"},{"type":"invoke"}`),
	}, "")
	wantHold(t, save(t, "app.log", text), dialect("unix-ms",
		"time=timestamp", "worker=threadName", "op=kvpList.op", "type=kvpList.type", "token=kvpList.token", "key=mdc.lock"),
		"main", 1772355600_000e6, 1772355600_020e6, time.Millisecond, 1)
}
