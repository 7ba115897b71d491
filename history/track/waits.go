package track

import (
	"iter"
	"time"

	"lockbench/history"
)

// Patience is how soon a worker must ask again to have wanted the lock all along.
const Patience = int64(time.Second)

// Wait is one request for a key, through any number of attempts, until it is
// granted or given up.
type Wait struct {
	history.Claim
	Key *Key
	// Due is when the key was first wanted, which in an open loop may be well
	// before First, the first attempt.
	Due, First int64
	// Attempt is the latest one.
	Attempt Stamp
	// Place orders the key's queue. It is kept through refusals, but a timeout
	// or an error gives it up.
	Place Stamp
	// Since began the worker's unbroken run of attempts with no grant, on this key
	// or on others.
	Since Stamp

	// Asking says that an attempt is under way. The one before ended at DeniedAt:
	// it was Refused, or else its outcome is unknown and it may have given an Error.
	Asking, Refused bool
	DeniedAt        int64
	Error           string
	// Freezes are those that caught an attempt under way.
	Freezes []Freeze

	queued       bool
	older, newer *Wait
}

func (t *Tracker) acquire(c *caller, e *history.Event) {
	if e.Type == history.Invoke {
		t.HasInvokes = true
		t.ask(c, e)
		return
	}
	if c.acquires == 0 {
		keepFirst(&t.Unpaired, e)
	}
	c.acquires = max(c.acquires-1, 0)
	switch {
	case c.crashed:
		c.crashed = false
	case e.Type == history.OK:
		t.grant(c, e)
	default:
		t.deny(c, e)
	}
}

func (t *Tracker) claim(c *caller, e *history.Event) history.Claim {
	return history.Claim{Owner: c.worker.number, Reads: t.Rules.HasModes && e.Mode == history.Read}
}

func (t *Tracker) ask(c *caller, e *history.Event) {
	if c.acquires++; c.wait.Asking {
		return
	}
	w, now := &c.wait, t.Now.Time
	if !t.retries(c, e) {
		t.giveUp(c)
		w.Claim, w.Key, w.Due, w.First = t.claim(c, e), c.key, now-e.Waited, now
	}
	if !t.asksSoon(c.worker, e) {
		c.worker.since, w.Error = t.Now, ""
	}
	if !w.queued || now-w.DeniedAt > Patience {
		w.leaveQueue()
		w.joinQueue(t.Now)
	}
	w.Attempt, w.Since, w.Asking, w.Freezes = t.Now, c.worker.since, true, nil
	c.waiting, c.crashed = true, false
	t.hooks.asked.call(w)
	c.key.Asking++
}

// asksSoon reports whether a worker asks again within Patience, not counting a stall
// that kept it from retrying. One that is not recorded yet shows as a trial's silence.
func (t *Tracker) asksSoon(w *worker, e *history.Event) bool {
	gap := t.Now.Time - w.deniedAt
	if gap <= Patience || e.Waited < gap {
		return gap <= Patience
	}
	stalled, _ := t.Stalled(w.deniedAt, t.Now.Time)
	if t.Trial != nil && t.silentFrom >= w.deniedAt {
		stalled = max(stalled, t.silentTo-t.silentFrom)
	}
	return gap-stalled <= Patience
}

// retries reports whether an attempt goes on with the wait before it. In an
// open loop a new request may be overdue too, but it was due at another time.
// Stamps can be late, so that test is kept for waits that had cause to end.
func (t *Tracker) retries(c *caller, e *history.Event) bool {
	if !c.waiting || e.Waited <= 0 {
		return false
	}
	sameDue := t.Now.Time-e.Waited-c.wait.Due < int64(time.Millisecond)
	return t.load.Rate == 0 || sameDue || c.wait.Refused && !t.TimedOut(&c.wait)
}

// TimedOut says whether a wait has by now lasted as long as the trial lets one.
func (t *Tracker) TimedOut(w *Wait) bool {
	return t.load.TimeoutNS > 0 && t.Now.Time-w.First >= t.load.TimeoutNS
}

// deny ends an attempt that was not granted. A log may have only its outcome.
func (t *Tracker) deny(c *caller, e *history.Event) {
	w := &c.wait
	if !w.Asking {
		t.ask(c, &history.Event{Mode: e.Mode})
		c.acquires--
	}
	w.Refused, w.DeniedAt, w.Error = e.Type == history.Fail, t.Now.Time, errorOf(e)
	t.hooks.denied.call(w)
	w.stopAsking()
	c.worker.deniedAt = t.Now.Time
	if !w.Refused {
		w.leaveQueue()
	}
}

func errorOf(e *history.Event) string {
	if e.Detail == nil {
		return ""
	}
	return e.Detail.Error
}

func (t *Tracker) giveUp(c *caller) {
	if c.waiting {
		t.hooks.gaveUp.call(&c.wait)
		c.wait.stopAsking()
		c.waiting = false
	}
}

func (w *Wait) stopAsking() {
	if w.Asking {
		w.Asking = false
		w.Key.Asking--
	}
}

// Queue yields the waits for a key that have a place in line, the oldest first.
func (t *Tracker) Queue(k *Key) iter.Seq[*Wait] {
	return func(yield func(*Wait) bool) {
		for w := k.oldest; w != nil; {
			next := w.newer
			if gone := !w.Asking && t.Now.Time-w.DeniedAt > Patience; gone {
				w.leaveQueue()
			} else if !yield(w) {
				return
			}
			w = next
		}
	}
}

func (w *Wait) joinQueue(at Stamp) {
	k := w.Key
	w.queued, w.Place, w.older, w.newer = true, at, k.newest, nil
	if w.older == nil {
		k.oldest = w
	} else {
		w.older.newer = w
	}
	k.newest = w
}

func (w *Wait) leaveQueue() {
	if !w.queued {
		return
	}
	if w.older == nil {
		w.Key.oldest = w.newer
	} else {
		w.older.newer = w.newer
	}
	if w.newer == nil {
		w.Key.newest = w.older
	} else {
		w.newer.older = w.older
	}
	w.queued, w.older, w.newer = false, nil, nil
}
