package cause

import (
	"slices"

	"lockbench/checker"
	"lockbench/history/track"
)

// leastErrors is how often a client must fail, with no fault in force, to be broken.
const leastErrors = 3

// hang is a time in which a key was wanted, and held by nobody. Either something that
// was left on the servers blocks the key, or the client whose turn it is sleeps.
type hang struct {
	*play
	span
	key string
	// last is the hold before it, or nil.
	last *hold
}

func (p *play) explainHang(w checker.Witness) Cause {
	h := hang{play: p, span: span{w.StartNS, w.EndNS}, key: w.Key}
	for _, each := range p.holds {
		if each.Key.Name == h.key && each.Start.Time <= h.from {
			h.last = each
		}
	}
	switch {
	case h.otherKeyHeld():
		return keysCollide
	case p.hit(anyWorker, wraps, upTo(h.to)):
		return sequenceWraps
	case h.anyWait(h.key, h.keepsFailing):
		return clientBroken
	case h.releaseGivenUp():
		return failedRelease
	case h.anySuspect(func(w *wait) bool { return p.hit(w.worker, cancels, w.span) && !w.granted }):
		return cancelledAcquire
	case h.anySuspect(func(w *wait) bool { return len(w.errors) > 0 && w.errors[0] <= h.from }):
		return failedAcquire
	case h.holderVanished(), h.anySuspect(func(w *wait) bool { return p.hit(w.worker, kills, w.span) }):
		return deadClient
	case h.anySuspect(func(w *wait) bool { return (!w.granted || h.foundFree(w)) && h.askedTwice(w) }):
		return repeatedAcquire
	case h.anyStuck(func(w *wait) bool { return p.hit(w.worker, hampers, span{w.from, h.from}) }):
		return waiterSleeps
	case h.last != nil && p.hit(h.last.Owner, hampers, h.last.release):
		return failedRelease
	case h.anySuspect(h.askedTwice):
		return repeatedAcquire
	case h.anyStuck(func(w *wait) bool { return p.hit(w.worker, hampers, upTo(h.from)) }):
		return waiterSleeps
	case p.clockStepped(h.from):
		return waitByClock
	}
	return lostWakeUp
}

func (h hang) otherKeyHeld() bool {
	return slices.ContainsFunc(h.holds, func(other *hold) bool {
		return other.Key.Name != h.key && other.held().shared(h.span) >= h.length()/2
	})
}

// foundFree says that a wait began with no holder ahead, and so had no wake-up to miss.
func (h hang) foundFree(w *wait) bool { return h.last == nil || h.last.release.to <= w.from }

func (h hang) keepsFailing(w *wait) bool {
	recent := slices.DeleteFunc(slices.Clone(w.errors), func(at int64) bool { return !h.has(at) })
	return len(recent) >= leastErrors && recent[len(recent)-1] >= h.to-h.length()/2
}

// holderVanished says that the last hold was left to expire.
func (h hang) holderVanished() bool {
	if h.last == nil {
		return false
	}
	until := span{h.last.Start.Time, h.from}
	return h.hit(h.last.Owner, kills, span{until.from, h.last.release.to}) ||
		(h.last.releaseFailed || h.last.told()) && h.hit(h.last.Owner, onLink|freezes, until) &&
			h.silence(h.last.Owner, until) >= h.leases(wholeLease)
}

// releaseGivenUp says that the last release failed, never returned, or returned
// unanswered in an outage, and that its claim may have lived on.
func (h hang) releaseGivenUp() bool {
	if h.last == nil || h.holderVanished() {
		return false
	}
	worker, release := h.last.Owner, h.last.release
	if release.to != track.Never && h.silence(worker, release) >= h.leases(wholeLease) && h.last.releaseFailed {
		return false // it tried until the lease was over
	}
	return h.last.releaseFailed || h.hit(worker, onServers, release) && !slices.ContainsFunc(h.replies[worker], release.has)
}

// anySuspect looks among the waits that may have left something in the way. One that
// a later arrival got past has not, unless a message of it was still to come.
func (h hang) anySuspect(matches func(*wait) bool) bool {
	return h.anyWait(h.key, func(w *wait) bool {
		if w.from > h.to || !matches(w) {
			return false
		}
		over := w.to
		for _, f := range h.faultsOn(w.worker, onLink, w.span) {
			over = max(over, f.to)
		}
		return !h.anyHold(h.key, func(later *hold) bool { return later.wait.from > over && later.Start.Time <= h.from })
	})
}

// anyStuck looks among the waits that the hang kept waiting.
func (h hang) anyStuck(matches func(*wait) bool) bool {
	return h.anyWait(h.key, func(w *wait) bool { return w.shared(h.span) >= h.length()/2 && matches(w) })
}

// askedTwice says that a fault hit the requests by which a client takes its place, and
// that it went on by a new connection. What the first try left would not outlast a
// whole lease of silence.
func (h hang) askedTwice(w *wait) bool {
	arrival := span{w.from, min(w.to, w.from+h.leases(0.125))}
	for _, other := range h.holds {
		if other.Key.Name == h.key && arrival.has(other.End.Time) {
			arrival.to = other.End.Time // what comes next may be its wake-up
		}
	}
	if i := slices.IndexFunc(h.replies[w.worker], w.has); i >= 0 { // however slow the machine
		arrival.to = max(arrival.to, h.replies[w.worker][i])
	}
	return slices.ContainsFunc(h.faultsOn(w.worker, onLink|onServers, arrival), func(f fault) bool {
		return (f.IsAimed() || f.has(w.from)) && slices.ContainsFunc(h.reconnects[w.worker], span{f.from, h.to}.has)
	}) && h.silence(w.worker, span{w.from, min(w.to, h.from)}) < h.lease
}
