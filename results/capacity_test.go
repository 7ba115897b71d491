package results

import (
	"strings"
	"testing"
	"time"

	"lockbench/capacity"
	"lockbench/checker"
	"lockbench/history"
)

// atRate is a step of ten seconds that served all its requests.
func atRate(rate float64, p99 time.Duration) Trial {
	n := int64(10 * rate)
	return Trial{
		Recipe: "zk", Workers: 8, Load: history.Load{Keys: 1, Rate: rate}, Report: checker.Report{Verdict: checker.Pass},
		Figures: Figures{MeasuredNS: 10e9, Acquisitions: n, Throughput: rate, AcquireNS: Latency{P99: int64(p99), Count: n}},
	}
}

func TestAStepMeetsItsTargetOnlyByServingItsRequests(t *testing.T) {
	for name, c := range map[string]struct {
		edit  func(*Trial)
		meets bool
	}{
		"at the target": {func(*Trial) {}, true},
		"beyond it":     {func(t *Trial) { t.AcquireNS.P99++ }, false},
		"behind":        {func(t *Trial) { t.Acquisitions = 800 }, false},
		"given up soon": {func(t *Trial) { t.Attempts.Unserved = 11 }, false},
		"no waits":      {func(t *Trial) { t.AcquireNS = Latency{} }, false},
	} {
		step := atRate(100, time.Second)
		if c.edit(&step); step.Meets(time.Second) != c.meets {
			t.Errorf("%s: want %v", name, c.meets)
		}
	}
}

func TestASweepIsJudgedAgainstWhatIsNeeded(t *testing.T) {
	busy := &history.CPU{Machine: 0.95, Harness: 0.1}
	for name, c := range map[string]struct {
		edit    func(*Sweep)
		verdict checker.Verdict
		limit   Limit
		says    string
	}{
		"nothing needed": {func(*Sweep) {}, checker.Pass, LockLimit, "takes 100 locks a second at a p99 of 50ms"},
		"enough":         {func(s *Sweep) { s.Needed = 100 }, checker.Pass, LockLimit, "(100 needed)"},
		"too close":      {func(s *Sweep) { s.Needed = 103 }, checker.Inconclusive, LockLimit, "within the interval"},
		"too little":     {func(s *Sweep) { s.Needed = 105 }, checker.Fail, LockLimit, "(105 needed)"},
		"a busy machine": {func(s *Sweep) { s.Needed, s.Steps[1].CPU = 105, busy }, checker.Inconclusive, MachineLimit, "little CPU"},
		"a busy harness": {func(s *Sweep) { s.Steps[1].CPU = &history.CPU{Machine: 0.8, Harness: 0.75} }, checker.Pass, HarnessLimit, "the harness"},
		"few workers":    {func(s *Sweep) { s.Closed.Load.Keys = 100 }, checker.Pass, WorkersLimit, "more --workers"},
		"no rate":        {func(s *Sweep) { s.Estimate = capacity.Estimate{High: 105, None: true} }, checker.Fail, LockLimit, "at no rate"},
		"rough":          {func(s *Sweep) { s.Low = 50 }, checker.Inconclusive, LockLimit, "disagreed"},
		"interrupted":    {func(s *Sweep) { s.Doubt = "it was interrupted" }, checker.Inconclusive, LockLimit, "interrupted"},
		"a doubt in a step that missed": {func(s *Sweep) {
			s.Steps[1].Report = checker.Report{Verdict: checker.Inconclusive, Doubts: []string{"an overlap in a stall"}}
		}, checker.Inconclusive, LockLimit, "an overlap in a stall"},
		"a violation in the warm-up": {func(s *Sweep) {
			s.Closed.Report = checker.Report{Verdict: checker.Fail, Checks: map[string]checker.Result{checker.Exclusion: {Verdict: checker.Fail, Gates: true}}}
		}, checker.Fail, LockLimit, "violated exclusion"},
	} {
		sweep := Sweep{
			P99: 50 * time.Millisecond, Closed: atRate(110, time.Second), Estimate: capacity.Estimate{Rate: 100, Capacity: 100, Low: 100, High: 105},
			Steps: []Trial{atRate(100, time.Millisecond), atRate(105, time.Second)},
		}
		c.edit(&sweep)
		var text strings.Builder
		s := &Summary{Trials: []Trial{sweep.Judge()}}
		if err := WriteText(&text, s, Style{}); err != nil {
			t.Fatal(err)
		}
		if said := strings.Join(strings.Fields(text.String()), " "); s.Verdict != c.verdict || s.Trials[0].Curve.Limit != c.limit || !strings.Contains(said, c.says) {
			t.Errorf("%s: got the limit %q and\n%s", name, s.Trials[0].Curve.Limit, &text)
		}
	}
}
