package track

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	"lockbench/history"
)

// remembered is how many disturbances of each kind are kept once they have ended.
// On a machine that only ever stalls, they reach back half a minute.
const remembered = 1024

// Disturbance is something that happens to the lock, or to the harness, from outside.
type Disturbance struct {
	// Op is Fault, Freeze, Steer, Stall, Election or Crash. The last two have no length.
	Op history.Op
	// End is Never while it is in force.
	Start, End int64
	// Worker is the one that was frozen or crashed, or else NoWorker.
	Worker int
	// Fault describes a Fault, and is final once that has ended.
	Fault history.FaultDetail
	// Confirmed says that a fault's effect was seen, or that a frozen worker
	// lived to run again. Error may say why not.
	Confirmed bool
	Error     string
	// Places says where a worker stood in line for each key when it crashed: the
	// time of its Place, or LongAgo if it held the key or was releasing it.
	Places map[*Key]int64
}

// Freeze is one that caught a hold, or an attempt.
type Freeze struct {
	*Disturbance
	// Waiting says that it caught the attempt, when the key's holds were Others.
	Waiting bool
	Others  []*Hold
}

type disturbances struct {
	// HealedAt is when a fault or a freeze last ended, and SteeredAt the same for
	// steering. ShakenAt is the last heal, election or crash.
	HealedAt, SteeredAt, ShakenAt int64

	faults  map[int]*Disturbance // in force, by their IDs
	freezes map[int]*Disturbance // in force, by their workers
	steers  []*Disturbance       // in force
	ended   [history.End][]*Disturbance
}

func newDisturbances() disturbances {
	return disturbances{
		HealedAt: LongAgo, SteeredAt: LongAgo, ShakenAt: LongAgo,
		faults: map[int]*Disturbance{}, freezes: map[int]*Disturbance{},
	}
}

// Faulted says whether a fault or a freeze is in force.
func (t *Tracker) Faulted() bool { return len(t.faults)+len(t.freezes) > 0 }

// Frozen says whether any worker is frozen.
func (t *Tracker) Frozen() bool { return len(t.freezes) > 0 }

// Steering says whether the nemesis is holding back arrivals or releases.
func (t *Tracker) Steering() bool { return len(t.steers) > 0 }

// CalmSince says whether there has been no fault, freeze or steering since then.
func (t *Tracker) CalmSince(start int64) bool {
	return !t.Faulted() && !t.Steering() && max(t.HealedAt, t.SteeredAt) <= start
}

// During yields the disturbances of one kind that touch a stretch of time: those
// in force, and then those that have ended, the latest first.
func (t *Tracker) During(op history.Op, from, to int64) iter.Seq[*Disturbance] {
	return func(yield func(*Disturbance) bool) {
		for _, d := range slices.Backward(t.inForce(op)) {
			if d.Start <= to && !yield(d) {
				return
			}
		}
		for _, d := range slices.Backward(t.ended[op]) {
			if d.End < from || d.Start <= to && !yield(d) {
				return
			}
		}
	}
}

func (t *Tracker) inForce(op history.Op) []*Disturbance {
	var open map[int]*Disturbance
	switch op {
	case history.Steer:
		return t.steers
	case history.Fault:
		open = t.faults
	case history.Freeze:
		open = t.freezes
	}
	if len(open) == 0 {
		return nil
	}
	return slices.SortedFunc(maps.Values(open), func(a, b *Disturbance) int {
		return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(a.Fault.ID, b.Fault.ID), cmp.Compare(a.Worker, b.Worker))
	})
}

// Shaken says whether a fault, a freeze, an election or a crash touches a stretch of time.
func (t *Tracker) Shaken(from, to int64) bool {
	for _, op := range []history.Op{history.Fault, history.Freeze, history.Election, history.Crash} {
		for range t.During(op, from, to) {
			return true
		}
	}
	return false
}

// Stalled returns how much of a stretch of time the harness did not run in, and
// the most that one stall took of it. Stalls are recorded only as they end.
func (t *Tracker) Stalled(from, to int64) (total, longest int64) {
	// The harness and each driver report on their own, so stalls may overlap.
	uncounted := to
	for stall := range t.During(history.Stall, from, to) {
		start := max(stall.Start, from)
		longest = max(longest, min(stall.End, to)-start)
		total += max(0, min(stall.End, uncounted)-start)
		uncounted = min(uncounted, start)
	}
	return total, longest
}

func (t *Tracker) begin(d *Disturbance) *Disturbance {
	d.Start, d.End = t.Now.Time, Never
	t.hooks.disturbed.call(d)
	return d
}

func (t *Tracker) end(d *Disturbance) {
	d.End = t.Now.Time
	t.hooks.calmed.call(d)
	t.remember(d)
}

func (t *Tracker) instant(d *Disturbance) {
	d.Start, d.End = t.Now.Time, t.Now.Time
	t.hooks.disturbed.call(d)
	t.remember(d)
}

func (t *Tracker) stall(length int64) {
	d := &Disturbance{Op: history.Stall, Start: t.Now.Time - length, End: t.Now.Time, Worker: history.NoWorker}
	t.hooks.disturbed.call(d)
	t.remember(d)
}

func (t *Tracker) remember(d *Disturbance) {
	ended := t.ended[d.Op]
	t.ended[d.Op] = append(ended[max(0, len(ended)-remembered):], d)
	switch d.Op {
	case history.Fault, history.Freeze:
		t.HealedAt, t.ShakenAt = d.End, d.End
	case history.Election, history.Crash:
		t.ShakenAt = d.End
	case history.Steer:
		t.SteeredAt = d.End
	}
}

func (t *Tracker) fault(e *history.Event) {
	var detail history.FaultDetail
	if e.Detail != nil && e.Detail.Fault != nil {
		detail = *e.Detail.Fault
	}
	switch d, begun := t.faults[detail.ID], e.Type == history.Invoke; {
	case begun && d == nil:
		t.faults[detail.ID] = t.begin(&Disturbance{Op: history.Fault, Worker: history.NoWorker, Fault: detail})
	case !begun && d != nil:
		if detail.Kind != "" { // what a fault hit may be known only once it has happened
			d.Fault = detail
		}
		d.Confirmed, d.Error = e.Type == history.OK, errorOf(e)
		t.end(d)
		delete(t.faults, detail.ID)
	}
}

func (t *Tracker) steer(begins bool) {
	if begins {
		t.steers = append(t.steers, t.begin(&Disturbance{Op: history.Steer, Worker: history.NoWorker}))
	} else if last := len(t.steers) - 1; last >= 0 {
		t.end(t.steers[last])
		t.steers = t.steers[:last]
	}
}

func (t *Tracker) freeze(w *worker) {
	if w.freeze != nil {
		return
	}
	w.freeze = t.begin(&Disturbance{Op: history.Freeze, Worker: w.number})
	t.freezes[w.number] = w.freeze
	for _, c := range w.callers() {
		for _, h := range c.holds {
			h.Freezes = append(h.Freezes, Freeze{Disturbance: w.freeze})
		}
		if c.wait.Asking {
			c.wait.Freezes = append(c.wait.Freezes, Freeze{w.freeze, true, slices.Clone(c.key.Holds)})
		}
	}
}

func (t *Tracker) thaw(w *worker, resumes bool) {
	if w.freeze == nil {
		return
	}
	w.freeze.Confirmed = resumes
	t.end(w.freeze)
	delete(t.freezes, w.number)
	w.freeze = nil
}

func (t *Tracker) crash(w *worker) {
	crash := &Disturbance{Op: history.Crash, Worker: w.number, Places: map[*Key]int64{}}
	for _, c := range w.callers() {
		if len(c.holds) > 0 || c.releases > 0 { // a release under way may never have arrived
			crash.Places[c.key] = LongAgo
		} else if c.wait.Asking || c.waiting && !c.wait.Refused { // a refusal leaves nothing on the servers
			crash.Places[c.key] = c.wait.Place.Time
		}
	}
	t.instant(crash)
	t.abandonCalls(w)
	for _, c := range w.callers() {
		t.endAll(c, Crashed)
	}
	t.thaw(w, false)
}
