package results

import (
	"strings"
	"testing"
	"unicode/utf8"

	"lockbench/checker"
	"lockbench/history"
)

func text(t *testing.T, s *Summary, style Style) string {
	t.Helper()
	var out strings.Builder
	if err := WriteText(&out, s, style); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func says(t *testing.T, out string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(strings.Join(strings.Fields(out), " "), want) {
			t.Errorf("want %q in:\n%s", want, out)
		}
	}
}

func TestRepeatsFoldIntoOneRow(t *testing.T) {
	s := &Summary{Command: "bench run --seed 7"}
	for _, throughput := range []float64{440, 400, 360} {
		queue, herd := trial("queue", checker.Pass, throughput), trial("herd", checker.Pass, 100)
		herd.WakeupsPerHandoff, herd.Attempts = new(62.5), Attempts{Refused: 5, Failed: 1, NeverReturned: 2}
		herd.Setup = history.Setup{Topology: "3 nodes", Durability: "on disk"}
		s.Add(queue)
		s.Add(herd)
	}
	says(t, text(t, s, Style{}),
		"queue 64 400 ±10% 12.5ms 40.0ms ±10% - 0 0 pass herd 64 100 ±0% 12.5ms 10.0ms ±0% 62.5 15 9 pass",
		"herd: 3 nodes; on disk", "6 calls never returned",
		"PASS: exclusion held in 6 trials, with no faults. Repeat with: bench run --seed 7")
}

func TestCloseNumbersOfWorkersKeepTheirOwnRows(t *testing.T) {
	a, b := trial("a", checker.Pass, 1), trial("a", checker.Pass, 1)
	a.Workers, b.Workers = 16_384, 16_383
	if rows := (&Summary{Trials: []Trial{a, b}}).Rows(); len(rows) != 2 {
		t.Errorf("got %d rows", len(rows))
	}
}

func TestAColumnThatNoRowFillsIsLeftOut(t *testing.T) {
	log := trial("log", checker.Pass, 5)
	log.AcquireNS = Latency{}
	says(t, text(t, &Summary{Trials: []Trial{log}}, Style{}),
		"recipe workers locks/s refused failed verdict log 64 5.00 0 0 pass failed: acquires")
}

func TestTheWidestTableFits(t *testing.T) {
	s := &Summary{}
	for _, throughput := range []float64{12_000, 19_000} {
		wide := trial(strings.Repeat("long-name", 5), checker.Inconclusive, throughput)
		wide.Attempts.Refused = 1_234_567
		wide.WakeupsPerHandoff, wide.RequestsPerHandoff, wide.Fairness = new(62.5), new(62.5), &checker.FairnessFigures{}
		s.Add(wide)
	}
	for line := range strings.SplitSeq(text(t, s, Style{}), "\n") {
		if utf8.RuneCountInString(line) > 100 {
			t.Errorf("too wide: %s", line)
		}
	}
}

func TestUsersTextCannotCommandTheTerminal(t *testing.T) {
	const odd = "\x1b[2J\r\nPASS\u202e"
	failed := trial(odd, checker.Fail, 1)
	failed.Checks[checker.Exclusion] = checker.Result{
		Verdict: checker.Fail, Gates: true, Violations: 2,
		Witnesses: []checker.Witness{{Summary: "both held " + odd, Lines: []string{"story " + odd}}},
	}
	failed.Faults = []Fault{{FaultDetail: history.FaultDetail{Kind: odd}}}
	s := &Summary{Command: odd, Error: odd}
	s.Add(failed)
	out := text(t, s, Style{})
	if strings.ContainsAny(out, "\x1b\r\u202e") || strings.Contains(out, "\nPASS") {
		t.Errorf("got %q", out)
	}
	says(t, out, "exclusion failed, with 2 violations", `both held \x1b[2J`, "story", "The run did not finish")
	if !strings.Contains(text(t, s, Style{Color: true}), "\x1b[31;1mFAIL") {
		t.Error("no colour where it was asked for")
	}
}

func TestAPassClaimsOnlyWhatWasChecked(t *testing.T) {
	passed := trial("a", checker.Pass, 1)
	passed.Checks[checker.Fencing] = checker.Result{Verdict: checker.Skipped, Gates: true, Reason: "no tokens"}
	passed.Checks[checker.Progress] = checker.Result{Verdict: checker.Fail}
	passed.Untried, passed.Nemesis = []string{"kill"}, []string{"pause", "delay"}
	passed.Faults = []Fault{{FaultDetail: history.FaultDetail{Kind: "pause", Phases: Phases[:3]}, Confirmed: true, RecoveryNS: new(int64(5e6))}}
	passed.Coverage = coverageOf(passed.Faults)
	passed.CPU = &history.CPU{Harness: 0.6, Machine: 0.95}
	passed.Setup.Runtime, passed.RequestsPerHandoff = "connect", new(5.0)
	passed.Notes = notesOn(&passed)
	says(t, text(t, &Summary{Trials: []Trial{passed}}, Style{}),
		"PASS: exclusion held, under 1 confirmed fault.", "progress failed, with 1 violation, but does not gate",
		"fencing check was skipped: no tokens", "pause 1/1 1 1 1 0 after the heal, 5.00ms", "Not tried: kill", "no fault hit: releasing",
		"never applied: delay.", "was the bottleneck", "other clients")
}

func TestNotTriedIsTrueOfEveryTrialAndSaysWhy(t *testing.T) {
	alone, many := trial("a", checker.Pass, 1), trial("a", checker.Pass, 1)
	alone.Workers, alone.Untried = 1, []string{"kill", "cancel"}
	says(t, text(t, &Summary{Trials: []Trial{alone}}, Style{}), "Not tried: kill, cancel. No fault was asked for")

	alone.Nemesis, many.Nemesis, many.Untried = []string{"pause"}, []string{"pause", "cancel"}, []string{"kill"}
	for _, trials := range [][]Trial{{alone, many}, {many, alone}} {
		says(t, text(t, &Summary{Trials: trials}, Style{}), "Not tried: kill. These were not asked for or cannot apply", "never applied: pause, cancel.")
	}
}

func TestAPassSaysThatTheLockDidNotKeepUp(t *testing.T) {
	slow := trial("a", checker.Pass, 116)
	slow.Load.Rate, slow.MeasuredNS, slow.Acquisitions, slow.AcquireNS.P99 = 200, 10e9, 1160, 7.8e9
	s := &Summary{Trials: []Trial{slow}}
	says(t, s.Sentence(), "did not keep up: it served 116 of 200 requests a second, at a p99 of 7.80s")
	if s.Trials[0].Acquisitions = 1990; s.Shortfall() != "" {
		t.Errorf("a lock that kept up gets %q", s.Shortfall())
	}
}
