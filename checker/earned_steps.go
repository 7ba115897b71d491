package checker

import (
	"cmp"
	"fmt"
	"slices"

	"lockbench/history"
	"lockbench/history/track"
)

// needSteps wants every step of a script to have happened, and then its ending.
func needSteps(s *scope) func() []string {
	if s.Trial == nil || len(s.Trial.Script) == 0 {
		return nil
	}
	steps := s.Trial.Script
	// Both count from 0. A step past the ending is taken for a part of it.
	begun, failures := make([]bool, len(steps)+1), make([]string, len(steps)+1)
	s.Watch(track.Watcher{Noted: func(e *history.Event) {
		if e.Op != history.Step || e.Detail == nil || e.Detail.Step < 1 {
			return
		}
		i := min(e.Detail.Step-1, len(steps))
		begun[i] = true
		if e.Type == history.Fail && failures[i] == "" {
			failures[i] = printable(cmp.Or(e.Detail.Error, "no cause was recorded"), 300)
		}
	}})
	name := func(i int) string {
		if i == len(steps) {
			return "the ending"
		}
		return fmt.Sprintf("step %d (%s)", i+1, printable(steps[i], 2*nameWidth))
	}
	return func() (doubts []string) {
		for i, cause := range failures {
			switch {
			case cause != "":
				doubts = append(doubts, name(i)+" could not happen: "+cause)
			case begun[i]:
			case i < len(steps) && !slices.Contains(begun[i:], true):
				return append(doubts, name(i)+" never began, nor did any after it")
			default:
				doubts = append(doubts, name(i)+" never began")
			}
		}
		return doubts
	}
}
