package checker

import (
	"slices"
	"time"
)

// maxExcuseGrants bounds the grants remembered for a frozen waiter. Tokens rise,
// so the one that its own could equal is among the first.
const maxExcuseGrants = 1 << 14

// excuse belongs to an acquire that was under way, on a free key, when its
// worker froze. It may have been granted by then, and be long stale on return.
type excuse struct {
	claim     *claim
	resumedAt int64
	grants    []tenure // the last before the freeze, and those since
}

func (c *Checker) freeze(w *worker) {
	if w.frozen {
		return
	}
	c.findHangs()
	w.frozen = true
	c.faults.frozen++
	for _, cl := range w.claims() {
		if k := cl.key; cl.hold != nil {
			c.suspend(cl)
		} else if cl.asking && c.grantable(k) {
			cl.excuse = &excuse{claim: cl, grants: []tenure{k.previous}}
			k.excuses = append(k.excuses, cl.excuse)
		}
	}
}

// grantable says whether a correct lock could be granting the key now. A frozen
// holder still counts until its lease may have run out.
func (c *Checker) grantable(k *key) bool {
	return k.newest == nil && !slices.ContainsFunc(k.frozen, func(h *hold) bool {
		return !h.overrun && c.now.time-h.frozenAt <= c.lease/2
	})
}

// suspend excuses a hold from now on. What it overlapped before still counts.
func (c *Checker) suspend(cl *claim) {
	before := cl.hold
	if before.frozen {
		return
	}
	cl.hold = &hold{tenure: before.tenure, update: before.update}
	c.setAside(cl.key, cl.hold)
	before.end, before.how = c.now, suspended
	c.leave(cl.key, before)
}

func (c *Checker) setAside(k *key, h *hold) {
	h.frozen, h.frozenAt = true, c.now.time
	k.frozen = append(k.frozen, h)
}

// resume lets a frozen holder make the write that it was about to make.
func (c *Checker) resume(w *worker) {
	if !w.frozen {
		return
	}
	for _, due := range w.dueWrites {
		c.write(due.key, due.hold)
	}
	for _, cl := range w.claims() {
		if cl.hold != nil {
			c.write(cl.key, cl.hold)
		}
		if cl.excuse != nil {
			cl.excuse.resumedAt = c.now.time
		}
	}
	c.thaw(w)
}

func (c *Checker) thaw(w *worker) {
	if w.frozen {
		w.frozen, w.dueWrites = false, nil
		c.faults.frozen--
		c.faults.heal(c.now.time)
	}
}

// excuses says whether a grant can be the one that was made before the freeze.
// One that takes long after resuming was asked of the servers anew.
func (c *Checker) excuses(e *excuse, w *worker) bool {
	return e != nil && !w.frozen && c.now.time-e.resumedAt <= max(c.lease, int64(time.Second))
}

func (c *Checker) grantExcused(k *key, h *hold, e *excuse) {
	c.setAside(k, h)
	older := h.token != 0 && h.token < k.previous.token
	if older || k.holders > 1 {
		c.overrun(h)
	}
	if !older {
		c.checkToken(k, h)
	} else if i := slices.IndexFunc(e.grants, func(t tenure) bool { return t.token == h.token }); i >= 0 {
		c.staleToken(k, &e.grants[i], &h.tenure)
	}
	h.writeDue = true
}

// tellExcuses shows a grant to the frozen waiters that are still waiting.
func (k *key) tellExcuses(grant *tenure) {
	if len(k.excuses) == 0 {
		return
	}
	k.excuses = slices.DeleteFunc(k.excuses, func(e *excuse) bool { return e.claim.excuse != e })
	for _, e := range k.excuses {
		if len(e.grants) < maxExcuseGrants {
			e.grants = append(e.grants, *grant)
		}
	}
}

func (c *Checker) overrun(h *hold) {
	if !h.overrun {
		h.overrun = true
		c.counts.stalledHolders++
	}
}

func (c *Checker) endExcused(cl *claim, h *hold) {
	k, w := cl.key, cl.worker
	k.frozen = slices.DeleteFunc(k.frozen, func(other *hold) bool { return other == h })
	switch {
	case h.how == released, h.writeDue && !w.frozen:
		c.write(k, h)
	case h.how == lost && w.frozen:
		w.dueWrites = append(w.dueWrites, dueWrite{k, h})
	}
}

// dueWrite is the write of a hold that ended while its worker was frozen.
type dueWrite struct {
	key  *key
	hold *hold
}
