package checker

import (
	"cmp"
	"fmt"

	"lockbench/history"
	"lockbench/history/track"
)

// A condition watches a history for one thing that a pass must be earned with. The
// function that it returns says at the end, a sentence each, what was lacking.
type condition func(*scope) (doubts func() []string)

var conditions = []condition{
	needEnd,
	needKnownGates,
	needSteps,
	needGrants,
	needGrantsInTime,
	needHandoff,
	needPermits,
	needModelShown,
	needSoundHolds,
	needSoundReleases,
	needFaults,
	needOwnLinks,
	needCountedRequests,
}

// lacking is the doubts of a condition with one thing to say.
func lacking(lacks bool, doubt string) []string {
	if lacks {
		return []string{doubt}
	}
	return nil
}

// needEnd wants the whole history, and nothing but it.
func needEnd(s *scope) func() []string {
	return func() (doubts []string) {
		switch {
		case s.Ending != nil && s.Ending.Type != history.OK:
			doubt := "the trial was cut short"
			if detail := s.Ending.Detail; detail != nil && detail.Error != "" {
				doubt += ": " + printable(detail.Error, 300)
			}
			doubts = append(doubts, doubt)
		case s.Ending == nil && s.Trial != nil:
			doubts = append(doubts, "the history has no end event, so the trial did not finish")
		}
		if s.AfterEnd != nil {
			doubts = append(doubts, fmt.Sprintf("workers go on after the end of the trial, from line %d", s.AfterEnd.Line))
		}
		for _, path := range s.source.Truncated() {
			doubts = append(doubts, cutOff(path))
		}
		for _, path := range s.source.Empty() {
			doubts = append(doubts, printable(path, 300)+" has no events; if that host really held nothing, leave it out")
		}
		return doubts
	}
}

func cutOff(path string) string {
	return printable(path, 300) + " is cut off, and was checked as far as it goes"
}

// needKnownGates wants every check that the trial was gated on.
func needKnownGates(s *scope) func() []string {
	return func() (doubts []string) {
		for _, gate := range cmp.Or(s.Trial, &history.Trial{}).Gates {
			if !names(allChecks, gate) {
				doubts = append(doubts, fmt.Sprintf("the history is gated on %s, a check that this bench does not have", printable(gate, nameWidth)))
			}
		}
		return doubts
	}
}

const nothingGranted = "nothing was granted"

// needGrants wants the lock to have been held, whichever checks gate.
func needGrants(s *scope) func() []string {
	granted := false
	s.Watch(track.Watcher{Granted: func(track.Grant) { granted = true }})
	return func() []string { return lacking(!granted, nothingGranted) }
}

// needHandoff wants a release to have let another of a trial's workers in.
func needHandoff(s *scope) func() []string {
	if s.Trial == nil || s.Trial.Workers < 2 {
		return nil
	}
	var granted, handedOver bool
	var releases track.Table[*track.Hold] // the last of each key
	s.Watch(track.Watcher{
		Granted: func(g track.Grant) {
			if granted = true; !handedOver {
				last := *releases.At(g.Key.Index)
				handedOver = last != nil && last.Owner != g.Owner && !s.IsProbe(g.Owner)
			}
		},
		Ended: func(h *track.Hold) {
			if !handedOver && h.How == track.Released {
				*releases.At(h.Key.Index) = h
			}
		},
	})
	return func() []string {
		return lacking(granted && !handedOver, "no release was followed by another worker's grant")
	}
}

// needPermits wants a semaphore to have had all its permits in use, or it may be a smaller one.
func needPermits(s *scope) func() []string {
	if s.model.Permits == 0 {
		return nil
	}
	most := 0
	s.Watch(track.Watcher{Granted: func(g track.Grant) { most = max(most, len(g.Key.Holds)+1) }})
	return func() []string {
		return lacking(most < s.model.Permits, fmt.Sprintf("at most %d of the %d permits were ever in use at once", most, s.model.Permits))
	}
}

// needModelShown wants a trial to have used what sets its model apart from a mutex.
func needModelShown(s *scope) func() []string {
	if s.Trial == nil || !s.Trial.Contends || s.Trial.Model != s.model.Name || s.Trial.Workers < 2 {
		return nil
	}
	shown, unshown := false, s.model.Unshown
	switch {
	case s.model.Shows != nil:
		s.Watch(track.Watcher{Granted: func(g track.Grant) { shown = shown || s.model.Shows(g.Key.Claims, g.Claim) }})
	case s.model.Learns != nil:
		unshown = "no observer ever learnt of a leader"
		s.Watch(track.Watcher{Observed: func(track.Observation) { shown = true }})
	default:
		return nil
	}
	return func() []string { return lacking(!shown, unshown) }
}

// needGrantsInTime wants the trial's own timeout to have let some request through.
func needGrantsInTime(s *scope) func() []string {
	if s.Trial == nil || s.Trial.Load.TimeoutNS == 0 {
		return nil
	}
	var measuring, granted, timedOut bool
	s.Watch(track.Watcher{
		Noted: func(e *history.Event) {
			if e.Op == history.Measure {
				measuring = e.Type == history.Invoke
			}
		},
		// What the nemesis asks for has no timeout.
		Granted: func(track.Grant) { granted = granted || measuring && !s.Steering() },
		Denied:  func(w *track.Wait) { timedOut = timedOut || measuring && !s.Steering() && s.TimedOut(w) },
	})
	return func() []string {
		return lacking(timedOut && !granted,
			fmt.Sprintf("the timeout of %v left no acquire the time to finish", length(s.Trial.Load.TimeoutNS)))
	}
}

// needFaults wants each fault that was asked for to have been confirmed.
func needFaults(s *scope) func() []string {
	if s.Trial == nil {
		return nil
	}
	confirmed := map[string]bool{}
	s.Watch(track.Watcher{Calmed: func(d *track.Disturbance) {
		if d.Op == history.Fault && d.Confirmed {
			for _, asked := range s.Trial.Faults {
				confirmed[asked] = confirmed[asked] || d.Fault.Answers(asked)
			}
		}
	}})
	return func() (doubts []string) {
		for _, asked := range s.Trial.Faults {
			if !confirmed[asked] {
				doubts = append(doubts, fmt.Sprintf("the fault %s was asked for but never confirmed", printable(asked, nameWidth)))
			}
		}
		return doubts
	}
}
