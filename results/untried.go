package results

import (
	"slices"
	"strings"

	"lockbench/checker"
	"lockbench/history"
	"lockbench/results/internal/words"
)

// NotTried says which faults each lock was spared in all its trials, and which
// phases no fault hit.
func (s *Summary) NotTried() []string {
	lines := map[string][]string{}
	for _, trials := range groupBy(s.all(), (*Trial).Lock) {
		lines[trials[0].Lock()] = notTried(trials)
	}
	return s.byLock(false, func(t *Trial) []string { return lines[t.Lock()] })
}

func notTried(trials []*Trial) (lines []string) {
	say := func(lead string, names []string, end string) {
		if len(names) > 0 {
			lines = append(lines, lead+": "+strings.Join(names, ", ")+"."+end)
		}
	}
	// Which faults can apply depends on the number of workers.
	var asked []string
	for _, t := range trials {
		asked = appendNew(asked, t.Nemesis...)
	}
	why := " These were not asked for or cannot apply here; name one in --nemesis to try it or to be told why not."
	if len(asked) == 0 {
		why = " No fault was asked for; --nemesis all tries those that can apply."
	}
	say("Not tried", inEvery(trials, func(t *Trial) []string { return t.Untried }), why)
	if trials[0].IsSearch() { // its table has the rest
		return lines
	}

	faults := faultsOf(trials)
	say("Asked for but never applied", slices.DeleteFunc(slices.Clone(asked), func(name string) bool {
		return slices.ContainsFunc(faults, func(f Fault) bool { return f.Answers(name) })
	}), "")
	// A run that has failed needs no more time.
	if Row(trials).Verdict() != checker.Fail {
		say("A longer --duration would also try", inEvery(trials, func(t *Trial) []string { return t.Unreached }), "")
	}
	missed := slices.DeleteFunc(slices.Clone(Phases), func(p history.Phase) bool {
		return slices.ContainsFunc(faults, func(f Fault) bool { return f.Confirmed && slices.Contains(f.Phases, p) })
	})
	// Only our own nemesis records what a fault hit.
	if len(asked) > 0 && len(missed) > 0 {
		lines = append(lines, "Phases that no fault hit: "+words.List(missed)+".")
	}
	return lines
}

// inEvery returns the names that all the trials list.
func inEvery(trials []*Trial, namesOf func(*Trial) []string) []string {
	return slices.DeleteFunc(slices.Clone(namesOf(trials[0])), func(name string) bool {
		return slices.ContainsFunc(trials, func(t *Trial) bool { return !slices.Contains(namesOf(t), name) })
	})
}
