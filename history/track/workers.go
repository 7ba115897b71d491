package track

import (
	"cmp"
	"iter"
	"maps"
	"slices"
)

// worker is one client.
type worker struct {
	number int
	seen   bool
	freeze *Disturbance // in force

	// since began its unbroken run of attempts, the last of which failed at deniedAt.
	since    Stamp
	deniedAt int64
	// release is its latest, if releasing.
	release   Release
	releasing bool

	latest *caller          // nearly always its only one
	others map[*Key]*caller // those that were busy when it turned to another key
	debts  map[*Key]debt    // all that is left of the rest
}

// caller is one worker's dealings with one key.
type caller struct {
	worker *worker
	key    *Key
	holds  []*Hold // the latest last

	wait     Wait
	waiting  bool
	acquires int  // how many await their outcome
	crashed  bool // a crash ended the acquire, but its outcome may be on its way
	debt
}

// debt is the events that may still follow a hold that has ended.
type debt struct {
	releases int // how many await their outcome
	unheld   int // holds that ended with no release, as by a loss notice
}

func (c *caller) busy() bool { return c.acquires > 0 || len(c.holds) > 0 }

func (t *Tracker) worker(number int) *worker {
	for number >= len(t.workers) {
		t.workers = append(t.workers, nil)
	}
	if t.workers[number] == nil {
		t.workers[number] = &worker{number: number, deniedAt: LongAgo}
	}
	return t.workers[number]
}

// Workers yields the numbers of the workers that have had an event.
func (t *Tracker) Workers() iter.Seq[int] {
	return func(yield func(int) bool) {
		for number, w := range t.workers {
			if w != nil && !yield(number) {
				return
			}
		}
	}
}

func (t *Tracker) key(name string) *Key {
	k := t.keys[name]
	if k == nil {
		k = &Key{Name: name, Index: len(t.keys)}
		t.keys[name] = k
	}
	return k
}

func (t *Tracker) caller(w *worker, name string) *caller {
	if w.latest != nil && w.latest.key.Name == name {
		return w.latest
	}
	k, spare := t.key(name), t.turnAway(w)
	if w.latest = w.others[k]; w.latest != nil {
		delete(w.others, k)
		return w.latest
	}
	if spare == nil {
		spare = new(caller)
	}
	*spare = caller{worker: w, key: k, holds: spare.holds, debt: w.debts[k]}
	delete(w.debts, k)
	w.latest = spare
	return spare
}

// turnAway puts a worker's latest caller aside, and returns it if it may be reused.
func (t *Tracker) turnAway(w *worker) *caller {
	c := w.latest
	if c == nil {
		return nil
	}
	if !c.wait.Asking {
		t.giveUp(c)
		c.wait.leaveQueue()
	}
	if c.busy() {
		if w.others == nil {
			w.others = map[*Key]*caller{}
		}
		w.others[c.key] = c
		return nil
	}
	if c.debt != (debt{}) {
		if w.debts == nil {
			w.debts = map[*Key]debt{}
		}
		w.debts[c.key] = c.debt
	}
	return c
}

// callers returns all of a worker's callers in a repeatable order.
func (w *worker) callers() []*caller {
	if w == nil || w.latest == nil {
		return nil
	}
	all := slices.AppendSeq([]*caller{w.latest}, maps.Values(w.others))
	slices.SortFunc(all, func(a, b *caller) int { return cmp.Compare(a.key.Index, b.key.Index) })
	return all
}

// abandonCalls ends a worker's waits and its release, at its crash or at the end.
func (t *Tracker) abandonCalls(w *worker) {
	if w == nil {
		return
	}
	for _, c := range w.callers() {
		c.crashed = c.crashed || c.wait.Asking
		t.giveUp(c)
		c.wait.leaveQueue()
	}
	w.deniedAt = LongAgo
	if w.releasing {
		w.releasing = false
		t.hooks.released.call(w.release)
	}
}
