package checker

import (
	"time"

	"lockbench/history"
)

// patience is how soon a worker must ask again to have wanted a key all along.
const patience = int64(time.Second)

// want is a worker's wish for a key, which outlasts attempts that fail.
type want struct {
	since     stamp           // the first of the attempts
	refusedAt int64           // when the last one failed
	failure   *history.Detail // and why, if it said

	// A key's wants form a queue in the order of asking. A want keeps its place
	// through refusals, but a timeout or an error gives the place up.
	queued       bool
	older, newer *claim
	place
}

func (c *Checker) ask(cl *claim) {
	if cl.asking {
		return
	}
	if c.now.time-cl.refusedAt > patience {
		cl.leaveQueue()
		cl.since, cl.failure = c.now, nil
	}
	if cl.queued {
		c.confirmOvertakes(cl)
	} else {
		cl.joinQueue(place{asked: c.now, stalled: c.stalls.total})
	}
	cl.asking, cl.crashed, cl.excuse = true, false, nil
	cl.key.waiting++
	c.fair.asked = true
	c.watch(cl.key)
}

// refuse ends an attempt that was not granted.
func (c *Checker) refuse(cl *claim, certainly bool) {
	if !cl.asking {
		cl.crashed = false
		return
	}
	c.findHang(cl.key)
	c.stopAsking(cl)
	cl.refusedAt = c.now.time
	if !certainly {
		cl.leaveQueue()
	}
}

func (c *Checker) stopAsking(cl *claim) {
	if cl.asking {
		c.noteWait(cl)
		cl.key.waiting--
	}
	cl.asking, cl.refusedAt, cl.excuse = false, longAgo, nil
}

func (cl *claim) joinQueue(at place) {
	k := cl.key
	cl.queued, cl.place, cl.older, cl.newer = true, at, k.newestWant, nil
	if cl.older == nil {
		k.oldestWant = cl
	} else {
		cl.older.newer = cl
	}
	k.newestWant = cl
}

func (cl *claim) leaveQueue() {
	if !cl.queued {
		return
	}
	if cl.older == nil {
		cl.key.oldestWant = cl.newer
	} else {
		cl.older.newer = cl.newer
	}
	if cl.newer == nil {
		cl.key.newestWant = cl.older
	} else {
		cl.newer.older = cl.older
	}
	cl.queued, cl.older, cl.newer = false, nil, nil
}
