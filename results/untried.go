package results

import (
	"slices"
	"strings"

	"lockbench/checker"
	"lockbench/history"
	"lockbench/results/internal/words"
)

// NotTried says which kinds of fault each lock was spared, and which phases no
// fault hit.
func (s *Summary) NotTried() []string {
	lines := map[string][]string{}
	for _, trials := range groupBy(s.all(), (*Trial).Lock) {
		lock := trials[0].Lock()
		if untried := trials[0].Untried; len(untried) > 0 {
			lines[lock] = append(lines[lock], "Not tried: "+strings.Join(untried, ", ")+".")
		}
		faults := faultsOf(trials)
		unreached := slices.DeleteFunc(slices.Clone(trials[0].Nemesis), func(asked string) bool {
			return slices.ContainsFunc(faults, func(f Fault) bool { return f.Answers(asked) })
		})
		if len(unreached) > 0 {
			lines[lock] = append(lines[lock], "Asked for but never applied: "+strings.Join(unreached, ", ")+".")
		}
		var unvisited []string
		for _, target := range trials[0].Unreached {
			// A run that has failed needs no more time.
			if !slices.ContainsFunc(trials, func(t *Trial) bool { return t.Verdict == checker.Fail || !slices.Contains(t.Unreached, target) }) {
				unvisited = append(unvisited, target)
			}
		}
		if len(unvisited) > 0 {
			lines[lock] = append(lines[lock], "A longer --duration would also try: "+strings.Join(unvisited, ", ")+".")
		}
		missed := slices.DeleteFunc(slices.Clone(Phases), func(p history.Phase) bool {
			return slices.ContainsFunc(faults, func(f Fault) bool { return f.Confirmed && slices.Contains(f.Phases, p) })
		})
		// Only our own nemesis records what a fault hit.
		if len(trials[0].Nemesis) > 0 && len(missed) > 0 {
			lines[lock] = append(lines[lock], "Phases that no fault hit: "+words.List(missed)+".")
		}
	}
	return s.byLock(false, func(t *Trial) []string { return lines[t.Lock()] })
}
