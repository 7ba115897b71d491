package checker

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"testing"
	"time"

	"lockbench/history"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func trialHeader(workers int, faults ...string) history.Header {
	return history.Header{Trial: &history.Trial{Workers: workers, LeaseNS: int64(2 * time.Second), Faults: faults}}
}

// script turns steps such as "1.5 0 grant 7" into the events of a trial,
// with its ticks. A step is milliseconds, a worker or -, a verb and an argument. The
// key is "a" unless the worker is written as in 0/b.
func script(text string) []history.Event {
	var events []history.Event
	asking := map[int]bool{}
	tick := int64(0)
	for step := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ';' || r == '\n' }) {
		f := append(strings.Fields(step), "0")
		if len(f) == 1 {
			continue
		}
		e := history.Event{Time: int64(must(time.ParseDuration(f[0] + "ms"))), Worker: history.NoWorker}
		if f[1] != "-" {
			worker, key, _ := strings.Cut(f[1], "/")
			e.Worker, e.Key = must(strconv.Atoi(worker)), cmp.Or(key, "a")
		}
		add := func(op history.Op, outcome history.Type) {
			e.Op, e.Type, e.Line = op, outcome, len(events)+2
			events = append(events, e)
		}
		for ; tick < e.Time && f[2] != "wake"; tick += longestTick {
			events = append(events, history.Event{Time: tick, Worker: history.NoWorker, Op: history.Tick, Type: history.Info, Line: len(events) + 2})
		}
		tick = max(tick, e.Time)
		kind, shape, _ := strings.Cut(f[3], ":")
		e.Mode = verbs[f[2]].Mode
		switch f[2] {
		case "observe":
			e.Detail = &history.Detail{Leader: new(must(strconv.Atoi(f[3])))}
		case "error", "unreleased":
			e.Detail = &history.Detail{Error: f[3]}
		case "grant", "read", "write":
			if !asking[e.Worker] {
				add(history.Acquire, history.Invoke)
			}
			e.Token = must(strconv.ParseUint(f[3], 10, 64))
		case "step":
			e.Detail = &history.Detail{Step: must(strconv.Atoi(f[3]))}
		case "missed":
			e.Detail = &history.Detail{Step: must(strconv.Atoi(f[3])), Error: "no such message"}
		case "stall":
			e.Waited = int64(must(time.ParseDuration(f[3] + "ms")))
		case "fault", "heal", "dud":
			e.Detail = &history.Detail{Fault: &history.FaultDetail{Kind: kind, Shape: shape, Target: "zk1"}}
		}
		verb := verbs[f[2]]
		if verb.Op == history.Acquire {
			asking[e.Worker] = verb.Type == history.Invoke
		}
		add(verb.Op, verb.Type)
	}
	return events
}

var verbs = map[string]history.Event{
	"ask": {Op: history.Acquire, Type: history.Invoke}, "grant": {Op: history.Acquire, Type: history.OK},
	"busy": {Op: history.Acquire, Type: history.Fail}, "timeout": {Op: history.Acquire, Type: history.Info},
	"release": {Op: history.Release, Type: history.Invoke}, "lost": {Op: history.Lost, Type: history.Info},
	"crash": {Op: history.Crash, Type: history.Info}, "election": {Op: history.Election, Type: history.Info},
	"freeze": {Op: history.Freeze, Type: history.Invoke}, "resume": {Op: history.Freeze, Type: history.OK},
	"fault": {Op: history.Fault, Type: history.Invoke}, "heal": {Op: history.Fault, Type: history.OK},
	"dud": {Op: history.Fault, Type: history.Fail}, "stall": {Op: history.Stall, Type: history.Info},
	"steer": {Op: history.Steer, Type: history.Invoke}, "unsteer": {Op: history.Steer, Type: history.OK},
	"measure": {Op: history.Measure, Type: history.Invoke}, "measured": {Op: history.Measure, Type: history.OK},
	"end": {Op: history.End, Type: history.OK}, "abort": {Op: history.End, Type: history.Info},
	"read": {Op: history.Acquire, Type: history.OK, Mode: history.Read}, "unread": {Op: history.Release, Type: history.Invoke, Mode: history.Read},
	"write": {Op: history.Acquire, Type: history.OK, Mode: history.Write}, "unwrite": {Op: history.Release, Type: history.Invoke, Mode: history.Write},
	"ask-read": {Op: history.Acquire, Type: history.Invoke, Mode: history.Read}, "observe": {Op: history.Observe, Type: history.Info},
	"released": {Op: history.Release, Type: history.OK}, "unreleased": {Op: history.Release, Type: history.Info},
	"step": {Op: history.Step, Type: history.Invoke}, "missed": {Op: history.Step, Type: history.Fail},
	"error": {Op: history.Acquire, Type: history.Info},
	"wake":  {Op: history.Tick, Type: history.Info}, // with no ticks before it
}

func repeat(from, to, every int, step func(ms int) string) string {
	var steps strings.Builder
	for ms := from; ms < to; ms += every {
		steps.WriteString(step(ms) + ";")
	}
	return steps.String()
}

func encode(header history.Header, events []history.Event) []byte {
	text := must(history.AppendHeader(nil, header))
	for i := range events {
		text = must(history.AppendEvent(text, &events[i]))
	}
	return text
}

func save(t testing.TB, name string, text []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, text, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func checkText(t *testing.T, options Options, texts ...string) Report {
	t.Helper()
	var paths []string
	for i, text := range texts {
		paths = append(paths, save(t, fmt.Sprintf("host%d.jsonl", i), []byte(text)))
	}
	report, err := CheckFiles(context.Background(), paths, options, nil)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

// judge checks events live, one at a time, and demands the same of their file.
func judge(t *testing.T, header history.Header, options Options, events []history.Event) Report {
	t.Helper()
	c := must(New(header, options))
	for i := range events {
		c.Feed(events[i : i+1])
	}
	early := c.Failed()
	live := c.Finish()
	if early && live.Verdict != Fail {
		t.Errorf("Failed was true, but the verdict is %s", live.Verdict)
	}
	if replayed := checkText(t, options, string(encode(header, events))); !reflect.DeepEqual(live.Checks, replayed.Checks) || live.Verdict != replayed.Verdict {
		t.Errorf("live:\n%+v\nreplayed:\n%+v", live.Checks, replayed.Checks)
	}
	for name, result := range live.Checks {
		if result.Verdict == Fail && len(result.Witnesses) == 0 {
			t.Errorf("%s fails with no witness", name)
		}
		for _, w := range result.Witnesses {
			for _, line := range append(w.Lines, w.Summary) {
				if len(w.Lines) > 9 || len(line) > 100 {
					t.Errorf("the witness is too large: %q in %d lines", line, len(w.Lines))
				}
			}
		}
	}
	return live
}
