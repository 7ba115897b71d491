package checker

import "fmt"

// overlaps places a hold among those of its key that are open, in the order of
// their grants. If any later hold overlaps it, then so does the first that did
// not end at once, its rival. So one window of two holds settles each hold.
type overlaps struct {
	earlier, later *hold
	rival          *hold   // set when the hold after it ends first
	nearRival      *hold   // one that ended so soon that, by the skew, it may have come first
	awaiting       []*hold // ended holds whose rival it is
	shared         bool    // another hold has pointed to it, so it is not reused

	// intrusions counts the grants made while it was the newest open hold. The
	// last tied of them came at tiedAt, and only touch it if it ends then.
	intrusions, tied int
	tiedAt           int64
}

func (k *key) enter(h *hold) {
	if open := k.newest; open != nil {
		open.later, h.earlier = h, open
		open.shared, h.shared = true, true
		open.intrude(1, h.start.time)
	}
	k.newest = h
}

func (h *hold) intrude(grants int, at int64) {
	if h.tiedAt != at {
		h.tiedAt, h.tied = at, 0
	}
	h.intrusions += grants
	h.tied += grants
}

// leave takes a hold that has ended off its key, and judges the windows that
// are complete with it.
func (c *Checker) leave(k *key, h *hold) {
	earlier, later := h.earlier, h.later
	if later == nil {
		k.newest = earlier
	} else {
		later.earlier = earlier
	}
	if !h.shared {
		c.spare = append(c.spare, h)
		return
	}
	if h.tiedAt == h.end.time && h.tied > 0 {
		h.intrusions -= h.tied
		if earlier != nil {
			earlier.intrude(h.tied, h.tiedAt)
		}
	}
	if earlier != nil {
		earlier.later = later
		switch {
		case earlier.rival != nil:
		case h.knownUntil()-earlier.start.time > c.skew:
			earlier.rival = h
		case earlier.nearRival == nil && h.end.time > earlier.start.time:
			earlier.nearRival = h
		}
	}
	for _, ended := range h.awaiting {
		c.judge(k, ended, h)
	}
	if h.nearRival != nil {
		c.judge(k, h, h.nearRival)
	}
	if h.rival != nil {
		c.judge(k, h, h.rival)
	} else if later != nil {
		later.awaiting = append(later.awaiting, h)
	}
	h.earlier, h.later, h.rival, h.nearRival, h.awaiting = nil, nil, nil, nil, nil
}

// knownUntil is the last time at which the worker is known to have held.
func (t *tenure) knownUntil() int64 {
	if t.how == unlogged {
		return t.start.time
	}
	return t.end.time
}

// depth is how far a stamp would have to move for two holds not to overlap.
func depth(a, b *tenure) int64 {
	return min(a.knownUntil()-b.start.time, b.knownUntil()-a.start.time)
}

func (c *Checker) judge(k *key, first, second *hold) {
	a, b, count := &first.tenure, &second.tenure, max(1, first.intrusions)
	switch {
	case c.shapes.linearizable(a, b):
	case depth(a, b) > c.skew:
		c.raise(overlap, c.overlapSuspect(k, a, b, count))
	default:
		c.exclusion.doubt(count, func() string { return c.whyUnsure(k, a, b) })
	}
}

// overlapSuspect says what stall could have made two holds seem to overlap.
func (c *Checker) overlapSuspect(k *key, a, b *tenure, count int) *suspect {
	c.draft = suspect{key: k, a: *a, b: *b, count: count}
	// Either the first ended sooner than stamped, or the second was all earlier.
	if count == 1 && b.knownUntil()-a.start.time < a.knownUntil()-b.start.time {
		a, b = b, a
	}
	s := &c.draft
	s.from, s.to = b.start.time, a.knownUntil()
	s.needs = c.stallToExplain(s, a.how == lost)
	return s
}

func (c *Checker) whyUnsure(k *key, a, b *tenure) string {
	cause := fmt.Sprintf("by %v, which is within the skew", length(depth(a, b)))
	if a.how == unlogged || b.how == unlogged && depth(a, b) <= 0 {
		cause = "but the end of a hold is not in the log"
	}
	return fmt.Sprintf("%s (%s) and %s (%s) may overlap on %s, %s",
		c.who(a.worker), c.where(a.start), c.who(b.worker), c.where(b.start), quote(k.name), cause)
}
