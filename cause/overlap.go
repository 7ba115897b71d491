package cause

import (
	"slices"
	"strings"

	"lockbench/checker"
)

// wholeLease is the least share of a lease that can pass for all of it: the servers'
// lease starts a little before the client hears of it.
const wholeLease = 0.9

// overlap is a grant, later, that came while an earlier hold lasted.
type overlap struct {
	*play
	earlier, later *hold
	// before is the earlier hold up to that grant. Whatever ended it happened then.
	before span
}

func (p *play) explainOverlap(w checker.Witness) Cause {
	earlier, later := p.pair(w)
	if earlier == nil {
		return unexplained
	}
	return p.explainHolds(earlier, later)
}

func (p *play) explainHolds(earlier, later *hold) Cause {
	o := overlap{p, earlier, later, span{earlier.Start.Time, later.Start.Time}}
	holderHit := p.hit(earlier.Owner, hampers, o.before)
	lapsed := p.silence(earlier.Owner, o.before) >= p.leases(wholeLease)
	switch {
	case p.hit(anyWorker, wraps, upTo(o.before.to)):
		return sequenceWraps
	case o.serversForgot():
		return lockForgotten
	case lapsed && p.hit(earlier.Owner, freezes, o.before) && tokenFell(earlier, later):
		return flatTokens // or the freeze would have excused it
	case lapsed && holderHit:
		return o.notTold()
	case lapsed:
		return leaseOutlasted
	case o.satOutOutage(earlier) && o.satOutOutage(later):
		return staleGrant
	case o.endedByAnother():
		return lateRelease
	case o.endedByItself():
		return ownRelease
	case p.outOfTouch(later.Owner, later.wait, 0.5) && !p.outOfTouch(earlier.Owner, o.before, 0.5), o.grantedLate():
		return staleGrant
	case p.outOfTouch(earlier.Owner, o.before, 0.5):
		return o.notTold()
	case p.clockStepped(o.before.to):
		return expiryByClock
	case o.waiterLeft():
		return waiterLeft
	case holderHit:
		return o.notTold()
	case o.before.length() >= p.leases(wholeLease):
		return leaseOutlasted
	}
	return grantedTwice
}

func (o overlap) notTold() Cause {
	switch {
	case o.hit(o.earlier.Owner, stepsClock, o.before):
		return toldByWallClock
	case o.earlier.told():
		return toldLate
	}
	return neverTold
}

// serversForgot says that the servers failed, and then granted the key although the
// holder's lease had time left, or with a token that they had given before.
func (o overlap) serversForgot() bool {
	faults := o.faultsOn(anyWorker, erases, span{o.earlier.wait.from, o.before.to})
	if len(faults) == 0 || o.satOutOutage(o.earlier) {
		return false
	}
	if tokenFell(o.earlier, o.later) && !o.hit(o.later.Owner, onLink|freezes, o.later.wait) {
		return true
	}
	if o.hit(anyWorker, onLink|freezes|kills|cancels, o.before) {
		return false
	}
	return o.before.to-faults[0].from < o.leases(0.5) || o.silence(o.earlier.Owner, o.before) < o.leases(0.5)
}

// satOutOutage says that a hold was granted only after the servers had been away for
// long enough to end a session.
func (o overlap) satOutOutage(h *hold) bool {
	return o.hit(h.Owner, onServers, h.wait) && o.silence(h.Owner, h.wait) >= o.leases(wholeLease)
}

func (o overlap) endedByAnother() bool {
	return o.lateRelease(func(worker int) bool { return worker != o.earlier.Owner })
}

func (o overlap) endedByItself() bool {
	return o.lateRelease(func(worker int) bool { return worker == o.earlier.Owner }) || o.lateCleanUp()
}

// lateRelease says that a former holder's release or renewal may have reached the
// servers during the earlier hold.
func (o overlap) lateRelease(by func(worker int) bool) bool {
	return o.anyHold(o.earlier.Key.Name, func(h *hold) bool {
		if h == o.earlier || h.Start.Time > o.before.from || !by(h.Owner) {
			return false
		}
		if h.held().touches(o.before) || h.told() && h.release.touches(o.before) {
			return h.release.from <= o.before.to || o.endsIn(o.faultsOn(h.Owner, hampers, h.held()))
		}
		faults := o.faultsOn(h.Owner, hampers, span{h.Start.Time, h.release.to})
		return len(faults) > 0 && h.release.touches(o.before) || o.endsIn(faults)
	})
}

// lateCleanUp is the same for the undoing of an acquire that the holder had given up.
func (o overlap) lateCleanUp() bool {
	return o.anyWait(o.earlier.Key.Name, func(w *wait) bool {
		return w.worker == o.earlier.Owner && len(w.errors) > 0 && w.errors[0] < o.before.from &&
			o.endsIn(o.faultsOn(w.worker, onLink, span{w.from, o.earlier.Asked}))
	})
}

// endsIn says whether one of some faults let a client's requests go during the earlier hold.
func (o overlap) endsIn(faults []fault) bool {
	return slices.ContainsFunc(faults, func(f fault) bool {
		if f.IsAimed() && (f.to > o.before.to || strings.HasPrefix(f.Step, "reply")) {
			return false
		}
		return f.effect&onServers == 0 && f.from < o.before.from && f.touches(o.before)
	})
}

// grantedLate says that the earlier hold had little of its lease left when it began.
func (o overlap) grantedLate() bool {
	h := o.earlier
	return o.before.length() < o.leases(wholeLease) && o.outOfTouch(h.Owner, h.wait, 0.25) &&
		(h.told() || !o.hit(h.Owner, hampers, span{o.before.from + o.leases(0.05), o.before.to}))
}

// waiterLeft says that a third client gave up its place, or lost it, during the earlier hold.
func (o overlap) waiterLeft() bool {
	return o.anyWait(o.earlier.Key.Name, func(w *wait) bool {
		during := span{max(w.from, o.before.from), min(w.to, o.before.to)}
		if w.worker == o.earlier.Owner || w.from == o.later.wait.from || w.from > o.before.to {
			return false
		}
		if o.hit(w.worker, kills, span{w.from, min(w.to, o.before.to)}) {
			return true
		}
		return during.length() >= 0 && (o.hit(w.worker, cancels, during) || o.outOfTouch(w.worker, during, 0.5) ||
			slices.ContainsFunc(w.errors, during.has))
	})
}
