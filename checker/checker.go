package checker

import (
	"math"
	"sync/atomic"
	"time"

	"lockbench/history"
)

const (
	// longAgo is before every event, and far enough from overflow to subtract.
	longAgo = math.MinInt64 / 4
	// sweepInterval is how often, in the history's time, deadlines are looked at.
	sweepInterval = int64(100 * time.Millisecond)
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
	trial   *history.Trial // nil in a history that users wrote
	options Options
	lease   int64
	skew    int64
	source  source
	failed  atomic.Bool

	now        stamp
	fileStarts []int64
	sweptAt    int64
	awake      int64 // the time passed, leaving out gaps with no events
	ending     *history.Event

	workers []*worker
	keys    map[string]*key
	spare   []*hold

	exclusion, fencing, progress, fairness tally

	faults   faults
	stalls   stalls
	suspects [suspicions][]suspect
	draft    suspect // saves allocating one for each violation
	shapes   shapes
	unserved []*key // keys that may be wanted and free
	fair     fairness
	counts   counts
	page     []byte
}

// counts are what a report states, and what a pass must be earned with.
type counts struct {
	grants, handoffs                 int
	calmHolds, calmHoldsLost         int
	settlingHolds, settlingHoldsLost int // begun within a lease of a heal
	stalledHolders, lostUpdates      int
	cleanReleases, failedReleases    int
	tokens                           bool
}

// New returns a checker for the history that begins with this header.
func New(header history.Header, options Options) *Checker {
	c := &Checker{
		trial: header.Trial, options: options, lease: int64(options.Lease), skew: int64(options.Skew),
		source: recording{}, keys: map[string]*key{}, sweptAt: longAgo,
		faults: newFaults(), stalls: stalls{longEndedAt: longAgo},
	}
	if c.trial != nil && c.lease == 0 {
		c.lease = c.trial.LeaseNS
	}
	c.fair = newFairness(c.trial, c.skew)
	for _, check := range gating(header, options) {
		c.tallies()[check].gates = true
	}
	return c
}

func (c *Checker) tallies() map[string]*tally {
	return map[string]*tally{Exclusion: &c.exclusion, Fencing: &c.fencing, Progress: &c.progress, Fairness: &c.fairness}
}

// Failed reports whether a check that gates has certainly failed, whatever
// events follow. It turns true about half a second after the violation ends.
func (c *Checker) Failed() bool { return c.failed.Load() }

// Feed takes the next events, in time order. It does not keep the slice.
func (c *Checker) Feed(events []history.Event) {
	for i := range events {
		if c.ending != nil && c.trial != nil {
			return
		}
		e := &events[i]
		c.now = stamp{e.Time, e.Line, e.File}
		if c.trial == nil {
			c.noteFileStart(e)
		}
		if e.Op == history.Stall {
			c.noteStall(e.Waited)
		}
		if e.Time-c.sweptAt >= sweepInterval {
			c.sweep()
		}
		if e.Op > history.Freeze {
			c.onTrialEvent(e)
		} else if e.Worker >= 0 {
			c.onWorkerEvent(c.worker(e.Worker), e)
		}
	}
}

func (c *Checker) noteFileStart(e *history.Event) {
	for int(e.File) >= len(c.fileStarts) {
		c.fileStarts = append(c.fileStarts, math.MaxInt64)
	}
	c.fileStarts[e.File] = min(c.fileStarts[e.File], e.Time)
}

func (c *Checker) sweep() {
	c.awake += min(c.now.time-c.sweptAt, longestTick)
	c.sweptAt = c.now.time
	c.findHangs()
	c.settle(c.awake)
}

func (c *Checker) onWorkerEvent(w *worker, e *history.Event) {
	switch e.Op {
	case history.Acquire:
		claim := c.claim(w, e.Key)
		switch e.Type {
		case history.Invoke:
			c.ask(claim)
		case history.OK:
			c.grant(claim, e.Token)
		default:
			c.refuse(claim, e.Type == history.Fail)
			claim.failure = e.Detail
		}
	case history.Release:
		// An application may log only the outcome. After an invoke, the worker
		// could be in its next hold by then.
		claim := c.claim(w, e.Key)
		if e.Type == history.Invoke || claim.releases == 0 {
			c.letGo(claim, released)
		}
		if e.Type == history.Invoke {
			claim.releases++
			break
		}
		if claim.releases = max(claim.releases-1, 0); e.Type == history.OK {
			c.counts.cleanReleases++
		} else {
			c.counts.failedReleases++
		}
	case history.Lost:
		c.letGo(c.claim(w, e.Key), lost)
	case history.Crash:
		c.crash(w)
	case history.Freeze:
		if e.Type == history.Invoke {
			c.freeze(w)
		} else {
			c.resume(w)
		}
	}
	w.seen = true
}

func (c *Checker) onTrialEvent(e *history.Event) {
	switch e.Op {
	case history.Fault:
		c.findHangs()
		c.faults.note(e, c.trial)
	case history.Election:
		c.findHangs()
		c.faults.calmSince = e.Time
	case history.Steer:
		c.fair.steering, c.fair.steeredAt = e.Type == history.Invoke, e.Time
	case history.Measure:
		c.measure(e.Type == history.Invoke)
	case history.End:
		ending := *e
		c.ending = &ending
		c.endHolds(historyEnded)
	}
}
