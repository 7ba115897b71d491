package cause

import "lockbench/checker"

// explainLoss takes a healthy holder that was told of a loss. What ends a hold is the
// same here as in an overlap, only that the holder heard of it in time.
func (p *play) explainLoss(w checker.Witness) Cause {
	for _, h := range p.holds {
		if h.Key.Name != w.Key || h.Start.Time != w.StartNS {
			continue
		}
		switch o := (overlap{play: p, earlier: h, before: h.held()}); {
		case o.endedByAnother():
			return lateRelease
		case o.endedByItself():
			return ownRelease
		}
	}
	if p.clockStepped(w.EndNS) {
		return lossByClock
	}
	return givesUpEarly
}
