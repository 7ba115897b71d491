package diagram

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/jedib0t/go-pretty/v6/text"

	"lockbench/checker"
	"lockbench/history"
)

var update = flag.Bool("update", false, "rewrite the diagrams in testdata")

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var clients = []string{"a", "b", "c", "crowd 1", "crowd 2", "bystander"}

var calls = map[string]history.Event{
	"ask": {Op: history.Acquire, Type: history.Invoke}, "retry": {Op: history.Acquire, Type: history.Invoke, Waited: 1},
	"grant": {Op: history.Acquire, Type: history.OK}, "busy": {Op: history.Acquire, Type: history.Fail},
	"error": {Op: history.Acquire, Type: history.Info}, "lost": {Op: history.Lost, Type: history.Info},
	"release": {Op: history.Release, Type: history.Invoke}, "released": {Op: history.Release, Type: history.OK},
	"unreleased": {Op: history.Release, Type: history.Info}, "crash": {Op: history.Crash, Type: history.Info},
	"freeze": {Op: history.Freeze, Type: history.Invoke}, "thaw": {Op: history.Freeze, Type: history.OK},
	"step": {Op: history.Step, Type: history.Invoke}, "ending": {Op: history.Step, Type: history.Invoke},
	"missed": {Op: history.Step, Type: history.Fail}, "election": {Op: history.Election, Type: history.Info},
	"fault": {Op: history.Fault, Type: history.Invoke}, "heal": {Op: history.Fault, Type: history.OK},
	"end": {Op: history.End, Type: history.OK}, "abort": {Op: history.End, Type: history.Info},
	">": {Op: history.Wire, Type: history.Info}, "<": {Op: history.Wire, Type: history.Info},
}

// play reads a story. Each line is milliseconds, a client or -, and what happens, with a
// semicolon before what else does at once. A message is > or <, its connection, and then
// its name and its fate, if it has them.
func play(story string) (history.Header, []history.Event) {
	trial := &history.Trial{Workers: len(clients), Clients: clients, LeaseNS: int64(2 * time.Second), Contends: true}
	var events []history.Event
	for line := range strings.Lines(strings.TrimSpace(story)) {
		head := strings.SplitN(strings.TrimSpace(line), " ", 3)
		for what := range strings.SplitSeq(head[2], "; ") {
			verb, rest, _ := strings.Cut(what, " ")
			e := calls[verb]
			e.Time, e.Line = int64(must(time.ParseDuration(head[0]+"ms"))), len(events)+2
			e.Worker, e.Key = slices.Index(clients, strings.ReplaceAll(head[1], "_", " ")), "job"
			e.Detail = &history.Detail{Error: rest}
			fill(&e, trial, verb, rest)
			events = append(events, e)
		}
	}
	return history.Header{Trial: trial}, events
}

func fill(e *history.Event, trial *history.Trial, verb, rest string) {
	first, others, _ := strings.Cut(rest, " ")
	switch verb {
	case "grant":
		e.Token, _ = strconv.ParseUint(rest, 10, 64)
	case "step":
		trial.Script = append(trial.Script, rest)
		e.Detail.Step = len(trial.Script)
	case "ending":
		e.Detail.Step = len(trial.Script) + 1
	case "missed":
		e.Detail = &history.Detail{Step: must(strconv.Atoi(first)), Error: others}
	case "fault", "heal":
		kind, shape, _ := strings.Cut(first, ":")
		target, step, _ := strings.Cut(others, " at ")
		e.Detail = &history.Detail{Fault: &history.FaultDetail{
			ID: len(first), Kind: kind, Shape: shape, Target: target, Step: step,
		}}
	case ">", "<":
		name, fate, _ := strings.Cut(others, " ")
		e.Detail.Wire = &history.Message{
			Reply: verb == "<", Connection: must(strconv.Atoi(first)), Name: strings.Trim(name, "-"),
			Fate: history.Fate(fate), Node: "node" + strconv.Itoa(must(strconv.Atoi(first))/10+1),
		}
	}
}

func draw(story string) []string {
	header, events := play(story)
	c := must(checker.New(header, checker.Options{}))
	c.Feed(events)
	return Draw(header, events, c.Finish())
}

// Each file has a story, a blank line, and its diagram.
func TestDiagrams(t *testing.T) {
	paths := must(filepath.Glob("testdata/*.txt"))
	if len(paths) == 0 {
		t.Fatal("there are no stories")
	}
	for _, path := range paths {
		story, want, _ := strings.Cut(string(must(os.ReadFile(path))), "\n\n")
		got := strings.Join(draw(story), "\n") + "\n"
		if *update {
			must(0, os.WriteFile(path, []byte(strings.TrimSpace(story)+"\n\n"+got), 0o644))
		} else if got != want {
			t.Errorf("%s: got\n%s\nwant\n%s", path, got, want)
		}
	}
}

func TestUsersTextIsInertAndFits(t *testing.T) {
	odd := "\x1b[2J\r\u202e" + strings.Repeat("界", 200)
	lines := draw("1 - step a acquire " + odd + "\n2 a ask; > 1 " + odd + "; < 1 x" + odd + "; error " + odd +
		"\n3 - fault " + odd + " " + odd + "; missed 1 " + odd + "; abort " + odd)
	if len(lines) < 6 {
		t.Fatalf("got %q", lines)
	}
	for _, line := range lines {
		active := strings.ContainsFunc(line, func(r rune) bool { return !unicode.IsGraphic(r) })
		if active || text.StringWidth(line) > Width {
			t.Errorf("got %q", line)
		}
	}
}

func TestRoutineTrafficTakesNoMoreRoomAsItGrows(t *testing.T) {
	for name, round := range map[string]string{
		"renewals":          "a > 1 PEXPIRE; < 1",
		"polling":           "b retry; > 1 SET; < 1; busy",
		"spinning":          "b > 1 SET; < 1",
		"slow polling":      "b > 1 SET; < 1; > 2 PING; < 2",
		"errors":            "b retry; error refused",
		"a herd":            "b < 1 watch; > 1 getChildren; < 1",
		"a silent link":     "a > 1 ping dropped",
		"a hammering crowd": "crowd_1 ask; > 1 SET; < 1; grant; release; released",
	} {
		height := func(rounds int) int {
			const start = "1 - step a acquire\n2 a ask; grant; release\n" +
				"3 - step crowd hammer; step b acquire\n4 b ask\n"
			return len(draw(start + strings.Repeat("500 "+round+"\n", rounds)))
		}
		if few, many := height(20), height(200); few != many || many > 22 {
			t.Errorf("%s: %d lines, and then %d", name, few, many)
		}
	}
}
