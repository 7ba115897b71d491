package checker

import "fmt"

// ending says how a hold ended.
type ending uint8

const (
	stillOpen ending = iota
	released
	lost
	crashed
	suspended    // by a freeze, from which on it is excused
	historyEnded // it lasted at least to the end of the history
	unlogged     // its end is missing from an application's log
)

// tenure is the facts of a hold, which outlive it in witnesses.
type tenure struct {
	worker     int
	token      uint64
	start, end stamp
	how        ending
	frozen     bool
}

// hold is a time in which a worker believes that it alone has a key.
type hold struct {
	tenure
	overlaps
	update
	frozenAt int64
	writeDue bool // it is excused, and was granted after its worker resumed
	overrun  bool // it is excused, and has overlapped another
}

func (c *Checker) grant(cl *claim, token uint64) {
	if cl.crashed {
		cl.crashed = false
		return
	}
	k, w, excuse := cl.key, cl.worker, cl.excuse
	c.findHang(k)
	c.countGrant(cl)
	c.stopAsking(cl)
	cl.leaveQueue()
	c.regrant(cl)
	if k.releaser >= 0 && k.releaser != w.number && !c.isProbe(w.number) {
		c.counts.handoffs++
	}
	c.counts.grants++
	k.holders++
	k.grantedAt, k.obscured = c.now.time, false

	h := c.newHold()
	h.tenure = tenure{worker: w.number, token: token, start: c.now}
	cl.hold = h
	for _, frozen := range k.frozen {
		c.overrun(frozen)
	}
	if c.excuses(excuse, w) {
		c.grantExcused(k, h, excuse)
	} else {
		c.checkToken(k, h)
		k.enter(h)
	}
	c.read(k, h)
	if w.frozen {
		// The grant was on its way when the worker stopped.
		c.suspend(cl)
	}
}

// regrant ends the hold of a worker that is granted the same key again.
func (c *Checker) regrant(cl *claim) {
	if cl.hold == nil {
		return
	}
	if cl.key.holders == 1 {
		c.exclusion.doubt(1, func() string {
			return fmt.Sprintf("%s is granted %s at %s, and the end of its earlier hold is not in the log",
				c.who(cl.worker.number), quote(cl.key.name), c.where(c.now))
		})
	}
	cl.hold.intrusions++
	c.endHold(cl, unlogged)
}

func (c *Checker) newHold() *hold {
	if len(c.spare) == 0 {
		return new(hold)
	}
	h := c.spare[len(c.spare)-1]
	c.spare = c.spare[:len(c.spare)-1]
	*h = hold{}
	return h
}

// letGo handles a release or a loss notice, which may find no hold to end.
func (c *Checker) letGo(cl *claim, how ending) {
	k := cl.key
	switch {
	case cl.hold != nil:
		c.endHold(cl, how)
	case c.trial == nil && !cl.worker.seen:
		// The log starts in mid-hold.
		if k.grantedAt >= c.fileStarts[c.now.file] && k.grantedAt < c.now.time {
			c.exclusion.doubt(1, func() string {
				return fmt.Sprintf("%s gives up %s at %s, after a grant to another, and its own grant is not in the log",
					c.who(cl.worker.number), quote(k.name), c.where(c.now))
			})
		}
		k.freeSince, k.obscured = c.now.time, false
	}
}

func (c *Checker) endHold(cl *claim, how ending) {
	k, h := cl.key, cl.hold
	cl.hold, h.end, h.how = nil, c.now, how
	if k.holders--; k.holders == 0 {
		k.freeSince, k.lastHold = c.now.time, h.tenure
		c.watch(k)
	}
	if h.frozen {
		c.endExcused(cl, h)
	} else {
		if how == released {
			c.write(k, h)
			k.releaser = h.worker
		}
		c.countLoss(h)
		c.leave(k, h)
	}
}

// countLoss keeps the share of holds that were lost for no reason that we gave.
func (c *Checker) countLoss(h *hold) {
	if c.faults.active() || h.start.time < c.faults.healedAt {
		return
	}
	if h.start.time < c.faults.healedAt+c.lease {
		if c.counts.settlingHolds++; h.how == lost {
			c.counts.settlingHoldsLost++
		}
		return
	}
	c.counts.calmHolds++
	if h.how == lost {
		c.raise(lostHold, &suspect{count: 1, from: h.start.time - c.lease, to: h.end.time, needs: c.lapse()})
	}
}

func (c *Checker) crash(w *worker) {
	c.findHangs()
	for _, cl := range w.claims() {
		cl.crashed = cl.crashed || cl.asking
		c.stopAsking(cl)
		cl.leaveQueue()
		if cl.hold != nil {
			c.endHold(cl, crashed)
		}
	}
	c.thaw(w)
	c.faults.calmSince = c.now.time
}

// endHolds ends what is open when the history does.
func (c *Checker) endHolds(how ending) {
	c.findHangs()
	for _, w := range c.workers {
		for _, cl := range w.claims() {
			if cl.hold != nil {
				c.endHold(cl, how)
			}
		}
	}
}
