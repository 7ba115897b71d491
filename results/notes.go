package results

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"lockbench/checker"
	"lockbench/results/internal/words"
)

// The harness is the bottleneck if it takes most of a machine that has little
// to spare, or most of the machine outright.
const (
	busyMachine = 0.85
	busyHarness = 0.7
)

// bottleneck is the harness or the machine, if either had no CPU to spare.
func (t *Trial) bottleneck() Limit {
	switch cpu := t.CPU; {
	case cpu == nil:
	case cpu.Harness >= busyHarness || cpu.Machine >= busyMachine && cpu.Harness >= cpu.Machine/2:
		return HarnessLimit
	case cpu.Machine >= busyMachine:
		return MachineLimit
	}
	return ""
}

func notesOn(t *Trial) []string {
	var notes []string
	if t.OtherLines > 0 {
		notes = append(notes, "Skipped as the application's own: "+words.Plural(t.OtherLines, "line")+" with no op.")
	}
	if t.Attempts.CalmError != "" {
		notes = append(notes, fmt.Sprintf("With no fault in force, a call ended in the error %.200q.", t.Attempts.CalmError))
	}
	switch limit := t.bottleneck(); {
	case t.Curve != nil: // it has a limit of its own
	case limit == HarnessLimit:
		notes = append(notes, "The harness, with the clients that run inside it, was the bottleneck: it took most of the CPU.")
	case limit == MachineLimit:
		notes = append(notes, "The machine had little CPU to spare, so the timings show its limit as much as the lock's.")
	}
	if t.FellBehind() {
		notes = append(notes, "The lock did not keep up with --rate. Requests that were never begun are not in the waits, which would go on growing.")
	}
	notes = append(notes, modelNotes(t)...)
	if t.Setup.Runtime == "connect" && (t.RequestsPerHandoff != nil || t.WakeupsPerHandoff != nil) {
		notes = append(notes, "The servers' counters include their other clients, so wake-ups and requests are upper bounds.")
	}
	if len(t.Faults) > 0 && t.Fair() != t.Calm {
		notes = append(notes, "No wait fell in a calm time, so the timings include faults and the nemesis's own delays.")
	}
	for _, name := range slices.Sorted(maps.Keys(t.Checks)) {
		if check := t.Checks[name]; check.Verdict == checker.Skipped && check.Gates && !t.accepts(name) {
			notes = append(notes, "The "+name+" check was skipped: "+words.Sentence(check.Reason))
		}
	}
	return notes
}

// Setups says what each lock ran on, a line for each topology.
func (s *Summary) Setups() []string {
	return s.byLock(true, func(t *Trial) []string {
		var parts []string
		for _, part := range []string{t.Setup.Topology, t.Setup.Durability} {
			if part != "" {
				parts = append(parts, part)
			}
		}
		if len(parts) == 0 {
			return nil
		}
		return []string{strings.Join(parts, "; ")}
	})
}

// Notes gathers the trials' notes, and the counts that have no column.
func (s *Summary) Notes() []string {
	var notes []string
	for _, r := range s.Rows() {
		if mishaps := r.mishaps(); len(mishaps) > 0 {
			notes = append(notes, r[0].Name()+": "+strings.Join(mishaps, ", ")+".")
		}
	}
	return append(notes, s.byLock(false, func(t *Trial) []string { return t.Notes })...)
}

func (r Row) mishaps() []string {
	var mishaps []string
	add := func(n int64, noun, what string) {
		if n > 0 {
			mishaps = append(mishaps, words.Plural(n, noun)+" "+what)
		}
	}
	var stalled, lostUpdates int64
	for _, t := range r {
		stalled += int64(t.StalledHolders)
		lostUpdates += int64(t.LostUpdates)
	}
	attempts := r.Attempts()
	add(attempts.Failed, "acquire", "failed")
	add(attempts.FailedReleases, "release", "failed")
	add(attempts.NeverReturned, "call", "never returned")
	add(attempts.Unserved, "wait", "got no grant")
	add(attempts.LostHolds, "hold", "lost")
	add(stalled, "frozen holder", "overlapped the next")
	add(lostUpdates, "update", "lost")
	return mishaps
}

// byLock gives each distinct line once, after the locks that it is true of.
// Unless always is set, a line that is true of all names none.
func (s *Summary) byLock(always bool, linesOf func(*Trial) []string) []string {
	var lines, all []string
	locks := map[string][]string{}
	for _, t := range s.all() {
		all = appendNew(all, t.Lock())
		for _, line := range linesOf(t) {
			lines, locks[line] = appendNew(lines, line), appendNew(locks[line], t.Lock())
		}
	}
	for i, line := range lines {
		if always || len(locks[line]) < len(all) {
			lines[i] = strings.Join(locks[line], ", ") + ": " + line
		}
	}
	return lines
}
