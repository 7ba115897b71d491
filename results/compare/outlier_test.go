package compare

import (
	"strings"
	"testing"

	"lockbench/checker"
	"lockbench/results"
)

// designs compare two series of trials, as one interleaved run or as two runs.
var designs = map[string]func(t *testing.T, before, after Side) *Comparison{
	"paired": func(t *testing.T, before, after Side) *Comparison {
		t.Helper()
		run := &results.Summary{}
		for i, s := range []Side{before, after} {
			for repeat, trial := range s.Trials {
				trial.Variant, trial.Repeat = []string{"old", "new"}[i], repeat+1
				run.Trials = append(run.Trials, trial)
			}
		}
		c, err := Variants(run, 0.1)
		if err != nil {
			t.Fatal(err)
		}
		return c
	},
	"unpaired": func(_ *testing.T, before, after Side) *Comparison { return Runs(before, after, 0.1) },
}

func TestOutliers(t *testing.T) {
	// slow gives a hundred steady repeats, of which the first have these throughputs.
	slow := func(throughputs ...float64) Side {
		for i := len(throughputs); i < 100; i++ {
			throughputs = append(throughputs, steady[i%len(steady)])
		}
		return side("", throughputs, nil)
	}
	for _, test := range []struct {
		name          string
		before, after Side
		want          checker.Verdict
		says          string
	}{
		{"a repeat with no grant", slow(), slow(0), checker.Inconclusive, "a new repeat has 0"},
		{"half the speed once", slow(), slow(250), checker.Inconclusive, "has 250 against 490"},
		{"on the old side alone", slow(50), slow(), checker.Pass, "PASS"},
		{"mild, on both sides", slow(250), slow(500, 250), checker.Pass, "PASS"},
		{"mild, but more of them", slow(250), slow(250, 250), checker.Inconclusive, "erratic"},
		{"a fast one", slow(), slow(5000), checker.Pass, "PASS"},
	} {
		for design, compare := range designs {
			if c := compare(t, test.before, test.after); c.Verdict != test.want || !strings.Contains(text(t, c), test.says) {
				t.Errorf("%s, %s: want %s and %q in: %s", test.name, design, test.want, test.says, text(t, c))
			}
		}
	}
}
