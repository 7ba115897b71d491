package checker

import (
	"fmt"
	"slices"

	"lockbench/history"
	"lockbench/history/track"
)

// conflict is a finding that a hold cannot be squared with some others, its
// rivals. An excuse takes away the rivals that it explains, and succeeds if the
// conflict does not stand without them.
type conflict struct {
	hold   *track.Hold
	rivals []*track.Hold
	// stands says whether there is a conflict with these of the rivals, of which
	// there is at least one. If it is nil, any will do.
	stands func(rivals []*track.Hold) bool
	// span is how far a stamp would have to move to end the conflict with a rival.
	// It is nil if no order of the stamps would help.
	span func(rival *track.Hold) (from, to int64)
	// ofGrants says that it is between the grants, however long the holds last.
	ofGrants bool
	// unfenced says that the harm is one from which no freeze excuses a lock.
	unfenced bool
	tell     func(rivals []*track.Hold) story
	// upheld, if set, is called when no excuse has succeeded.
	upheld func(rivals []*track.Hold)
}

// conflict hands a finding to the excuses.
func (t *tally) conflict(c *conflict) {
	if x := t.excuses; t.hasRoom(len(c.rivals)) {
		x.later(len(c.rivals), func() {
			if c.standsWith(c.rivals) {
				x.decideConflict(t, c, 1)
			}
		})
	}
}

func (c *conflict) standsWith(rivals []*track.Hold) bool {
	return len(rivals) > 0 && (c.stands == nil || c.stands(rivals))
}

// without returns the rivals that an excuse does not explain, and one that it does
// if the conflict then falls.
func (c *conflict) without(explains func(rival *track.Hold) bool) (rest []*track.Hold, decisive *track.Hold) {
	first := slices.IndexFunc(c.rivals, explains)
	if first < 0 {
		return c.rivals, nil
	}
	if rest = slices.DeleteFunc(slices.Clone(c.rivals), explains); !c.standsWith(rest) {
		decisive = c.rivals[first]
	}
	return rest, decisive
}

// decideConflict tries each excuse on what the ones before have left. The conflict
// stands for so many of its kind.
func (x *excuses) decideConflict(t *tally, c *conflict, count int) {
	for _, excuse := range []func(*tally, *conflict, int) bool{x.excuseFreeze, x.excuseClocks, x.excuseStall, x.awaitEnd} {
		if excuse(t, c, count) {
			return
		}
	}
	t.violation(func() story { return c.tell(c.rivals) })
	t.violations += count - 1
	if c.upheld != nil {
		c.upheld(c.rivals)
	}
}

// excuseFreeze counts an overlap that no lease could have prevented.
func (x *excuses) excuseFreeze(_ *tally, c *conflict, _ int) bool {
	if c.unfenced {
		return false
	}
	var stale *track.Hold
	rest, decisive := c.without(func(rival *track.Hold) bool {
		switch {
		case x.lapsed(c, rival, c.hold):
			stale = rival
		case x.lapsed(c, c.hold, rival):
			stale = c.hold
		default:
			return false
		}
		return true
	})
	if c.rivals = rest; decisive != nil {
		x.stale[stale] = true
	}
	return decisive != nil
}

// excuseClocks doubts what the skew, or an end that is missing from a log, could explain.
func (x *excuses) excuseClocks(t *tally, c *conflict, _ int) bool {
	if c.span == nil {
		return false
	}
	rest, rival := c.without(func(rival *track.Hold) bool {
		from, to := c.span(rival)
		return to-from <= x.slack()
	})
	if c.rivals = rest; rival == nil {
		return false
	}
	t.doubt(func() string {
		from, to := c.span(rival)
		cause := fmt.Sprintf("but only by %v, which is within the skew or the clocks' resolution", length(to-from))
		if rival.EndIsMissing() || c.hold.EndIsMissing() && to <= from {
			cause = "unless that hold had ended, for its end is not in the log"
		}
		return fmt.Sprintf("%s (%s and %s), %s",
			c.tell([]*track.Hold{rival}).summary, x.where(rival.Start), x.where(c.hold.Start), cause)
	})
	return true
}

// stallMargin is how inexactly the meter knows the ends of a stall.
const stallMargin = int64(history.ShortestStall)

// excuseStall doubts what a stall of the harness could have faked.
func (x *excuses) excuseStall(t *tally, c *conflict, _ int) bool {
	if c.span == nil {
		return false
	}
	rest, rival := c.without(func(rival *track.Hold) bool { return x.stallThatFakes(c, rival) != nil })
	if c.rivals = rest; rival == nil {
		return false
	}
	t.doubt(func() string {
		stall := x.stallThatFakes(c, rival)
		return fmt.Sprintf("%s, but the harness stalled for %v at %s",
			c.tell([]*track.Hold{rival}).summary, length(stall.End-stall.Start), clock(stall.Start, 3))
	})
	return true
}

// stallThatFakes finds a stall that could have moved a stamp across a conflict.
func (x *excuses) stallThatFakes(c *conflict, rival *track.Hold) *track.Disturbance {
	from, to := c.span(rival)
	needs := (to - from) / 2 // the meter may see one delay as two stalls
	// A late stamp only shortens a hold, unless the lease had run out, and that
	// takes a fault or a long stall.
	if rival.How != track.Lost && c.hold.How != track.Lost && !x.Shaken(from-x.bound(), to) {
		needs = max(needs, x.lapse())
	}
	for stall := range x.During(history.Stall, track.LongAgo, from+stallMargin) {
		// What piled up in a stall is stamped, in any order, soon after it.
		if lasted := stall.End - stall.Start; lasted >= needs && to <= stall.End+lasted+stallMargin {
			return stall
		}
	}
	if c.ofGrants {
		return nil
	}
	bothFrom, bothUntil := max(rival.Start.Time, c.hold.Start.Time), min(x.until(rival), x.until(c.hold))
	for stall := range x.During(history.Stall, track.LongAgo, bothFrom) {
		if x.yetToTell(rival, stall, bothUntil) || x.yetToTell(c.hold, stall, bothUntil) {
			return stall
		}
	}
	return nil
}

// yetToTell says whether a stall could have cost a hold its lease, and further stalls
// or freezes have left its worker no more than that stall's length to say so by some time.
func (x *excuses) yetToTell(h *track.Hold, stall *track.Disturbance, by int64) bool {
	lasted := stall.End - stall.Start
	return x.lease > 0 && lasted >= x.lapse() && h.Asked <= stall.Start+stallMargin && x.ranFor(h, stall.End, by) <= lasted
}

// parked is the first of the conflicts that depend on one open hold.
type parked struct {
	tally    *tally
	conflict *conflict
	count    int
}

// awaitEnd puts off a conflict in a log until a rival that it needs is seen to end.
func (x *excuses) awaitEnd(t *tally, c *conflict, count int) bool {
	if c.stands == nil || !x.source.IsLog() {
		return false
	}
	_, rival := c.without(func(rival *track.Hold) bool { return rival.How == track.Open })
	if rival == nil {
		return false
	}
	if x.undecided[rival] == nil {
		x.undecided[rival] = &parked{tally: t, conflict: c}
	}
	x.undecided[rival].count += count
	return true
}

func (x *excuses) unpark(h *track.Hold) {
	if len(x.undecided) == 0 {
		return
	}
	if p := x.undecided[h]; p != nil {
		delete(x.undecided, h)
		x.decideConflict(p.tally, p.conflict, p.count)
	}
}
