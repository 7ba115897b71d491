package cause

import "lockbench/checker"

// explainFencing takes a token that is out of order, or an update that was lost.
func (p *play) explainFencing(w checker.Witness) Cause {
	earlier, later := p.pair(w)
	if earlier == nil {
		return unexplained
	}
	tokenless := earlier.Token == 0 && later.Token == 0
	if tokenless && p.hit(earlier.Owner, freezes, span{earlier.Start.Time, later.Start.Time}) {
		return noToken
	}
	if first, found := earliest(p.report.Checks[checker.Exclusion]); found && first.StartNS <= later.Start.Time {
		return p.explainOverlap(first)
	}
	between := span{earlier.wait.from, later.Start.Time}
	switch {
	case tokenless && len(earlier.Freezes)+len(later.Freezes) > 0:
		return noToken
	case tokenless:
		return p.explainHolds(earlier, later)
	case earlier.Token == 0 || later.Token == 0:
		return tokenMissing
	case p.hit(anyWorker, wraps, upTo(between.to)):
		return sequenceWraps
	case p.tokenFellInCalm():
		return flatTokens
	case p.overtakenOnTheWay(later):
		return staleGrant
	case p.hit(anyWorker, erases, between):
		return tokensForgotten
	case p.clockStepped(between.to):
		return tokensByClock
	}
	return flatTokens
}

func tokenFell(earlier, later *hold) bool { return later.Token != 0 && later.Token <= earlier.Token }

// tokenFellInCalm says that somewhere in the play a token did not rise with no fault
// near. Faults are then not to blame for the others either.
func (p *play) tokenFellInCalm() bool {
	last := map[string]*hold{}
	for _, h := range p.holds {
		before := last[h.Key.Name]
		last[h.Key.Name] = h
		if before != nil && tokenFell(before, h) &&
			!p.hit(anyWorker, hampers|stepsClock, span{min(before.Asked, h.wait.from), h.Start.Time}) {
			return true
		}
	}
	return false
}

// overtakenOnTheWay says that a grant was held up, and that its token was in order when
// it was asked for. One that was too low even then is no matter of delay.
func (p *play) overtakenOnTheWay(h *hold) bool {
	return p.hit(h.Owner, onLink|freezes, h.wait) && p.outOfTouch(h.Owner, h.wait, 0.5) &&
		!p.anyHold(h.Key.Name, func(other *hold) bool { return other.Start.Time < h.wait.from && tokenFell(other, h) })
}
