package history

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
	"go.uber.org/goleak"
	"golang.org/x/text/encoding/unicode"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	header = `{"format":"lockbench-history","version":1}` + "\n"
	invoke = `{"time":1200,"worker":3,"op":"acquire","type":"invoke","key":"é"}` + "\n"
	grant  = `{"time":9100,"worker":3,"op":"acquire","type":"ok","key":"é","token":18446744073709551615}` + "\n"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func save(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	must(0, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func readAll(options OpenOptions, paths ...string) (r *Reader, events []Event, err error) {
	if r, err = Open(paths, options); err != nil {
		return nil, nil, err
	}
	for err == nil {
		var batch []Event
		batch, err = r.Next()
		events = append(events, batch...)
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return r, events, errors.Join(err, r.Close())
}

func compress(text string) string {
	return string(must(zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest))).EncodeAll([]byte(text), nil))
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	clean := header + invoke + grant
	want := []Event{
		{Time: 1200, Worker: 3, Op: Acquire, Type: Invoke, Key: "é"},
		{Time: 9100, Worker: 3, Op: Acquire, Type: OK, Key: "é", Token: 1<<64 - 1},
	}
	replace := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	for name, text := range map[string]string{
		"clean":          clean,
		"BOM":            "\ufeff" + clean,
		"UTF-16LE":       must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)),
		"UTF-16BE":       must(unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(clean)),
		"CRLF":           replace("\n", "\r\n"),
		"blank lines":    "\n \n" + replace("\n", "\n\t\n"),
		"no last break":  strings.TrimSpace(clean),
		"no header":      invoke + grant,
		"letter case":    replace("acquire", "Acquire", "ok\"", "OK\"", "time", "TIME", "format", "Format"),
		"spaces":         replace(":", ": ", ",", ", "),
		"escapes":        replace("é", `\u00e9`),
		"quoted numbers": replace(":3,", `:"3",`, "18446744073709551615", `"18446744073709551615"`),
		"unknown fields": replace("}", `,"cpu":3,"more":{"a":[null]}}`),
		"fields alike":   replace("}", `,"_time":1,"_type":"doc","_key":"x","to-ken":1,"_waited":1,"_format":"x","_version":7}`),
		"compressed":     compress(clean),
	} {
		r, got, err := readAll(OpenOptions{}, save(t, "un été.jsonl", text))
		for i := range got {
			got[i].Line = 0
		}
		if err != nil || !slices.Equal(got, want) || r.Truncated() != nil {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestBadInputNamesFileLineAndCause(t *testing.T) {
	edit := func(from, to string) string { return header + invoke + strings.Replace(grant, from, to, 1) }
	for want, text := range map[string]string{
		":3: malformed JSON at byte":          edit(`"op"`, "op"),
		":3: malformed JSON: the line ends":   edit("}", ""),
		":3: not a JSON object":               header + invoke + "7\n",
		":3: time runs backwards by 200ns":    edit("9100", "1000"),
		":1: format version 2 is newer":       strings.Replace(header, "1", `2,"trial":[]`, 1),
		`:1: "format" is "other"`:             `{"format":"other","version":1}`,
		":1: the trial has 999999999 workers": strings.Replace(header, "1", `1,"trial":{"workers":999999999}`, 1),
		`:3: "op" is "take"`:                  edit("acquire", "take"),
		`:3: "type" is ""`:                    edit(`"type":"ok",`, ""),
		`:3: acquire needs a "worker"`:        edit(`"worker":3,`, ""),
		`:3: "time" is "9.1"`:                 edit("9100", "9.1"),
		`:3: "time" is "2026-01-02 15:04:05"`: edit("9100", `"2026-01-02 15:04:05"`),
		":3: times in nanoseconds and in RFC": edit("9100", `"2026-01-02T15:04:05Z"`),
		`:3: "token" is`:                      edit("615", "616"),
		`:3: "key" has the wrong kind`:        edit(`"é"`, "[]"),
		"exceeded max depth":                  edit("}", `,"x":`+strings.Repeat("[", 20_000)),
		":3: the line is longer":              edit("é", strings.Repeat("k", MaxLineBytes)),
		":1: the line is longer":              strings.Repeat("x", 2*MaxLineBytes),
		":9002: malformed":                    header + strings.Repeat(invoke, 9000) + "x\n" + strings.Repeat(invoke, 90_000),
		"expands to over":                     compress(header) + strings.Repeat(compress(strings.Repeat(strings.Repeat(" ", 1<<16)+"\n", 64)), 32),
	} {
		path := save(t, "bad.jsonl", text)
		if _, _, err := readAll(OpenOptions{}, path); err == nil || !strings.Contains(err.Error(), want) || !strings.HasPrefix(err.Error(), path+":") {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestMerge(t *testing.T) {
	const lines = 6000
	start := time.Date(2026, 1, 2, 15, 4, 5, 0, time.UTC)
	var paths []string
	for host, zone := range []*time.Location{time.UTC, time.FixedZone("", 7200)} {
		var text bytes.Buffer
		for i := range lines {
			// Pairs of lines are swapped, as when threads race to the log.
			at := start.Add(time.Duration(2*(i^1)+host) * time.Millisecond).In(zone)
			layout := []string{time.RFC3339Nano, "2006-01-02 15:04:05,000-0700"}[i%2]
			fmt.Fprintf(&text, `{"time":%q,"worker":"w","op":"acquire","type":"ok"}`+"\n", at.Format(layout))
		}
		paths = append(paths, save(t, fmt.Sprint("host", host), text.String()))
	}
	r, events, err := readAll(OpenOptions{Skew: 2 * time.Millisecond}, paths...)
	if err != nil || len(events) != 2*lines {
		t.Fatalf("%d events, %v", len(events), err)
	}
	for i, e := range events {
		if e.Time != start.UnixNano()+int64(i)*1e6 || r.WorkerName(e.Worker) != fmt.Sprint("w@host", i%2) || e.Line != (i/2^1)+1 {
			t.Fatalf("event %d is %+v", i, e)
		}
	}
	trial := save(t, "trial", strings.Replace(header, "1", `1,"trial":{}`, 1))
	for want, other := range map[string]string{"given twice": paths[0], "cannot be merged": trial} {
		if _, _, err := readAll(OpenOptions{}, paths[0], other); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestAWideSkewSortsManyChunksInFewPasses(t *testing.T) {
	const lines = 60_000 // about 30 chunks
	var text strings.Builder
	for i := range lines {
		fmt.Fprintf(&text, `{"time":%d,"worker":1,"op":"acquire","type":"ok","key":"job"}`+"\n", i*7919%lines)
	}
	path, options := save(t, "shuffled", text.String()), OpenOptions{Skew: lines}
	_, events, err := readAll(options, path)
	if err != nil || len(events) != lines || !slices.IsSortedFunc(events, func(a, b Event) int { return int(a.Time - b.Time) }) {
		t.Fatalf("%d events, or out of order: %v", len(events), err)
	}

	r, moved := must(Open([]string{path}, options)), 0
	defer r.Close()
	for s := r.sources[0]; !s.ended; moved += len(s.queue) {
		must(0, s.extend())
	}
	if moved > 4*lines {
		t.Errorf("the passes covered %d events", moved)
	}
}

func TestNumbersAndNamesNeverCollide(t *testing.T) {
	workers := []string{"1", `"a"`, "2", "1", "4000000", `"01"`, "0"}
	var text string
	for _, worker := range workers {
		text += strings.Replace(invoke, ":3,", ":"+worker+",", 1)
	}
	r, events, err := readAll(OpenOptions{}, save(t, "log", text))
	must(0, err)
	for i, worker := range workers {
		if got := r.WorkerName(events[i].Worker); got != strings.Trim(worker, `"`) {
			t.Errorf("%s became %s", worker, got)
		}
	}
}

func FuzzScannerAgreesWithDecoder(f *testing.F) {
	for _, line := range []string{
		invoke, grant, `{"time": 1, "op": "release", "type": "info", "worker": "a", "waited": 4}`,
		`{"time":"2026-01-02 15:04:05.5z","op":"release","type":"fail","worker":"7","key":"a\"}`,
		`{"time":01,"op":"acquire","type":"ok","worker":1}`, `{"time":1,"time":1,"op":"acquire","type":"ok","worker":1}`,
		`{"time":1,"worker":1,"op":"observe","type":"info","leader":70000,"mode":"read"}`,
		`{"time":1,"worker":1,"op":"acquire","type":"ok","leader":"a","mode":"write","key":"NaN"}`,
		`{"time":"12","op":"acquire","type":"ok","worker":1,"key":"}`, `{"time":1,"op":"acquire","type":"ok"}`,
	} {
		f.Add([]byte(strings.TrimSpace(line)))
	}
	plain := must(Dialect{}.compile())
	f.Fuzz(func(t *testing.T, line []byte) {
		var fast, slow record
		event, err := newDecoder(syntax{grammar: plain}).decode(line, true, &slow)
		if new(scanner).scan(line, &fast) && (!event || !reflect.DeepEqual(fast, slow)) {
			t.Errorf("scanned %+v, decoded %+v, %v", fast, slow, err)
		}
	})
}

func FuzzReader(f *testing.F) {
	f.Add(header + invoke + grant)
	f.Add(compress(invoke + grant))
	f.Add("banner\n" + textGrant + jsonGrant)
	f.Fuzz(func(t *testing.T, text string) {
		r, events, _ := readAll(OpenOptions{Skew: 5}, save(t, "fuzz", text))
		for i, e := range events {
			if i > 0 && e.Time < events[i-1].Time || e.Op <= Freeze && r.WorkerName(e.Worker) == "" {
				t.Fatalf("event %d is %+v", i, e)
			}
		}
	})
}
