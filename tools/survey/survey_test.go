package main

import (
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"lockbench/catalog"
	"lockbench/checker"
	"lockbench/results"
)

func TestASurveyOfNothingIsRefused(t *testing.T) {
	for args, want := range map[string]string{
		"zoo --only bug-zk-typo":  "bug-zk-typo",
		"zoo --only zk":           `no recipe "zk"`,
		"faults --only memory":    `no recipe "memory"`,
		"scripts --only zk":       `no recipe "zk"`,
		"zoo --seeds 0":           "--seeds",
		"faults --jobs 0":         "--jobs",
		"gate --comparisons -1":   "--comparisons",
		"judge":                   "at least 1",
		"slowed --recipe curator": "not written in Go",
	} {
		cmd := command()
		cmd.SetArgs(strings.Fields(args))
		cmd.SetErr(io.Discard)
		if err := cmd.ExecuteContext(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want a word on %s", args, err, want)
		}
	}
}

func TestKeptRunsAreJudgedALineEach(t *testing.T) {
	t.Chdir(t.TempDir())
	for dir, throughput := range map[string]float64{"same": 100, "slow": 80} {
		var run results.Summary
		for range 6 {
			for variant, value := range map[string]float64{"old": 100, "new": throughput} {
				run.Add(results.Trial{Variant: variant, Report: checker.Report{Verdict: checker.Pass}, Figures: results.Figures{Throughput: value}})
			}
		}
		if err := errors.Join(os.Mkdir(dir, 0o700), run.Save(dir)); err != nil {
			t.Fatal(err)
		}
	}
	var log strings.Builder
	cmd := command()
	cmd.SetArgs([]string{"judge", "same", "slow"})
	cmd.SetErr(&log)
	err := cmd.ExecuteContext(t.Context())
	lines := strings.Split(strings.TrimSpace(log.String()), "\n")
	if err != nil || len(lines) != 2 || !strings.HasPrefix(lines[0], "same: pass.") || !strings.HasPrefix(lines[1], "slow: fail. throughput -20%") {
		t.Errorf("got %v and %q", err, lines)
	}
}

func TestCtrlCDoesNotReachARunDirectly(t *testing.T) {
	s := &survey{bench: "/bin/sh"}
	if err := s.execute(t.Context(), "-c", "kill -0 -$$ || exit 2"); err != nil {
		t.Errorf("the run leads no process group: %v", err)
	}
}

func TestARaceIsNeverShownAsAPass(t *testing.T) {
	page, err := os.ReadFile("../../docs/choosing.md")
	if err != nil {
		t.Fatal(err)
	}
	_, table, _ := strings.Cut(string(page), "## Under faults")
	rows := map[string][]string{}
	for line := range strings.Lines(table) {
		cells := strings.Split(strings.Trim(line, "| \n"), " | ")
		rows[strings.Trim(cells[0], "`")] = cells
	}
	var passed outcome
	passed.Verdict, passed.OutageNS = checker.Pass, &results.Spread{Max: 1.5e9}
	for _, recipe := range sessionBound {
		if _, err := catalog.Find(recipe); err != nil {
			t.Fatal(err)
		}
		for _, kind := range []string{"kill", "drop-reply"} {
			for _, shown := range []string{cell(passed, races(recipe, kind)), rows[recipe][slices.Index(rows["recipe"], kind)]} {
				if !strings.HasPrefix(shown, "**exclusion") {
					t.Errorf("%s under %s is shown as %s", recipe, kind, shown)
				}
			}
		}
	}
	if shown := cell(passed, races("pg-row", "kill")); shown != "1.5 s" {
		t.Errorf("a lock that outlives its connection is shown as %s", shown)
	}
}

func TestTheZooFailsOnMissesAndOnAnyFalseAlarm(t *testing.T) {
	bug := catalog.NemesisBugs()[0]
	var passed, failed outcome
	passed.Verdict, failed.Verdict = checker.Pass, checker.Fail
	failed.Checks = map[string]checker.Result{bug.Defect.Check: {Verdict: checker.Fail}}
	failing := func(seeds int) []outcome {
		return slices.Concat(slices.Repeat([]outcome{failed}, seeds), slices.Repeat([]outcome{passed}, 10-seeds))
	}
	for _, c := range []struct {
		caught, alarms int
		good           bool
	}{{10, 0, true}, {9, 0, true}, {8, 0, false}, {0, 0, false}, {10, 1, false}} {
		outcomes := map[string][]outcome{bug.Name: failing(c.caught), bug.Defect.Sound: failing(c.alarms)}
		if err := judgeZoo([]catalog.Recipe{bug}, []string{bug.Defect.Sound}, outcomes); (err == nil) != c.good {
			t.Errorf("%d catches and %d false alarms in 10 gave %v", c.caught, c.alarms, err)
		}
	}
}

func TestScriptsFallShortOnMissesAndOnAnyDoubtOfTheTwin(t *testing.T) {
	for _, c := range []struct {
		bug, check     string
		failed, passed int
		good           bool
	}{
		{"bug-redis-stale-release", checker.Exclusion, 18, 20, true},
		{"bug-redis-stale-release", checker.Exclusion, 17, 20, false},
		{"bug-redis-stale-release", checker.Exclusion, 20, 19, false},
		{"bug-redis-stale-release", checker.Progress, 20, 20, false},
		{"bug-redis-same-millisecond", checker.Exclusion, 5, 20, true},
		{"bug-redis-same-millisecond", checker.Exclusion, 4, 20, false},
	} {
		bug, err := catalog.Find(c.bug)
		if err != nil {
			t.Fatal(err)
		}
		r := replayed{bug: bug}
		r.broken.Failures = []results.Failure{{Check: c.check, Failed: c.failed}}
		r.mended.Played = []results.Played{{Passed: c.passed}}
		if err := judgeScripts([]replayed{r}); (err == nil) != c.good {
			t.Errorf("%+v gave %v", c, err)
		}
	}
}
