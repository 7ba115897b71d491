package checker

import (
	"cmp"
	"slices"
	"sync/atomic"
	"time"

	"lockbench/checker/model"
	"lockbench/history"
	"lockbench/history/track"
)

// Options adjust a judgement. With none, a trial is judged as its header says.
type Options struct {
	// Require and Allow add checks to those that gate, and take them away. Use
	// Gates to validate them.
	Require, Allow []string
	// Lease replaces the header's. With neither, progress is skipped.
	Lease time.Duration
	// Skew is how far the clocks of different workers may disagree.
	Skew time.Duration
	// Model is the kind of lock, as model.Parse takes it. It replaces the header's.
	Model string
	// Dialect says how CheckFiles reads an application's log.
	Dialect history.Dialect
}

// Checker judges one history as it streams by. The verdict depends only on the
// events, not on how they are batched. Only Failed is safe for concurrent use.
type Checker struct {
	scope    *scope
	excuses  *excuses
	required []string
	failed   atomic.Bool

	tallies     map[string]*tally
	conclusions []func(*Report)
	doubts      []func() []string
}

// New returns a checker for the history that begins with this header. It fails
// only if the model is unknown.
func New(header history.Header, options Options) (*Checker, error) {
	trial := *cmp.Or(header.Trial, &history.Trial{})
	m, err := model.Parse(cmp.Or(options.Model, trial.Model))
	if err != nil {
		return nil, err
	}
	s := &scope{
		Tracker: track.New(header, track.Rules{Nests: m.Nests, HasModes: m.HasModes, Permits: m.Permits, Elects: m.Learns != nil}),
		model:   m, lease: cmp.Or(int64(options.Lease), trial.LeaseNS), skew: int64(options.Skew), source: recording{},
	}
	s.shortestLease = trial.Sides.ShortestLease(s.lease)
	c := &Checker{scope: s, excuses: newExcuses(s), required: slices.Concat(options.Require, trial.Required), tallies: map[string]*tally{}}
	gates := gating(header, options)
	for _, check := range checks {
		t := &tally{excuses: c.excuses, gates: slices.Contains(gates, check.name), failed: &c.failed}
		c.tallies[check.name] = t
		for _, watch := range check.rules {
			if conclude := watch(s, t); conclude != nil {
				c.conclusions = append(c.conclusions, conclude)
			}
		}
	}
	for _, watch := range conditions {
		if doubts := watch(s); doubts != nil {
			c.doubts = append(c.doubts, doubts)
		}
	}
	return c, nil
}

// Tracker returns the state machine that Feed drives, for others to watch too.
func (c *Checker) Tracker() *track.Tracker { return c.scope.Tracker }

// Feed takes the next events, in time order. It does not keep the slice.
func (c *Checker) Feed(events []history.Event) { c.scope.Feed(events) }

// Failed reports whether a check that gates has certainly failed, whatever
// events follow. It turns true about half a second after the violation.
func (c *Checker) Failed() bool { return c.failed.Load() }

// Finish judges the history as far as it has been fed. Call it once, last.
func (c *Checker) Finish() Report {
	s := c.scope
	s.Finish(s.source.IsLog())
	s.pending.decideUpTo(track.Never)

	report := Report{Model: s.model.Name, Checks: map[string]Result{}, StalledHolders: len(c.excuses.stale), SetupError: c.excuses.setup.commonError()}
	for _, conclude := range c.conclusions {
		conclude(&report)
	}
	for name, t := range c.tallies {
		report.Checks[name] = t.result()
	}
	var doubts []string
	for _, lacks := range c.doubts {
		doubts = append(doubts, lacks()...)
	}
	report.conclude(doubts, c.required)
	return report
}
