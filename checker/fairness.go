package checker

import (
	"math"
	"slices"
	"time"

	"lockbench/history"
)

const (
	// leastLead is the least by which a waiter must have asked earlier. Requests
	// that are closer may have reached the servers in either order.
	leastLead = int64(25 * time.Millisecond)
	// starvingLead is beyond any delay in reaching a server that is healthy.
	starvingLead = int64(time.Second)
	// toleratedOvertakes is the share of grants that a fair lock shows when a
	// loaded machine now and then holds a request up.
	toleratedOvertakes = 0.1
)

// place is a want's standing in its key's queue.
type place struct {
	asked   stamp
	stalled int64 // the total of all stalls by then
	shown   bool  // a witness tells of it
	starved bool
	// missed counts the grants that passed it between two attempts. They are
	// overtakes only if the worker comes back.
	missed   int
	missedBy tenure
}

type fairness struct {
	leastLead int64
	asked     bool // the history has invokes
	measuring bool
	steering  bool
	steeredAt int64

	judged    int // grants
	overtakes int
	longest   int64
	examples  []Witness
}

func newFairness(trial *history.Trial, skew int64) fairness {
	f := fairness{leastLead: leastLead + skew, measuring: true, steeredAt: longAgo}
	if trial != nil {
		f.leastLead += 2 * trial.Load.LatencyNS
		f.measuring = trial.Load.WarmupNS == 0
	}
	return f
}

func (c *Checker) measure(begin bool) {
	for _, w := range c.workers {
		for _, cl := range w.claims() {
			if cl.asking {
				c.noteWait(cl)
			}
		}
	}
	c.fair.measuring = begin
}

func (c *Checker) measures(w *worker) bool { return c.fair.measuring && !c.isProbe(w.number) }

func (c *Checker) noteWait(cl *claim) {
	if c.measures(cl.worker) {
		c.fair.longest = max(c.fair.longest, c.now.time-cl.since.time)
	}
}

// countGrant compares a grant with the oldest want of its key. A fault can cost
// a waiter its place, so only wants that began well after the last one count.
func (c *Checker) countGrant(winner *claim) {
	if !c.measures(winner.worker) {
		return
	}
	winner.worker.grants++
	k, now := winner.key, c.now.time
	orderly := max(c.fair.steeredAt, c.faults.calmSince+c.bound())
	if !winner.asking || c.fair.steering || c.faults.active() || winner.asked.time < orderly {
		return
	}
	c.fair.judged++
	for cl := k.oldestWant; cl != winner; {
		next := cl.newer
		if !cl.asking && now-cl.refusedAt > patience {
			cl.leaveQueue()
		} else if cl.asked.time >= orderly {
			c.compare(cl, winner)
			break
		}
		cl = next
	}
	k.meanWait += (now - winner.asked.time - k.meanWait) / 64
}

// compare asks whether the winner asked clearly later. On a slow machine, where
// requests are held up for longer, waits are longer too, so clearly grows with them.
func (c *Checker) compare(passed, winner *claim) {
	lead := winner.asked.time - passed.asked.time - (c.stalls.total - passed.stalled)
	if lead <= max(c.fair.leastLead, passed.key.meanWait) {
		return
	}
	passed.missed++
	passed.missedBy = tenure{worker: winner.worker.number, start: winner.asked, end: c.now}
	if passed.asking {
		c.confirmOvertakes(passed)
	}
}

func (c *Checker) confirmOvertakes(passed *claim) {
	if passed.missed == 0 {
		return
	}
	c.fair.overtakes += passed.missed
	passed.missed = 0
	if passed.starved {
		return
	}
	s := suspect{
		key: passed.key, a: tenure{worker: passed.worker.number, start: passed.asked, end: c.now}, b: passed.missedBy,
		count: 1, from: passed.asked.time, to: passed.missedBy.start.time, needs: starvingLead / 2,
	}
	if s.to-s.from-(c.stalls.total-passed.stalled) > starvingLead+c.fair.leastLead+passed.key.meanWait {
		passed.starved = true
		c.raise(starvation, &s)
	} else if !passed.shown && len(c.fair.examples) < maxWitnesses {
		passed.shown = true
		c.fair.examples = append(c.fair.examples, c.witness(starvation, &s))
	}
}

func (c *Checker) fairnessResult() (Result, *FairnessFigures) {
	f, t := &c.fair, &c.fairness
	c.measure(false)
	switch {
	case !f.asked:
		return t.result("the history does not say when workers asked"), nil
	case f.judged == 0:
		return t.result("no grant was measured away from faults"), nil
	}
	figures := &FairnessFigures{
		Overtakes: f.overtakes, OvertakeShare: float64(f.overtakes) / float64(f.judged),
		LongestWaitNS: f.longest, FewestGrants: math.MaxInt,
	}
	if c.trial != nil && c.trial.Workers > 0 {
		c.worker(c.trial.Workers - 1)
	}
	for number, w := range c.workers {
		if w != nil && !c.isProbe(number) {
			figures.FewestGrants, figures.MostGrants = min(figures.FewestGrants, w.grants), max(figures.MostGrants, w.grants)
		} else if c.trial != nil && !c.isProbe(number) {
			figures.FewestGrants = 0
		}
	}
	if t.violations > 0 || figures.OvertakeShare > toleratedOvertakes {
		witnesses := slices.Concat(t.witnesses, f.examples)
		t.violations, t.witnesses = f.overtakes, witnesses[:min(len(witnesses), maxWitnesses)]
	}
	return t.result(""), figures
}
