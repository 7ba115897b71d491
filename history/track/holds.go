package track

import (
	"iter"
	"slices"

	"lockbench/history"
)

// Hold is a time in which a worker believes that it has a key: from its grant to
// the start of its release, a loss notice or a crash.
type Hold struct {
	history.Claim
	Key   *Key
	Token uint64
	// Asked is when the attempt began that was granted.
	Asked int64
	// End.Time is Never while the hold is open.
	Start, End Stamp
	How        Ending
	// Freezes are those that caught the hold, or the attempt.
	Freezes []Freeze

	index int // in the key's holds
}

// Ending says how a hold ended.
type Ending uint8

// The endings.
const (
	Open Ending = iota
	Released
	Lost
	Crashed
	// HistoryEnded means that it lasted at least to the end of the history.
	HistoryEnded
	// Unlogged means that its end is missing from an application's log.
	Unlogged
	// Regranted means that its end is missing, and the worker was granted the key again.
	Regranted
)

// EndIsMissing says that the hold is only known to have begun.
func (h *Hold) EndIsMissing() bool { return h.How == Unlogged || h.How == Regranted }

// Grant is a new hold and the wait that it ends, which is nil if a log has no invokes.
type Grant struct {
	*Hold
	Wait *Wait
}

// Stray is a release or a loss notice that ends no hold, and follows none that was lost.
type Stray struct {
	history.Claim
	Key *Key
	// First says that it is the worker's first event.
	First bool
}

// Release is one call to give a key up.
type Release struct {
	Worker int
	// Start is Never if a log has only the outcome.
	Start int64
	// Outcome is 0 if it never returned.
	Outcome history.Type
	Error   string
}

func (t *Tracker) grant(c *caller, e *history.Event) {
	if len(c.holds) > 0 && !t.Rules.Nests {
		t.endHold(c, 0, Regranted)
	}
	k, w := c.key, c.worker
	h := &Hold{Claim: t.claim(c, e), Key: k, Token: e.Token, Asked: t.Now.Time, Start: t.Now, End: Stamp{Time: Never}, index: len(k.Holds)}
	grant := Grant{Hold: h}
	if c.wait.Asking {
		grant.Wait, h.Asked, h.Freezes = &c.wait, c.wait.Attempt.Time, c.wait.Freezes
		h.Reads = h.Reads || e.Mode == 0 && c.wait.Reads
	} else {
		t.giveUp(c)
	}
	if w.freeze != nil { // the grant was on its way when the worker stopped
		h.Freezes = append(h.Freezes, Freeze{Disturbance: w.freeze})
	}
	t.hooks.granted.call(grant)
	c.wait.stopAsking()
	c.wait.leaveQueue()
	c.waiting, c.unheld, w.deniedAt = false, 0, LongAgo
	c.holds, k.Holds, k.Claims = append(c.holds, h), append(k.Holds, h), append(k.Claims, h.Claim)
}

// release ends a hold at its invoke or, if an application logs only the outcome,
// at that. After an invoke, the worker could be in its next hold by the outcome.
func (t *Tracker) release(c *caller, e *history.Event) {
	w := c.worker
	if e.Type == history.Invoke {
		t.letGo(c, e)
		c.releases++
		w.release, w.releasing = Release{Worker: w.number, Start: t.Now.Time}, true
		return
	}
	if c.releases == 0 {
		keepFirst(&t.Unpaired, e)
		if e.Type != history.Fail || len(c.holds) > 0 {
			t.letGo(c, e)
		}
	}
	c.releases = max(c.releases-1, 0)
	done := Release{Worker: w.number, Start: Never, Outcome: e.Type, Error: errorOf(e)}
	if w.releasing {
		done.Start, w.releasing = w.release.Start, false
	}
	t.hooks.released.call(done)
}

// letGo ends the latest hold, of the mode that the release names if it names one.
func (t *Tracker) letGo(c *caller, e *history.Event) {
	claim, anyMode := t.claim(c, e), !t.Rules.HasModes || e.Mode == 0
	for i := len(c.holds) - 1; i >= 0; i-- {
		if anyMode || c.holds[i].Claim == claim {
			t.endHold(c, i, Released)
			return
		}
	}
	switch {
	case c.unheld > 0:
		c.unheld--
	case !c.waiting: // a release after an attempt that failed is only tidying up
		t.hooks.strayed.call(Stray{claim, c.key, !c.worker.seen})
	}
}

func (t *Tracker) lose(c *caller) {
	if len(c.holds) == 0 && c.unheld == 0 && c.releases == 0 && !c.waiting {
		t.hooks.strayed.call(Stray{history.Claim{Owner: c.worker.number}, c.key, !c.worker.seen})
		c.unheld++
	}
	t.endAll(c, Lost)
}

func (t *Tracker) endAll(c *caller, how Ending) {
	for len(c.holds) > 0 {
		t.endHold(c, len(c.holds)-1, how)
		c.unheld++
	}
}

func (t *Tracker) endHolds(how Ending) {
	for _, w := range t.workers {
		for _, c := range w.callers() {
			t.endAll(c, how)
		}
	}
}

func (t *Tracker) endHold(c *caller, at int, how Ending) {
	k, h := c.key, c.holds[at]
	h.End, h.How = t.Now, how
	t.hooks.ended.call(h)
	c.holds = slices.Delete(c.holds, at, at+1)
	last := len(k.Holds) - 1
	moved := k.Holds[last]
	moved.index, k.Holds[h.index], k.Claims[h.index] = h.index, moved, moved.Claim
	k.Holds, k.Claims = k.Holds[:last], k.Claims[:last]
}

// HoldsOf yields a worker's open holds.
func (t *Tracker) HoldsOf(worker int) iter.Seq[*Hold] {
	return func(yield func(*Hold) bool) {
		for _, c := range t.worker(worker).callers() {
			for _, h := range c.holds {
				if !yield(h) {
					return
				}
			}
		}
	}
}
