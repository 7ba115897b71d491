package checker

import (
	"fmt"
	"slices"
	"time"
)

// hangs is what progress remembers of a key.
type hangs struct {
	watched    bool
	reportedAt int64
	// obscured means that it outstayed the bound and has not been granted since.
	// If no violation is certain, neither is a pass.
	obscured bool
}

func (c *Checker) bound() int64 { return int64(ProgressBound(time.Duration(c.lease))) + c.skew }

// longStall restarts the bound. Shorter ones must not, or a loaded machine would
// hide every hang; the bound has room for them.
func (c *Checker) longStall() int64 { return c.bound() / 10 }

func (k *key) unserved() bool { return k.holders == 0 && k.waiting > 0 }

// watch has the sweeps look at a key for as long as it is wanted and free.
func (c *Checker) watch(k *key) {
	if !k.watched && k.unserved() && c.lease > 0 {
		k.watched = true
		c.unserved = append(c.unserved, k)
	}
}

func (c *Checker) findHangs() {
	c.unserved = slices.DeleteFunc(c.unserved, func(k *key) bool {
		c.findHang(k)
		k.watched = k.unserved()
		return !k.watched
	})
}

// findHang must run before any event that would end a hang or restart the bound.
func (c *Checker) findHang(k *key) {
	free, now := max(k.freeSince, c.faults.calmSince), c.now.time
	if now-free <= c.bound() || c.lease == 0 || !k.unserved() || c.faults.active() ||
		k.reportedAt > max(free, c.stalls.longEndedAt) {
		return
	}
	for cl := k.oldestWant; cl != nil; cl = cl.newer {
		from := max(free, cl.since.time)
		if !cl.asking || now-from <= c.bound() {
			continue
		}
		k.obscured = true
		from = max(from, c.stalls.longEndedAt)
		// An application's log may have started during someone's hold.
		if now-from > c.bound() && (c.trial != nil || k.freeSince != longAgo) {
			k.reportedAt = now
			c.raise(hang, &suspect{
				key: k, a: k.lastHold, b: tenure{worker: cl.worker.number, start: cl.since, end: c.now},
				count: 1, failure: cl.failure, from: from, to: from + c.bound(), needs: c.longStall(),
			})
			return
		}
	}
}

func (c *Checker) progressResult() Result {
	if c.lease == 0 {
		return c.progress.result("no lease is known")
	}
	if !c.fair.asked && c.trial == nil {
		return c.progress.result("the history does not say when workers asked")
	}
	var stuck []string
	for name, k := range c.keys {
		if k.obscured {
			stuck = append(stuck, name)
		}
	}
	if len(stuck) > 0 {
		c.progress.doubt(len(stuck), func() string {
			return fmt.Sprintf("%s was wanted for over %v and never granted again, which a stall or an unseen holder may explain",
				quote(slices.Min(stuck)), length(c.bound()))
		})
	}
	if c.faults.active() {
		c.progress.doubt(1, func() string { return "a fault was still in force at the end" })
	}
	return c.progress.result("")
}
