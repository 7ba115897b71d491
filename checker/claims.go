package checker

import (
	"cmp"
	"maps"
	"slices"
)

// stamp is when and where an event was recorded.
type stamp struct {
	time int64
	line int
	file uint16
}

// key is the state of one lock.
type key struct {
	name string

	newest    *hold   // the end of the list of holds that must not overlap
	frozen    []*hold // the holds that are excused
	holders   int     // of both kinds
	grantedAt int64
	freeSince int64
	lastHold  tenure // the one that left it free
	releaser  int    // the last worker to release it, or NoWorker

	oldestWant, newestWant *claim
	waiting                int // acquires under way
	meanWait               int64

	register
	hangs
}

// worker is the state of one client.
type worker struct {
	number    int
	seen      bool
	frozen    bool
	dueWrites []dueWrite
	grants    int             // while measuring
	latest    *claim          // nearly always its only one
	others    map[*key]*claim // those under way when it turned to another key
	releases  map[*key]int    // those of the claims that were otherwise over by then
}

// claim is what one worker has to do with one key.
type claim struct {
	worker *worker
	key    *key
	hold   *hold
	excuse *excuse

	releases int  // how many await their outcome
	asking   bool // an acquire is under way
	crashed  bool // a crash ended the acquire, but its outcome may be on its way
	want
}

func (cl *claim) busy() bool { return cl.asking || cl.hold != nil }

func (c *Checker) worker(number int) *worker {
	for number >= len(c.workers) {
		c.workers = append(c.workers, nil)
	}
	if c.workers[number] == nil {
		c.workers[number] = &worker{number: number}
	}
	return c.workers[number]
}

func (c *Checker) claim(w *worker, name string) *claim {
	latest := w.latest
	if latest != nil && latest.key.name == name {
		return latest
	}
	k := c.keys[name]
	if k == nil {
		k = &key{name: name, grantedAt: longAgo, freeSince: longAgo, releaser: -1, hangs: hangs{reportedAt: longAgo}}
		c.keys[name] = k
	}
	switch {
	case latest == nil:
	case latest.busy():
		if w.others == nil {
			w.others = map[*key]*claim{}
		}
		w.others[latest.key], latest = latest, nil
	default:
		latest.leaveQueue()
		if latest.releases > 0 {
			if w.releases == nil {
				w.releases = map[*key]int{}
			}
			w.releases[latest.key] = latest.releases
		}
	}
	if w.latest = w.others[k]; w.latest != nil {
		delete(w.others, k)
		return w.latest
	}
	if latest == nil {
		latest = new(claim)
	}
	*latest = claim{worker: w, key: k, releases: w.releases[k], want: want{refusedAt: longAgo}}
	delete(w.releases, k)
	w.latest = latest
	return latest
}

// claims returns all of a worker's claims in a repeatable order.
func (w *worker) claims() []*claim {
	if w == nil || w.latest == nil {
		return nil
	}
	all := slices.AppendSeq([]*claim{w.latest}, maps.Values(w.others))
	slices.SortFunc(all, func(a, b *claim) int { return cmp.Compare(a.key.name, b.key.name) })
	return all
}

// isProbe tells the fresh clients that come after the measured part of a trial.
func (c *Checker) isProbe(worker int) bool {
	return c.trial != nil && worker >= c.trial.Workers
}
