package history

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"
)

const (
	jsonGrant = `{"time":"2026-03-01T09:00:00.120Z","worker":"a","op":"acquire","type":"ok","key":"k","token":41}` + "\n"
	textGrant = `time=2026-03-01T09:00:00.120Z worker=a op=acquire type=ok key=k token=41` + "\n"
)

func stamped(stamps ...string) (text string) {
	for _, stamp := range stamps {
		text += `{"time":` + stamp + `,"worker":1,"op":"acquire","type":"invoke"}` + "\n"
	}
	return text
}

func wantError(t *testing.T, want string, options OpenOptions, texts ...string) {
	t.Helper()
	if _, _, err := readAll(options, saveHosts(t, texts...)...); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("%.200q: want %q, got %v", texts, want, err)
	}
}

func saveHosts(t *testing.T, texts ...string) (paths []string) {
	t.Helper()
	for i, text := range texts {
		paths = append(paths, save(t, fmt.Sprint("host", i), text))
	}
	return paths
}

func TestStamps(t *testing.T) {
	const nine = 1772355600e9
	for _, c := range []struct {
		format, stamp string
		at            int64
		tick          time.Duration
	}{
		{"", "1200", 1200, 1},
		{"", "1000000000", 1e9, 1},
		{"", "1772355600000000001", nine + 1, 1},
		{"", `"2026-03-01T09:00:00Z"`, nine, time.Second},
		{"", `"2026-03-01T09:00:00.000Z"`, nine, time.Millisecond},
		{"", `"2026-03-01 10:00:00,50+0100"`, nine + 5e8, 10 * time.Millisecond},
		{"unix", "1772355600", nine, time.Second},
		{"unix", "1772355600.000000001", nine + 1, 1},
		{"unix", "1772355600.0000000019", nine + 1, 1},
		{"unix", "1.7723556005E+09", nine + 5e8, 100 * time.Millisecond},
		{"unix", `"2026-03-01T09:00:00Z"`, nine, time.Second},
		{"UNIX-MS", `"1772355600001"`, nine + 1e6, time.Millisecond},
		{"unix-ms", "1772355600001.25", nine + 125e4, 10 * time.Microsecond},
		{"unix-us", "1772355600000001", nine + 1e3, time.Microsecond},
		{"unix-ns", "1772355600", 1772355600, 1},
		{"02.01.2006 15.04.05", `"01.03.2026 09.00.00"`, nine, time.Second},
		{"02.01.2006 15.04.05", `"01.03.2026 09.00.00.00"`, nine, 10 * time.Millisecond},
		{"2006-01-02 15:04:05,000", `"2026-03-01 09:00:00,000001"`, nine + 1e3, time.Microsecond},
		{"2006-01-02T15:04:05.000Z07", `"2026-03-01T10:00:00.5+01"`, nine + 5e8, 100 * time.Millisecond},
		{time.RFC1123, `"Sun, 01 Mar 2026 09:00:00 GMT"`, nine, time.Second},
	} {
		r, events, err := readAll(dialect(c.format), save(t, "log", stamped(c.stamp)))
		if err != nil {
			t.Errorf("%+v: %v", c, err)
		} else if tick, _ := r.Resolution(); events[0].Time != c.at || tick != c.tick {
			t.Errorf("%+v: got %d and %v", c, events[0].Time, tick)
		}
	}
}

func TestAUnitOrZoneIsNeverGuessed(t *testing.T) {
	for stamp, want := range map[string]string{
		"1772355600":                "--time-format unix, or",
		"1772355600000":             "--time-format unix-ms, or",
		`"1772355600000000"`:        "--time-format unix-us, or",
		"1772355600.5":              "--time-format unix (seconds)",
		"12.5":                      "--time-format unix (seconds)",
		`"2026-03-01 09:00:00,123"`: "--time-format '2006-01-02 15:04:05'",
		`"03/01/2026 09:00:00"`:     "describe it with --time-format",
	} {
		wantError(t, want, OpenOptions{}, stamped(stamp))
	}
	wantError(t, "host1:1: the time", OpenOptions{}, stamped("1772355600000000000"), stamped("1772355600000"))
	wantError(t, "from 1970 to 2116", dialect("unix"), stamped("1772355600000"))
	wantError(t, "from 1970 to 2116", dialect("unix"), stamped("-1"))
	wantError(t, "in a known zone", dialect(time.RFC1123), stamped(`"Sun, 01 Mar 2026 09:00:00 PST"`))
	wantError(t, "are mixed", dialect(time.DateTime), stamped(`"2026-03-01 09:00:00"`), jsonGrant)
	for _, format := range []string{"ms", "%Y-%m-%d %H:%M:%S", "15:04:05", time.Stamp, "2006-01-02 03:04:05"} {
		wantError(t, "nor a layout", dialect(format), jsonGrant)
	}
	if _, _, err := readAll(OpenOptions{}, save(t, "log", stamped("1500000000", "1502000000"))); err != nil {
		t.Errorf("events that would be weeks apart in seconds: %v", err)
	}
	// Nanoseconds pass through the doubtful numbers, or have a header to say what they are.
	for _, text := range []string{stamped("5", "1772355600", "1772355600000"), header + stamped("1772355600", "1772355600000")} {
		if _, events, err := readAll(OpenOptions{}, save(t, "log", text)); err != nil || events[len(events)-1].Time != 1772355600000 {
			t.Errorf("%s: %v, %v", text, events, err)
		}
	}
}

func TestResolutionIsEachFilesFinest(t *testing.T) {
	r, _, err := readAll(dialect("unix"), saveHosts(t, stamped("1", "1.125", "1.5"), "", stamped("1", "2"))...)
	must(0, err)
	if finest, coarsest := r.Resolution(); finest != time.Millisecond || coarsest != time.Second {
		t.Errorf("got %v and %v", finest, coarsest)
	}
}

func TestOtherLinesAreCounted(t *testing.T) {
	for _, line := range []string{
		`  .   ____          _ :: Spring Boot ::`, "\tat App.acquire(App.java:5)", `  File "app.py", line 9, in release`,
		`{`, `{1 2}`, `{'a': 1}`, `{}`, `[1, 2]`, "caf\xe9 \x00", `level=info msg="could not acquire" op=db.query`,
		`{"format":"json","version":2,"msg":"starting"}`, `{"type":"info","worker":"a","msg":"hello"}`,
		`{"op":"end"}`, `{"op":"release_notes","time":{},"token":"abc"}`, `{"op":{"a":1},"key":[]}`,
		`{"a":NaN,"b":[-Infinity],"c":"NaN"}`, "{\"a\":1,\"a\":\"\xe9\"}",
	} {
		r, events, err := readAll(OpenOptions{}, save(t, "log", line+"\n"+jsonGrant+line+"\n"+textGrant))
		if err != nil || len(events) != 2 || events[1].Line != 4 || r.OtherLines() != 2 {
			t.Errorf("%s: %v, %v", line, events, err)
		}
		wantError(t, "host0: no line is a lock event", OpenOptions{}, line+"\n")
		wantError(t, "host0:2: ", OpenOptions{}, strings.Replace(header, "1", `1,"trial":{}`, 1)+line+"\n")
	}
	r, _, err := readAll(OpenOptions{}, saveHosts(t, jsonGrant, "hello\n")...)
	if err != nil || len(r.Empty()) != 1 {
		t.Errorf("a host with no event went unnoticed: %v", err)
	}
}

func TestADamagedEventIsNeverSkipped(t *testing.T) {
	line := strings.TrimSpace(jsonGrant)
	damaged := []string{
		"web-1 | " + line, "2026-03-01T09:00:00.120Z\tINFO\tlocked\t" + line, line + line, `{"mdc":` + line + "}",
		fmt.Sprintf(`{"log":%q}`, line), strings.ReplaceAll(line, `"`, "'"), "INFO [op=acquire, type=ok]",
		"time=2026-03-01T09:00:00.120Z worker=a op=acq", "lock.op=acquire lock.type=ok", strings.TrimSpace(header),
		strings.Replace(line, `"op"`, `"op":"job","op"`, 1), strings.Replace(line, `"k"`, "\"\xe9\"", 1),
	}
	for i := 2; i < len(line); i++ {
		damaged = append(damaged, line[:i], line[:i]+`{"msg":"the next line"}`)
	}
	for i := 1; i < strings.Index(line, "type"); i++ {
		damaged = append(damaged, line[i:])
	}
	for _, grant := range []string{line, strings.TrimSpace(textGrant)} {
		for _, word := range []string{"time", "worker", "op", "acquire", "type", "ok", "key"} {
			damaged = append(damaged, strings.Replace(grant, word, "x"+word[1:], 1))
		}
	}
	for _, line := range damaged {
		wantError(t, "host0:2: ", OpenOptions{}, jsonGrant+line+"\n"+jsonGrant)
	}
	for _, grant := range []string{line[:len(line)-1], strings.TrimSpace(textGrant)} {
		for i := len("time=2"); i <= len(grant); i++ {
			r, events, err := readAll(OpenOptions{}, save(t, "log", jsonGrant+grant[:i]))
			if err != nil || len(events) != 1 || r.Truncated() == nil {
				t.Errorf("%s: %v, %v", grant[:i], events, err)
			}
		}
	}
}

func TestEveryFieldCanBeRenamed(t *testing.T) {
	options := dialect("", "time=a.T", "worker=a.b.w", "op=event", "type=a.outcome", "key=type", "token=fence", "mode=side",
		"leader=a.boss", "error=err", "waited=queued", "time=ts")
	r, got, err := readAll(options, save(t, "log",
		`{"a":{"t":1,"b":{"w":3},"outcome":"fail"},"event":"acquire","type":"k","fence":9,"side":"Read","err":"busy",`+
			`"queued":"1.5ms","op":"mine","time":"mine"}`+"\n"+`{"ts":2,"a.b":{"w":3},"event":"observe","a.boss":"x"}`))
	want := []Event{
		{Time: 1, Worker: 3, Op: Acquire, Type: Fail, Key: "k", Token: 9, Mode: Read, Waited: 15e5, Line: 1, Detail: &Detail{Error: "busy"}},
		{Time: 2, Worker: 3, Op: Observe, Type: Info, Line: 2, Detail: &Detail{Leader: new(4)}},
	}
	if err != nil || !reflect.DeepEqual(got, want) || r.WorkerName(4) != "x" {
		t.Errorf("got %+v, %v", got, err)
	}
	for _, name := range []string{"time", "worker", "op", "type", "key", "token", "mode"} {
		wantError(t, "--field "+name+"=", dialect("", name+"=typo"), jsonGrant)
	}
	for _, mapping := range []string{"ts=time", "time", "time=", "fault=x"} {
		wantError(t, "must be NAME=THEIRS", dialect("", mapping), jsonGrant)
	}
	wantError(t, "host1:1: some acquires", OpenOptions{}, jsonGrant, strings.Replace(jsonGrant, "key", "lock", 1))
	wantError(t, "takes no --field", dialect("unix"), strings.Replace(header, "1", `1,"trial":{}`, 1))
}

func TestModesLeadersAndTrafficAreReadAsWritten(t *testing.T) {
	want := []Event{
		{Worker: 1, Op: Acquire, Type: Invoke, Mode: Read},
		{Worker: 1, Op: Acquire, Type: OK, Mode: Write},
		{Worker: 2, Op: Observe, Type: Info, Detail: &Detail{Leader: new(0)}},
		{Worker: 2, Op: Observe, Type: Info, Key: "k", Detail: &Detail{Leader: new(7)}},
		{Worker: 7, Op: Traffic, Type: Info, Detail: &Detail{Traffic: &Exchange{Requests: 3, Replies: 2, SlowestNS: 9}}},
	}
	text := must(AppendHeader(nil, Header{Trial: &Trial{Model: "rw"}}))
	for i := range want {
		want[i].Line = i + 2
		line := must(AppendEvent(nil, &want[i]))
		if text = append(text, line...); want[i].Op != Traffic && !new(scanner).scan(bytes.TrimSpace(line), new(record)) {
			t.Errorf("the scanner does not read %s", line)
		}
	}
	r, got, err := readAll(OpenOptions{}, save(t, "trial", string(text)))
	if err != nil || !reflect.DeepEqual(got, want) || r.Header().Trial.Model != "rw" {
		t.Errorf("got %+v, %v", got, err)
	}
	for fields, want := range map[string]string{
		`"op":"observe","worker":1`:                          `observe needs a "leader"`,
		`"op":"traffic","traffic":{}`:                        `traffic needs a "worker"`,
		`"op":"traffic","worker":1`:                          `needs a "traffic" object`,
		`"op":"traffic","worker":1,"traffic":{"replies":-1}`: "negative",
	} {
		wantError(t, want, OpenOptions{}, `{"time":1,"type":"info",`+fields+"}\n")
	}
	own := `{"time":1,"op":"election","type":"info","leader":{"id":1},"mode":7,"traffic":"heavy"}`
	if _, got, err := readAll(OpenOptions{}, save(t, "log", own)); err != nil || got[0].Detail != nil || got[0].Mode != 0 {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestLeadersAreFoundAcrossFiles(t *testing.T) {
	sees := func(leader string) string {
		return `{"time":2,"worker":"o","op":"observe","leader":"` + leader + `"}` + "\n"
	}
	leads := func(worker string) string {
		return `{"time":2,"worker":"` + worker + `","op":"acquire","type":"ok"}` + "\n"
	}
	for _, c := range []struct {
		want  string
		files []string
	}{
		{"a@host0", []string{leads("a"), sees("a")}},
		{"a@host1", []string{sees("a"), leads("a")}},
		{"1@host1", []string{sees("1"), leads("1")}},
		{"a@1f@host1", []string{sees("a@1f"), leads("a@1f")}},
		{"a@host2", []string{leads("a"), sees("a@host2"), leads("a")}},
		{"gone", []string{leads("a"), sees("gone")}},
	} {
		r, events, err := readAll(OpenOptions{}, saveHosts(t, c.files...)...)
		must(0, err)
		var leader int
		granted := map[string]int{}
		for _, e := range events {
			if e.Op == Observe {
				leader = *e.Detail.Leader
			} else {
				granted[r.WorkerName(e.Worker)] = e.Worker
			}
		}
		if worker, known := granted[c.want]; r.WorkerName(leader) != c.want || known && worker != leader {
			t.Errorf("%+v: got %s", c, r.WorkerName(leader))
		}
	}
	wantError(t, "NAME@FILE", OpenOptions{}, leads("a"), leads("a"), sees("a"))
	wantError(t, "NAME@FILE", OpenOptions{}, leads("a"), sees("a"), leads("a"))
	wantError(t, "NAME@FILE", OpenOptions{}, sees("a"), leads("a"), leads("a"))
	_, _, err := readAll(OpenOptions{}, save(t, "log", leads("a")), save(t, "log", sees("a@log")))
	if err == nil || !strings.Contains(err.Error(), "more of its file's path") {
		t.Errorf("got %v", err)
	}
}

func gzipped(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	must(w.Write([]byte(text)))
	must(0, w.Close())
	return packed.String()
}

func TestGzip(t *testing.T) {
	packed := gzipped(jsonGrant)
	if _, events, err := readAll(OpenOptions{}, save(t, "joined", packed+packed)); err != nil || len(events) != 2 {
		t.Errorf("%v, %v", events, err)
	}
	for i := 2; i < len(packed); i++ {
		if r, _, err := readAll(OpenOptions{}, save(t, "cut", packed[:i])); err == nil && r.Truncated() == nil {
			t.Errorf("the first %d bytes of %d were taken for the whole", i, len(packed))
		}
	}
	wantError(t, "checksum", OpenOptions{}, packed[:len(packed)-8]+"12345678")

	// A whole bomb takes half a minute under the race detector, so this one begins at the limit.
	bomb := must(unpack(bufio.NewReader(strings.NewReader(gzipped(strings.Repeat(" ", 1<<16))))))
	bomb.(*expansion).unpacked.bytes = freeExpansion
	if _, err := io.ReadAll(bomb); err == nil || !strings.Contains(err.Error(), "expands to over") {
		t.Errorf("got %v", err)
	}
}

func TestClosingEndsAWaitForStandardInput(t *testing.T) {
	out, in, err := os.Pipe()
	must(0, err)
	defer out.Close()
	defer in.Close()
	out.Fd() // makes it block, as one that is inherited does
	f := must(openStdin(out))
	read := make(chan error)
	go func() {
		_, err := f.file.Read(make([]byte, 1))
		read <- err
	}()
	must(0, f.Close())
	if <-read == nil {
		t.Error("read from a closed file")
	}
}
