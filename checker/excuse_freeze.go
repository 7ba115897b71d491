package checker

import (
	"cmp"
	"slices"
	"time"

	"lockbench/history"
	"lockbench/history/track"
)

// lapsed says whether a freeze explains why a hold overlaps a successor. No lease
// can stop that, so it is no fault of the lock's, as long as the lease and the
// tokens allow the successor and the overlap ends within a lease of the thaw.
func (x *excuses) lapsed(c *conflict, frozen, successor *track.Hold) bool {
	if len(frozen.Freezes) == 0 || frozen.Owner == successor.Owner {
		return false
	}
	compares := frozen.Token != 0 && successor.Token != 0 && x.sameLibrary(frozen, successor)
	if compares && !x.model.Token(nil, successor.Claim).Allows(frozen.Token, successor.Token) {
		return false
	}
	lastsUntil := max(frozen.Start.Time, successor.Start.Time)
	if !c.ofGrants {
		lastsUntil = max(lastsUntil, min(x.until(frozen), x.until(successor)))
	}
	return slices.ContainsFunc(frozen.Freezes, func(f track.Freeze) bool {
		return x.mayHaveHeld(frozen, f) && x.mayHaveExpired(frozen, f.Disturbance, successor.Start.Time) &&
			x.ranFor(frozen, f.End, lastsUntil) <= cmp.Or(x.lease, int64(time.Second))
	})
}

// ranFor is how much of a stretch of time a holder had in which to report a loss:
// all but its further freezes and the harness's stalls.
func (x *excuses) ranFor(h *track.Hold, from, to int64) (ran int64) {
	add := func(end int64) {
		if end > from {
			stalled, _ := x.Stalled(from, end)
			ran += end - from - stalled
		}
	}
	for _, f := range h.Freezes {
		add(min(f.Start, to))
		from = max(from, f.End)
	}
	add(to)
	return ran
}

// mayHaveHeld says whether a worker could have had its grant when it froze. A
// waiter that froze while another held could not, and its lock could have looked
// at the clock on waking.
func (x *excuses) mayHaveHeld(h *track.Hold, f track.Freeze) bool {
	if !f.Waiting {
		return true
	}
	inTheWay := slices.DeleteFunc(slices.Clone(f.Others), func(other *track.Hold) bool {
		return slices.ContainsFunc(other.Freezes, func(earlier track.Freeze) bool {
			return x.mayHaveExpired(other, earlier.Disturbance, f.Start)
		})
	})
	return x.admits(inTheWay, h.Claim)
}

// mayHaveExpired says whether a freeze could have cost a hold its lease by some time.
func (x *excuses) mayHaveExpired(h *track.Hold, freeze *track.Disturbance, by int64) bool {
	by += x.slack()
	if by < freeze.Start {
		return false
	}
	age, frozenFor, lease := by-h.Asked, min(by, freeze.End)-freeze.Start, x.leaseOf(h.Owner)
	// A lease that is kept alive apart from the lock may be half spent at the grant.
	if frozenFor >= lease/4 && age >= lease/2 {
		return true
	}
	// A shorter freeze can only keep the holder from hearing of an end that was
	// coming anyway: that of a lease never yet renewed, or one that a fault caused.
	if by > freeze.End+frozenFor {
		return false
	}
	firstLeaseIsOver := age >= lease*9/10 && freeze.Start-h.Start.Time <= lease
	return firstLeaseIsOver || x.otherwiseFaulted(h.Owner, freeze.Start-lease, by, h.Asked)
}

// otherwiseFaulted says whether anything but a freeze hit a worker or its servers
// in a stretch of time, and after it had asked.
func (x *excuses) otherwiseFaulted(worker int, from, to, asked int64) bool {
	from = max(from, asked)
	for fault := range x.During(history.Fault, from, to) {
		victim, hitsOne := fault.Fault.Victim()
		if spared := hitsOne && x.Trial.ClientOf(victim) != x.Trial.ClientOf(worker); !spared && !fault.Fault.IsFreeze() {
			return true
		}
	}
	for range x.During(history.Election, from, to) {
		return true
	}
	return false
}
