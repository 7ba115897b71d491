package compare

import (
	"encoding/json"
	"math"
	"strings"
	"testing"

	"lockbench/checker"
	"lockbench/results"
)

func trial(recipe string, throughput float64) results.Trial {
	wait := int64(8e9 / max(throughput, 1))
	return results.Trial{
		Recipe: recipe, Workers: 8,
		Report: checker.Report{Verdict: checker.Pass, Checks: map[string]checker.Result{checker.Exclusion: {Verdict: checker.Pass, Gates: true}}},
		Figures: results.Figures{
			MeasuredNS: 2e9, Throughput: throughput,
			AcquireNS: results.Latency{P50: wait, P99: 2 * wait},
		},
		WakeupsPerHandoff: new(1.0),
	}
}

var steady = []float64{500, 505, 495, 510, 490, 502}

// side has a repeat for each throughput, changed by edit.
func side(name string, throughputs []float64, edit func(*results.Trial)) Side {
	s := Side{name, &results.Summary{}}
	for _, throughput := range throughputs {
		t := trial("a", throughput)
		if edit != nil {
			edit(&t)
		}
		s.Add(t)
	}
	return s
}

func violate(t *results.Trial) {
	t.Verdict, t.Checks[checker.Exclusion] = checker.Fail, checker.Result{Verdict: checker.Fail, Gates: true}
}

func fencing(verdict checker.Verdict) func(*results.Trial) {
	return func(t *results.Trial) {
		t.Checks[checker.Fencing] = checker.Result{Verdict: verdict, Gates: true, Reason: "no grant has a token"}
	}
}

func text(t *testing.T, c *Comparison) string {
	t.Helper()
	var out strings.Builder
	if err := c.WriteText(&out, results.Style{}); err != nil {
		t.Fatal(err)
	}
	return strings.Join(strings.Fields(out.String()), " ")
}

func TestRuns(t *testing.T) {
	type edit = func(*results.Trial)
	wild := []float64{200, 900, 350, 700, 150, 1100}
	for _, test := range []struct {
		name          string
		values        []float64
		before, after edit
		want          checker.Verdict
		says          string
	}{
		{"unchanged", steady, nil, nil, checker.Pass, "no regression beyond 10%"},
		{"significant but small", steady, nil, func(t *results.Trial) { t.Throughput *= 0.94 }, checker.Pass, "-6.0%"},
		{"slower", steady, nil, func(t *results.Trial) { t.Throughput *= 0.8 }, checker.Fail, "regressed in locks/s: -20.0%"},
		{"faster", steady, nil, func(t *results.Trial) { t.Throughput *= 2 }, checker.Pass, "better"},
		{"stopped", steady, nil, func(t *results.Trial) { t.Throughput = 0 }, checker.Fail, "regressed in locks/s"},
		{"longer tail", steady, nil, func(t *results.Trial) { t.AcquireNS.P99 *= 2 }, checker.Fail, "regressed in p99"},
		{"turned into a herd", steady, nil, func(t *results.Trial) { t.Recipe, t.WakeupsPerHandoff = "herd", new(7.0) }, checker.Fail, "regressed in wake-ups"},
		{"wake-ups from none", steady, func(t *results.Trial) { t.WakeupsPerHandoff = new(0.0) }, nil, checker.Fail, "regressed in wake-ups"},
		{"a counter vanished", steady, nil, func(t *results.Trial) { t.WakeupsPerHandoff = nil }, checker.Inconclusive, "one side only"},
		{"a counter on neither side", steady, nil, nil, checker.Pass, "neither side measured them: requests"},
		{"too few repeats", steady[:3], nil, func(t *results.Trial) { t.Throughput /= 2 }, checker.Inconclusive, "--repeat 6"},
		{"wide noise", wild, nil, nil, checker.Inconclusive, "too noisy"},
		{"new violation", steady[:1], nil, violate, checker.Fail, "new violation of exclusion"},
		{"old violation", steady, violate, violate, checker.Inconclusive, "on both sides"},
		{"mended violation", steady, violate, nil, checker.Pass, "no longer violates exclusion"},
		{"tokens dropped", steady, fencing(checker.Pass), fencing(checker.Skipped), checker.Inconclusive, "no longer checked for fencing"},
		{"tokens gained", steady, fencing(checker.Skipped), fencing(checker.Pass), checker.Pass, "no new violation"},
		{"never any tokens", steady, fencing(checker.Skipped), fencing(checker.Skipped), checker.Pass, "no new violation"},
		{"a recipe without tokens", steady, fencing(checker.Pass), func(t *results.Trial) { t.Recipe = "b"; fencing(checker.Skipped)(t) }, checker.Pass, "no longer checked for fencing"},
		{"unearned pass", steady, nil, func(t *results.Trial) { t.Verdict = checker.Inconclusive }, checker.Inconclusive, "did not earn a pass in after"},
		{"other workers", steady, nil, func(t *results.Trial) { t.Workers = 64 }, checker.Inconclusive, "a with 8 workers is missing from after"},
		{"violation in a new trial", steady, nil, func(t *results.Trial) { t.Workers = 64; violate(t) }, checker.Fail, "a with 64 workers is missing from before"},
		{"other workload", steady, nil, func(t *results.Trial) { t.Load.Hold = "0s" }, checker.Inconclusive, "differ in hold: none, then 0s"},
		{"other links", steady, nil, func(t *results.Trial) { t.Load.ServerLatencyNS = 1e6 },
			checker.Inconclusive, "differ in latency between servers: none, then 1ms"},
		{"other timing", steady, nil, func(t *results.Trial) { t.Setup.Method++ }, checker.Inconclusive, "differ in revision"},
		{"other server", steady, nil, func(t *results.Trial) { t.Setup.Settings = map[string]string{"sync": "no"} }, checker.Pass, "differ in server setting sync"},
	} {
		t.Run(test.name, func(t *testing.T) {
			c := Runs(side("before", test.values, test.before), side("after", test.values, test.after), 0.1)
			if out := text(t, c); c.Verdict != test.want || !strings.Contains(out, test.says) {
				t.Errorf("got %s, want %s and %q in: %s", c.Verdict, test.want, test.says, out)
			}
			var out strings.Builder
			if err := c.WriteJSON(&out); err != nil || !json.Valid([]byte(out.String())) {
				t.Errorf("JSON: %v", err)
			}
		})
	}
}

func TestEveryRepeatCounts(t *testing.T) {
	for says, edit := range map[string]func(*results.Trial){
		"missing in 1 of 6 new repeats": func(t *results.Trial) { t.AcquireNS = results.Latency{} },
		"no longer checked for fencing": fencing(checker.Skipped),
		"differ in hold":                func(t *results.Trial) { t.Load.Hold = "0s" },
		"from under faults in others":   func(t *results.Trial) { t.UnderFaults = &t.Figures },
	} {
		for design, compare := range designs {
			after := side("after", steady, fencing(checker.Pass))
			edit(&after.Trials[3])
			c := compare(t, side("before", steady, fencing(checker.Pass)), after)
			if c.Verdict != checker.Inconclusive || !strings.Contains(text(t, c), says) {
				t.Errorf("%s: want a doubt with %q in: %s", design, says, text(t, c))
			}
		}
	}
}

func TestTheDesignChoosesTheTest(t *testing.T) {
	drifting, opposed := []float64{400, 440, 480, 520, 560, 600}, []float64{600, 560, 520, 480, 440, 400}
	high := func(design string, values []float64, edit func(before *results.Summary)) float64 {
		before := side("", drifting, nil)
		edit(before.Summary)
		return designs[design](t, before, side("", values, nil)).Trials[0].Changes[0].Delta.High
	}
	whole := func(*results.Summary) {}
	along, unpaired, against := high("paired", drifting, whole), high("unpaired", drifting, whole), high("paired", opposed, whole)
	if along != 0 || unpaired <= along || against <= unpaired {
		t.Errorf("intervals reach %v paired, %v unpaired and %v paired against the drift; want them ever wider", along, unpaired, against)
	}
	if got := high("paired", drifting, func(s *results.Summary) { s.Trials[1].Figures = results.Figures{} }); got != 0 {
		t.Errorf("a missing repeat put the later ones out of step: the interval reaches %v", got)
	}
}

func TestAnUnfinishedRunNeverPasses(t *testing.T) {
	after := side("after", steady, nil)
	after.Error = "interrupted"
	if c := Runs(side("before", steady, nil), after, 0.1); c.Verdict != checker.Inconclusive {
		t.Errorf("got %s", c.Verdict)
	}
	if c := Runs(side("before", nil, nil), side("after", nil, nil), 0.1); c.Verdict != checker.Inconclusive {
		t.Errorf("with no trials, got %s", c.Verdict)
	}
}

func TestVariantsAreToldApartByName(t *testing.T) {
	run := side("", steady, func(t *results.Trial) { t.Variant, t.Throughput = "new", t.Throughput/2 })
	if _, err := Variants(run.Summary, 0.1); err == nil {
		t.Error("one variant was compared with nothing")
	}
	run.Trials = append(run.Trials, side("", steady, func(t *results.Trial) { t.Variant = "old" }).Trials...)
	c, err := Variants(run.Summary, 0.1)
	if err != nil || c.Old != "old" || c.Verdict != checker.Fail {
		t.Errorf("got %+v, %v; want old, which ran second, to be the old side", c, err)
	}
}

func TestMoreTrialsNeedMoreEvidence(t *testing.T) {
	p := pair{
		side("", []float64{100, 108, 92, 106, 94, 100}, nil).Rows()[0],
		side("", []float64{86, 95, 77, 93, 80, 87}, nil).Rows()[0],
	}
	if got := (judge{threshold: 0.1, trials: 1}).change(rules[0], p); got.Outcome != Regression {
		t.Errorf("alone: %s, p = %v", got.Outcome, got.Delta.P)
	}
	if got := (judge{threshold: 0.1, trials: 20}).change(rules[0], p); got.Outcome != Inconclusive {
		t.Errorf("as one of 20: %s, p = %v", got.Outcome, got.Delta.P)
	}
}

func TestMeanPullsInOnlyAFarValue(t *testing.T) {
	// The median is 3 and the others reach 2 from it, so 100 becomes 7. Squared deviations then add up to 64/3.
	if got := meanOf([]float64{100, 1, 2, 3, 3, 4}); math.Abs(got.difference-20.0/6) > 1e-12 ||
		math.Abs(got.stdErr-math.Sqrt(64.0/3/20)) > 1e-12 || got.freedom != 4 {
		t.Errorf("with a far value, got %+v", got)
	}
	if got := meanOf([]float64{5, 1, 2, 3, 3, 4}); got.difference != 3 || math.Abs(got.stdErr-math.Sqrt(10.0/30)) > 1e-12 || got.freedom != 5 {
		t.Errorf("without, got %+v", got)
	}
}

func TestParseThreshold(t *testing.T) {
	if got, err := ParseThreshold(" 2.5 %"); got != 0.025 || err != nil {
		t.Errorf("got %v, %v", got, err)
	}
	for _, bad := range []string{"", "10", "0.1", "0%", "-5%", "100%", "NaN%", "ten%"} {
		if _, err := ParseThreshold(bad); err == nil {
			t.Errorf("%q was accepted", bad)
		}
	}
}

// A stored run with one worker claims exclusion, and a new one does not.
func TestAWorkloadThatCannotShowExclusionIsNoDoubt(t *testing.T) {
	exclusion := func(verdict checker.Verdict) func(*results.Trial) {
		return func(t *results.Trial) {
			t.Checks = map[string]checker.Result{checker.Exclusion: {Verdict: verdict, Gates: true}}
		}
	}
	steady := []float64{500, 501, 499, 500, 502, 498}
	if c := Runs(side("old", steady, exclusion(checker.Pass)), side("new", steady, exclusion(checker.Skipped)), 0.1); c.Verdict != checker.Pass {
		t.Error(text(t, c))
	}
}
