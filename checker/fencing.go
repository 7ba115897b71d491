package checker

import (
	"fmt"
	"math"
)

// register stands for the resource that a key protects. Each hold reads it at
// its grant and writes it at its release.
type register struct {
	fence    uint64 // lower tokens are refused
	version  int
	writer   tenure // of the last write
	previous tenure // the last grant with a token, which the next must exceed
	excuses  []*excuse
}

// update is a hold's work on the register.
type update struct {
	version int // what it read
	counted bool
}

func (c *Checker) read(k *key, h *hold) {
	k.fence, h.version = max(k.fence, h.token), k.version
	if h.token != 0 {
		c.counts.tokens = true
		k.tellExcuses(&h.tenure)
	}
}

// write loses an update if another hold has written since this one read.
func (c *Checker) write(k *key, h *hold) {
	if h.token != 0 && h.token < k.fence {
		return
	}
	this := h.tenure
	this.end = c.now
	if h.version != k.version && !h.counted {
		h.counted = true
		c.loseUpdate(k, &k.writer, &this)
	}
	k.version++
	h.version, k.writer = k.version, this
}

func (c *Checker) loseUpdate(k *key, victim, writer *tenure) {
	first, second := victim, writer
	if second.start.time < first.start.time {
		first, second = second, first
	}
	switch {
	case c.shapes.linearizable(first, second):
		// They only touch, and the order of two lines with one time means nothing.
	case victim.frozen || writer.frozen:
		c.raise(lostUpdate, &suspect{
			key: k, a: *victim, b: *writer, count: 1, from: second.start.time, to: c.now.time, needs: math.MaxInt64,
		})
	case depth(first, second) > c.skew:
		s := c.overlapSuspect(k, first, second, 1)
		s.a, s.b = *victim, *writer
		c.raise(lostUpdate, s)
	default:
		c.fencing.doubt(1, func() string { return c.whyUnsure(k, first, second) })
	}
}

func (c *Checker) checkToken(k *key, h *hold) {
	if h.token == 0 {
		return
	}
	previous := &k.previous
	switch {
	case h.token > previous.token:
	case h.token < previous.token && h.worker != previous.worker && h.start.time-previous.start.time <= c.skew:
		c.fencing.doubt(1, func() string {
			return fmt.Sprintf("the token of %s falls from %s to %s, but the grants are too close in time to be ordered",
				quote(k.name), c.where(previous.start), c.where(h.start))
		})
		return
	default:
		c.staleToken(k, previous, &h.tenure)
	}
	*previous = h.tenure
}

func (c *Checker) staleToken(k *key, previous, next *tenure) {
	s := suspect{key: k, a: *previous, b: *next, count: 1, from: previous.start.time, to: next.start.time, needs: math.MaxInt64}
	// A late stamp can put grants out of order, but cannot make tokens equal.
	if next.token != previous.token && next.worker != previous.worker {
		s.needs = c.stallToExplain(&s, false)
	}
	c.raise(badToken, &s)
}
