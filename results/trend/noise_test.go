//go:build !race

// These simulations stay out of the race detector, which makes them many times slower.

package trend

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"lockbench/checker"
	"lockbench/history"
	"lockbench/results"
)

// measured returns the real runs in testdata/NAME.txt, one a line. docs/trend.md says how they were made.
func measured(t *testing.T, name string) []results.Trial {
	t.Helper()
	text, err := os.ReadFile("testdata/" + name + ".txt")
	must(t, err)
	var trials []results.Trial
	for line := range strings.Lines(string(text)) {
		m := trial(0)
		m.CPU = &history.CPU{}
		_, err := fmt.Sscan(line, &m.Throughput, &m.AcquireNS.P50, &m.AcquireNS.P99, m.WakeupsPerHandoff, m.RequestsPerHandoff, &m.CPU.Machine)
		must(t, err)
		trials = append(trials, m)
	}
	return trials
}

// rates are shares of the series. Of those with a step, found fail and name it within two
// runs, and missed pass. Of the flat ones, flagged fail or have a step in any figure.
type rates struct{ found, missed, flagged, passed float64 }

func (r rates) String() string {
	return fmt.Sprintf("a step is found in %.1f%% and passes in %.1f%%; a flat series is flagged in %.1f%% and passes in %.1f%%",
		100*r.found, 100*r.missed, 100*r.flagged, 100*r.passed)
}

// judged is the trend of one series, with a run for each trial.
func judged(trials []results.Trial) *Trend {
	t, s := &Trend{Threshold: 0.1}, &Series{}
	for i := range trials {
		s.Runs = append(s.Runs, pointOf(&Run{}, results.Row{&trials[i]}))
	}
	t.judgeSeries(s, true)
	t.Verdict = t.Conclusion()
	return t
}

// try judges each series as it is, and then with 15% less throughput from some run on.
func try(series int, draw func(r *rand.Rand, i int) []results.Trial) (got rates) {
	r := rand.New(rand.NewPCG(1, 2))
	count := func(share *float64, happened bool) {
		if happened {
			*share += 1 / float64(series)
		}
	}
	for i := range series {
		trials := draw(r, i)
		flat := judged(trials)
		count(&got.flagged, flat.Verdict == checker.Fail ||
			slices.ContainsFunc(flat.Series[0].Figures, func(f *Figure) bool { return len(f.Steps) > 0 }))
		count(&got.passed, flat.Verdict == checker.Pass)

		place := 5 + r.IntN(len(trials)-9)
		for j := place; j < len(trials); j++ {
			trials[j].Throughput *= 0.85
		}
		stepped := judged(trials)
		count(&got.found, stepped.Verdict == checker.Fail && slices.ContainsFunc(stepped.Series[0].Figures[0].Steps,
			func(s Step) bool { return s.Worse && max(s.Index-place, place-s.Index) <= 2 }))
		count(&got.missed, stepped.Verdict == checker.Pass)
	}
	return got
}

func TestAStepIsToldFromMeasuredNoise(t *testing.T) {
	if testing.Short() {
		t.Skip("judges thousands of series")
	}
	const runs = 30
	drawn := func(pool []results.Trial) rates {
		return try(400, func(r *rand.Rand, _ int) (series []results.Trial) {
			for range runs {
				series = append(series, pool[r.IntN(len(pool))])
			}
			return series
		})
	}
	inOrder := func(pool []results.Trial) rates {
		return try(len(pool)-runs+1, func(_ *rand.Rand, i int) []results.Trial { return slices.Clone(pool[i : i+runs]) })
	}
	for _, name := range []string{"redis-fenced", "redis-queue"} {
		all := measured(t, name)
		spare := slices.DeleteFunc(slices.Clone(all), func(t results.Trial) bool { return t.CPU.Machine > 0.9 })
		calm, busy := drawn(spare), drawn(all)
		// In their order the runs are not flat: the load on the machine moved their figures for minutes at a time.
		t.Logf("%s\n%d runs with CPU to spare, drawn: %v\nin order: %v\nall %d runs, drawn: %v\nin order: %v",
			name, len(spare), calm, inOrder(spare), len(all), busy, inOrder(all))
		if calm.found < 0.95 || calm.flagged > 0.05 || calm.passed < 0.95 {
			t.Errorf("%s with CPU to spare: want 95%% found, at most 5%% flagged, and 95%% passed", name)
		}
		if busy.flagged > 0.05 || busy.missed > 0.05 {
			t.Errorf("%s on a full machine: want at most 5%% flagged, and at most 5%% of steps to pass", name)
		}
	}
}
