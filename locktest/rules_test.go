package locktest

import (
	"context"
	"math"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"lockbench/checker"
	"lockbench/results"
	"lockbench/scenario"
	"lockbench/trial"
	"lockbench/verify"
)

func TestEachTestHasAFolderOfItsOwnInTestdata(t *testing.T) {
	long := "T/" + strings.Repeat("é", 300)
	seen := map[string]string{folderOf("T") + "@2": "a second call"}
	for _, name := range []string{
		"T", "T/a", "T/..", "T/../../..", "T/.", "T/%2E", "T/", "T//a", "T/%", "T/a b", "T/a+b", `T/a\b:c*`, "T@2", long, long + "x",
	} {
		folder := folderOf(name)
		if other, taken := seen[folder]; taken || !strings.HasPrefix(folder, "testdata/lockbench/T") ||
			strings.Count(folder, "/") != 2+strings.Count(name, "/") || len(filepath.Base(folder)) > 255 {
			t.Errorf("%q has the folder %q, as has %q", name, folder, other)
		}
		seen[folder] = name
	}
}

func TestARaceIsPlayedOftenEnough(t *testing.T) {
	for failed := 1; failed <= 20; failed++ {
		plays := playsFor(failed, 20)
		if missed := math.Pow(1-float64(failed)/20, float64(plays)); missed > 0.001 || failed == 20 && plays > 3 {
			t.Errorf("what failed %d of 20 gets %d plays", failed, plays)
		}
	}
}

func TestASearchIsGivenUpOnlyIfItIsFarBehindAndHasNothing(t *testing.T) {
	for _, c := range []struct {
		done, findings int
		elapsed        time.Duration
		want           bool
	}{
		{1, 0, 30 * time.Second, false}, {10, 0, 61 * time.Second, true}, {10, 1, 61 * time.Second, false},
		{40, 0, 61 * time.Second, false}, {99, 0, 5 * time.Minute, true}, {100, 0, 5 * time.Minute, false},
	} {
		if isHopeless(verify.Standing{Enumerated: c.done, ToEnumerate: 100, Findings: c.findings}, c.elapsed, longestSearch) != c.want {
			t.Errorf("%+v", c)
		}
	}
}

func TestOnlyAPlayWithNothingToJudgeIsLeftToTheTrial(t *testing.T) {
	for verdict, want := range map[checker.Verdict]bool{checker.Fail: true, checker.Inconclusive: true, checker.Skipped: false} {
		for _, gates := range []bool{true, false} {
			play := &results.Play{Report: checker.Report{Checks: map[string]checker.Result{checker.Fencing: {Verdict: verdict, Gates: gates}}}}
			if got := isSuspect(play); got != (want && gates) {
				t.Errorf("%s, gating %v: suspect is %v", verdict, gates, got)
			}
		}
	}
}

// waning has a deadline that is always as far off.
type waning struct {
	context.Context
	left time.Duration
}

func (w waning) Deadline() (time.Time, bool) { return time.Now().Add(w.left), true }

func TestASearchLeavesTheTrialItsTime(t *testing.T) {
	s := scenario.Default()
	s.Duration, s.Workers = time.Minute, []int{2, 8}
	spare := func(left time.Duration) time.Duration {
		return (&job{ctx: waning{t.Context(), left}, trials: &trial.Series{Scenario: s}}).spareTime()
	}
	if got := spare(5 * time.Minute); got >= 3*time.Minute {
		t.Errorf("two trials of a minute leave it %v of five", got)
	}
	if got := spare(time.Minute); got < time.Minute {
		t.Errorf("it is kept to %v for trials that cannot fit", got)
	}
}
