package checker

import "lockbench/history/track"

// excuses is the last stage. It never finds a violation: it can only turn one into
// a doubt or a counted overlap, and only as far as the cause reaches.
type excuses struct {
	*scope
	setup *setup
	// stale has the frozen holds whose overlap was excused.
	stale map[*track.Hold]bool
	// undecided has conflicts in a log, by an open hold whose end may be missing.
	undecided map[*track.Hold]*parked
}

func newExcuses(s *scope) *excuses {
	x := &excuses{scope: s, setup: watchSetup(s), stale: map[*track.Hold]bool{}, undecided: map[*track.Hold]*parked{}}
	s.Watch(track.Watcher{Ticked: s.pending.tick, Ended: x.unpark})
	return x
}
