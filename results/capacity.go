package results

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"lockbench/capacity"
	"lockbench/checker"
	"lockbench/results/internal/words"
)

// Curve is a lock's latency against its load, and how far that places its capacity.
type Curve struct {
	TargetNS int64 `json:"target_p99_ns"`
	// Needed is a rate that the lock has to take, or 0.
	Needed float64 `json:"needed,omitempty"`
	// Low and High are those of capacity.Estimate.
	Low  float64 `json:"low,omitempty"`
	High float64 `json:"high,omitempty"`
	// Limit is what kept the rate from being higher.
	Limit Limit  `json:"limit,omitempty"`
	Steps []Step `json:"steps"`
}

// Limit names a bottleneck.
type Limit string

// The limits.
const (
	LockLimit    Limit = "lock"
	WorkersLimit Limit = "workers"
	HarnessLimit Limit = "harness"
	MachineLimit Limit = "machine"
)

// Step is one point of a curve. Dir is its folder within the run's.
type Step struct {
	Rate       float64 `json:"rate"`
	Throughput float64 `json:"throughput"`
	AcquireNS  Latency `json:"acquire_ns"`
	Met        bool    `json:"met"`
	Dir        string  `json:"dir"`
}

// Meets says whether an open loop kept up, with a p99 within the target. A request that
// was given up has missed it, however soon that was.
func (t *Trial) Meets(p99 time.Duration) bool {
	waits := t.Fair().AcquireNS
	return waits.Count > 0 && waits.P99 <= int64(p99) && 100*t.Attempts.Unserved <= waits.Count && !t.FellBehind()
}

// Served is a throughput that the lock has certainly shown: n grants span only n-1 of its cycles.
func (t *Trial) Served() float64 {
	f := t.Fair()
	if f.Acquisitions == 0 {
		return 0
	}
	return f.Throughput * float64(f.Acquisitions-1) / float64(f.Acquisitions)
}

// Sweep is the trials of one search for capacity.
type Sweep struct {
	P99    time.Duration
	Needed float64
	// Closed ran in a closed loop, and each of Steps at a rate.
	Closed Trial
	Steps  []Trial
	capacity.Estimate
	// Doubt says why the search could not be finished.
	Doubt string
}

// Judge makes one trial of them. It has the checks and figures of the first step with the
// worst verdict or, if all passed, of one at the capacity.
func (s Sweep) Judge() Trial {
	curve := &Curve{TargetNS: int64(s.P99), Needed: s.Needed, Low: s.Low, High: s.High, Limit: s.limit(), Steps: []Step{}}
	t := s.Closed
	for _, step := range s.Steps {
		met := step.Meets(s.P99)
		curve.Steps = append(curve.Steps, Step{step.Load.Rate, step.Fair().Throughput, step.Fair().AcquireNS, met, step.Dir})
		if Worse(t.Verdict, step.Verdict) != t.Verdict || t.Verdict == checker.Pass && met && step.Load.Rate == s.Rate {
			t = step
		}
	}
	if t.Curve = curve; s.Capacity > 0 || s.None {
		t.Capacity = new(s.Capacity)
	}
	t.Notes = notesOn(&t)
	if t.Verdict == checker.Fail { // which ended the search
		return t
	}
	short := s.None || s.High > 0 && s.Needed >= s.High
	switch {
	case s.Doubt != "":
		t.doubt(s.Doubt)
	case s.Rough() && (s.Needed == 0 || s.Needed > s.Low):
		t.doubt("the steps were too few, or disagreed too much, to place its capacity: give a longer --duration, or a quieter machine")
	case short && curve.Limit == LockLimit:
		t.miss("It " + t.load())
	case short:
		t.doubt(fmt.Sprintf("it %s, but the limit was the %s and may not be the lock", t.load(), curve.Limit))
	case s.Needed > s.Low:
		t.doubt(fmt.Sprintf("the %g a second needed lie within the interval of its capacity, %s", s.Needed, curve.Interval()))
	}
	return t
}

// limit looks at the lowest rate that always missed.
func (s Sweep) limit() Limit {
	i := slices.IndexFunc(s.Steps, func(step Trial) bool { return step.Load.Rate == s.High })
	if i < 0 {
		return ""
	}
	if limit := s.Steps[i].bottleneck(); limit != "" {
		return limit
	}
	// The workers are too few if they seldom wait for each other even when all are busy.
	closed := &s.Closed
	if 2*closed.Load.Keys >= closed.Workers && 2*closed.HandoffNS.Count < closed.Acquisitions && s.Capacity > 0.7*closed.Throughput {
		return WorkersLimit
	}
	return LockLimit
}

// Interval says between which rates the capacity lies.
func (c *Curve) Interval() string {
	switch {
	case c.Low > 0 && c.High > 0:
		return words.Number(c.Low) + " to " + words.Number(c.High)
	case c.High > 0:
		return "below " + words.Number(c.High)
	case c.Low > 0:
		return words.Number(c.Low) + " or more"
	}
	return words.Unmeasured
}

// load says what rate the lock takes, to follow its name.
func (t *Trial) load() string {
	target := fmt.Sprint("a p99 of ", time.Duration(t.Curve.TargetNS))
	switch {
	case t.Capacity == nil:
		return "has no measured capacity at " + target
	case *t.Capacity == 0:
		return "meets " + target + " at no rate, down to " + words.Number(t.Curve.High) + " a second"
	}
	text := "takes " + words.Number(*t.Capacity) + " locks a second at " + target
	if t.Curve.Needed > 0 {
		text += fmt.Sprintf(" (%g needed)", t.Curve.Needed)
	}
	return text
}

// CapacityCell gives the capacity as a table has it.
func (t *Trial) CapacityCell() string {
	switch {
	case t.Capacity == nil:
		return words.Unmeasured
	case *t.Capacity == 0:
		return "none"
	}
	return words.Number(*t.Capacity)
}

// Capacities lists the trials that are a search for one.
func (s *Summary) Capacities() []*Trial {
	return slices.DeleteFunc(s.all(), func(t *Trial) bool { return t.Curve == nil })
}

// CapacityTable has a row for each lock.
func (s *Summary) CapacityTable() Exhibit {
	e := Exhibit{Grid: words.Grid{Header: []string{"lock", "locks/s", "interval", "limit", "verdict"}}}
	for _, t := range s.Capacities() {
		c := t.Curve
		e.Rows = append(e.Rows, []string{t.Lock(), t.CapacityCell(), c.Interval(), cmp.Or(string(c.Limit), words.Unmeasured), string(t.Verdict)})
		e.Legend = fmt.Sprintf("locks/s: the highest steady rate of requests with a p99 of %v or less, with %s, %s and holds of %s. "+
			"interval: from a rate that always met that target to one that always missed it.",
			time.Duration(c.TargetNS), words.Plural(t.Workers, "worker"), words.Plural(t.Load.Keys, "key"), t.Load.Hold)
		if remark := limitRemarks[c.Limit]; remark != "" {
			e.Remarks = append(e.Remarks, t.Lock()+": "+remark)
		}
		if t.Capacity != nil && *t.Capacity > 0 && t.Fair().AcquireNS.Count < 100 {
			e.Remarks = append(e.Remarks, t.Lock()+": a step had under 100 requests, so its p99 is just its longest wait. A longer --duration gives more.")
		}
	}
	return e
}

var limitRemarks = map[Limit]string{
	HarnessLimit: "the harness, with the clients that run inside it, took most of the CPU, so the lock may take more.",
	MachineLimit: "the machine had little CPU to spare, so the lock may take more on another.",
	WorkersLimit: "all workers were busy but seldom waited for each other, so the lock may take more with more --workers.",
}

// ByRate lists the steps by rising rate.
func (c *Curve) ByRate() []Step {
	return slices.SortedStableFunc(slices.Values(c.Steps), func(a, b Step) int { return cmp.Compare(a.Rate, b.Rate) })
}

// CurveTables has one for each lock that made a step.
func (s *Summary) CurveTables() (tables []words.Grid) {
	for _, t := range s.Capacities() {
		table := words.Grid{Header: []string{words.Printable(t.Lock()) + ", requests/s", "served", "p50", "p99", "target"}}
		for _, step := range t.Curve.ByRate() {
			table.Rows = append(table.Rows, []string{
				strconv.FormatFloat(step.Rate, 'f', -1, 64), words.Number(step.Throughput),
				words.Duration(float64(step.AcquireNS.P50)), words.Duration(float64(step.AcquireNS.P99)),
				map[bool]string{true: "met", false: "missed"}[step.Met],
			})
		}
		if len(table.Rows) > 0 {
			tables = append(tables, table)
		}
	}
	return tables
}
