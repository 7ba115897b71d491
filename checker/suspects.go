package checker

import (
	"fmt"
	"slices"
	"time"

	"lockbench/history"
)

const (
	// holdBack is how long a suspect waits for a stall that explains it, which is
	// recorded only after the events that it delayed.
	holdBack = int64(600 * time.Millisecond)
	// longestTick is the most that a gap between events counts towards holdBack.
	// A longer one may be a stall itself.
	longestTick = int64(250 * time.Millisecond)
	// Beyond distinctSuspects, those raised within foldInterval are kept as one.
	distinctSuspects = 64
	foldInterval     = int64(10 * time.Millisecond)
	maxWitnesses     = 3
)

// suspicion is a kind of violation.
type suspicion int

const (
	overlap suspicion = iota
	badToken
	lostUpdate
	hang
	starvation
	lostHold
	suspicions
)

// isAboutStamps tells violations that a stall may have faked, which are then in
// doubt, from delays and losses that a stall simply causes.
func (kind suspicion) isAboutStamps() bool { return kind <= lostUpdate }

// suspect is a violation unless a stall explains it.
type suspect struct {
	key      *key
	a, b     tenure // the two parties
	count    int
	failure  *history.Detail // of a starved worker's last attempt
	from, to int64           // where the stall would have to be
	needs    int64           // how long it would have to be
	raisedAt int64
	due      int64 // on the awake clock
}

func (c *Checker) raise(kind suspicion, s *suspect) {
	s.raisedAt, s.due = c.now.time, c.awake+holdBack
	queue := c.suspects[kind]
	if len(queue) < distinctSuspects || s.raisedAt-queue[len(queue)-1].raisedAt > foldInterval {
		c.suspects[kind] = append(queue, *s)
		return
	}
	// The one that is hardest to explain stands for both.
	last := &queue[len(queue)-1]
	s.count, s.raisedAt = s.count+last.count, last.raisedAt
	if s.needs > last.needs {
		*last = *s
	}
	last.count, last.due = s.count, s.due
}

// settle decides the suspects that are due.
func (c *Checker) settle(awake int64) {
	for kind := range suspicions {
		queue, due := c.suspects[kind], 0
		for ; due < len(queue) && queue[due].due <= awake; due++ {
			c.decide(kind, &queue[due])
		}
		c.suspects[kind] = slices.Delete(queue, 0, due)
	}
}

func (c *Checker) decide(kind suspicion, s *suspect) {
	t := [suspicions]*tally{
		overlap: &c.exclusion, badToken: &c.fencing, lostUpdate: &c.fencing, hang: &c.progress, starvation: &c.fairness,
	}[kind]
	if st, explained := c.stalls.explain(kind, s); explained {
		if kind.isAboutStamps() {
			t.doubt(s.count, func() string {
				return fmt.Sprintf("%s, but the harness stalled for %v at %s",
					c.summary(kind, s), length(st.length()), clock(st.start, 3))
			})
		}
		return
	}
	switch kind {
	case lostHold:
		c.counts.calmHoldsLost += s.count
		return
	case lostUpdate:
		c.counts.lostUpdates += s.count
	case overlap:
		if c.page == nil {
			c.page = c.drawOverlap(s)
		}
	}
	t.violations += s.count
	if len(t.witnesses) < maxWitnesses {
		t.witnesses = append(t.witnesses, c.witness(kind, s))
	}
	if t.gates {
		c.failed.Store(true)
	}
}

// tally collects the evidence of one check.
type tally struct {
	gates      bool
	violations int
	witnesses  []Witness
	doubts     int
	firstDoubt string
}

func (t *tally) doubt(count int, why func() string) {
	if t.doubts == 0 {
		t.firstDoubt = why()
	}
	t.doubts += count
}

// result is the check's verdict. skipped says why there was nothing to judge.
func (t *tally) result(skipped string) Result {
	switch {
	case t.violations > 0:
		return Result{Verdict: Fail, Gates: t.gates, Violations: t.violations, Witnesses: t.witnesses}
	case t.doubts > 1:
		return Result{Verdict: Inconclusive, Gates: t.gates, Reason: fmt.Sprintf("%s (and %d more)", t.firstDoubt, t.doubts-1)}
	case t.doubts > 0:
		return Result{Verdict: Inconclusive, Gates: t.gates, Reason: t.firstDoubt}
	case skipped != "":
		return Result{Verdict: Skipped, Gates: t.gates, Reason: skipped}
	}
	return Result{Verdict: Pass, Gates: t.gates}
}
