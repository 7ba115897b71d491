package results

import (
	"encoding/json"

	"lockbench/checker"
	"lockbench/history"
	"lockbench/results/internal/words"
)

// Trial is the outcome of one history: what ran, its verdicts and its figures.
// A figure that could not be measured is nil, or left out of the JSON.
type Trial struct {
	// Recipe is the name of the file for a history that names no recipe.
	Recipe  string `json:"recipe"`
	Variant string `json:"variant,omitempty"`
	Workers int    `json:"workers"`
	Seed    int64  `json:"seed"`
	Repeat  int    `json:"repeat,omitempty"`
	// Dir is the trial's folder within the run's.
	Dir string `json:"dir"`

	checker.Report

	// A replay or a search has one trial for all the plays of a lock, whose Report merges
	// theirs. Scripts counts the plays. It has none of the figures.
	Scripts  int       `json:"scripts,omitempty"`
	Failures []Failure `json:"findings,omitzero"`
	Played   []Played  `json:"played,omitempty"`
	// Only a search has these. The margin is from a holder's loss notice to the next grant.
	SearchNS      int64   `json:"search_ns,omitempty"`
	LeastMarginNS *int64  `json:"least_margin_ns,omitempty"`
	Search        *Search `json:"search,omitempty"`

	// Curve is set on a trial of bench capacity. Capacity is in grants a second: 0 if no rate
	// meets the target, and nil if the search did not tell.
	Capacity *float64 `json:"capacity,omitempty"`
	Curve    *Curve   `json:"curve,omitempty"`
	// Outage is set on a trial of bench outage.
	Outage *Outage `json:"outage,omitempty"`
	// Missed says which thresholds the lock did not meet. They fail it, though no check does.
	Missed []string `json:"missed,omitempty"`

	// Figures cover the whole measured window. Calm and UnderFaults split it,
	// and are nil if nothing disturbed it.
	Figures
	Calm        *Figures `json:"calm,omitempty"`
	UnderFaults *Figures `json:"under_faults,omitempty"`
	// WarmupNS is how long the trial ran before the window.
	WarmupNS int64    `json:"warmup_ns,omitempty"`
	Attempts Attempts `json:"attempts"`

	// The servers' counters for each grant, from calm times if there were any.
	WakeupsPerHandoff  *float64 `json:"wakeups_per_handoff,omitempty"`
	RequestsPerHandoff *float64 `json:"requests_per_handoff,omitempty"`
	BytesPerHandoff    *float64 `json:"bytes_per_handoff,omitempty"`

	// Nemesis lists the faults that were asked for, and Faults those applied.
	Nemesis  []string   `json:"nemesis,omitempty"`
	Faults   []Fault    `json:"faults"`
	Coverage []Coverage `json:"coverage,omitempty"`
	// OutageNS sums up the time with no grant over all confirmed faults.
	OutageNS *Spread `json:"outage_ns,omitempty"`
	// LeaderlessNS is the time in which an election had no leader, after its first.
	LeaderlessNS *int64     `json:"leaderless_ns,omitempty"`
	ReadWrite    *ReadWrite `json:"rw,omitempty"`
	Permits      *Permits   `json:"permits,omitempty"`
	// Unreached are the targets of those faults that the trial did not get to.
	Unreached []string `json:"unreached,omitempty"`
	// Untried are the kinds of fault that were not asked for or cannot apply.
	Untried []string `json:"untried,omitempty"`

	LeaseNS int64         `json:"lease_ns,omitempty"`
	Sides   history.Sides `json:"sides,omitempty"`
	Load    history.Load  `json:"load,omitzero"`
	Setup   history.Setup `json:"setup,omitzero"`
	CPU     *history.CPU  `json:"cpu,omitempty"`
	// Notes say what to bear in mind when reading the verdict and the figures.
	Notes []string `json:"notes,omitempty"`
}

// Figures say how fast a lock was over some part of a trial.
type Figures struct {
	MeasuredNS   int64 `json:"measured_ns"`
	Acquisitions int64 `json:"acquisitions"`
	// Throughput is in acquisitions a second.
	Throughput float64 `json:"throughput"`
	// AcquireNS runs from first wanting the lock to having it.
	AcquireNS Latency `json:"acquire_ns,omitzero"`
	ReleaseNS Latency `json:"release_ns,omitzero"`
	// HandoffNS runs from the start of a release to the grant to a waiter.
	HandoffNS Latency `json:"handoff_ns,omitzero"`
}

// Latency sums up a distribution of times in nanoseconds.
type Latency struct {
	P50   int64 `json:"p50"`
	P99   int64 `json:"p99"`
	P999  int64 `json:"p999"`
	Max   int64 `json:"max"`
	Count int64 `json:"count"`
}

// Attempts counts what went otherwise than a grant and a clean release.
type Attempts struct {
	// Refused acquires were told that the lock is busy.
	Refused int64 `json:"refused"`
	// Failed acquires ended in an error, a timeout or a cancellation.
	Failed int64 `json:"failed"`
	// NeverReturned counts calls still under way at a crash or at the end.
	NeverReturned int64 `json:"never_returned"`
	// Unserved counts waits, of one acquire or many, that ended with no grant.
	Unserved       int64 `json:"unserved"`
	FailedReleases int64 `json:"failed_releases"`
	LostHolds      int64 `json:"lost_holds"`
	// CalmError is the first error that a call ended in with no fault to cause it.
	CalmError string `json:"calm_error,omitempty"`
}

// MarshalJSON leaves out the throughput of a trial in which no time passed. A
// throughput of 0 over some time is a finding, and stays. Scripts have no counts either.
func (t Trial) MarshalJSON() ([]byte, error) {
	type plain Trial
	if t.Scripted() {
		return json.Marshal(struct {
			plain
			Scripts      int      `json:"scripts"`
			MeasuredNS   int64    `json:"measured_ns,omitzero"`
			Acquisitions int64    `json:"acquisitions,omitzero"`
			Throughput   float64  `json:"throughput,omitzero"`
			Attempts     Attempts `json:"attempts,omitzero"`
			Faults       []Fault  `json:"faults,omitzero"`
		}{plain: plain(t), Scripts: t.Scripts})
	}
	if t.MeasuredNS > 0 || t.Throughput > 0 {
		return json.Marshal(plain(t))
	}
	return json.Marshal(struct {
		plain
		Throughput float64 `json:"throughput,omitzero"`
	}{plain: plain(t)})
}

// Lock names what was tested: the recipe, and the variant if there is one.
func (t *Trial) Lock() string {
	if t.Variant == "" || t.Variant == t.Recipe {
		return t.Recipe
	}
	return t.Recipe + "@" + t.Variant
}

// Name says which lock ran with how many workers. Repeats share it.
func (t *Trial) Name() string {
	if t.Scripted() {
		return t.Lock()
	}
	if t.Outage != nil {
		return t.Lock() + " with " + t.Outage.Title()
	}
	return t.Lock() + " with " + words.Plural(t.Workers, "worker")
}

// Fair returns the figures to compare locks by. While it applies faults the
// nemesis parks workers and keeps holders holding, so those are the calm
// figures, unless no wait began and ended in a calm time.
func (t *Trial) Fair() *Figures {
	if t.Calm != nil && t.Calm.Acquisitions > 0 && t.Calm.AcquireNS.Count > 0 {
		return t.Calm
	}
	return &t.Figures
}

// FellBehind reports whether the lock served clearly fewer requests than an open
// loop made. What the nemesis held back is not counted against it.
func (t *Trial) FellBehind() bool {
	due := t.Load.Rate * float64(t.Fair().MeasuredNS) / 1e9
	return float64(t.Fair().Acquisitions) < 0.9*due-float64(t.Workers)
}
