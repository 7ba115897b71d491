package verify

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"lockbench/cause"
	"lockbench/checker"
	"lockbench/lanes"
	"lockbench/script"
	"lockbench/search"
)

const (
	// contenders is how many of a suspect's scripts are kept, whatever their sort, to shrink the surest.
	contenders = 4
	// mostFinalists is how many of them may be replayed for their rate.
	mostFinalists = 3
)

// kind is what failures are grouped and accepted by.
type kind struct{ check, name string }

func kindOf(c cause.Cause) kind { return kind{c.Check, c.Kind} }

// twin is the kind that the same cause may fail too, as tokens fall where holds overlap.
func (k kind) twin() kind {
	return kind{map[string]string{checker.Exclusion: checker.Fencing, checker.Fencing: checker.Exclusion}[k.check], k.name}
}

// suspect is a kind of failure that the search has seen among many lanes.
type suspect struct {
	kind  kind
	gates bool
	found time.Duration
	// first is the script that it was first seen in, in that play.
	first script.Script
	play  lanes.Play
	// scripts have shown it, and are in the order of search.Simpler.
	scripts []script.Script
	// trials are those of shrinking, the surest first and then the simplest.
	trials   []*trial
	examined bool
	// unproven counts the examinations in which it did not fail again. It is 0 once it has.
	unproven int
}

// reopen has a suspect that was not proven examined again, by the scripts that show it from now on.
func (s *suspect) reopen() { s.examined, s.scripts, s.trials = false, nil, nil }

// add keeps the simplest scripts, and the simplest of each sort. What takes many clients, or
// a freeze, to show surely may show in simpler scripts by the load of their neighbours.
func (s *suspect) add(failing script.Script) {
	s.scripts = append(s.scripts, failing)
	slices.SortFunc(s.scripts, search.Simpler)
	for i := len(s.scripts) - 1; i >= contenders; i-- {
		if slices.ContainsFunc(s.scripts[:i], func(simpler script.Script) bool { return search.Alike(simpler, s.scripts[i]) }) {
			s.scripts = slices.Delete(s.scripts, i, i+1)
		}
	}
}

// note takes a trial that has been played.
func (s *suspect) note(t *trial) {
	s.trials = append(s.trials, t)
	slices.SortFunc(s.trials, func(a, b *trial) int { return cmp.Or(b.failed-a.failed, search.Simpler(a.script, b.script)) })
}

// finalists are the best scripts of different lengths or, if none has failed again, the
// simplest. A crowd hammers last if it may be a race that needs no fault.
func (s *suspect) finalists() (scripts []script.Script) {
	for _, t := range s.trials {
		sameLength := func(other script.Script) bool { return len(other.Steps) == len(t.script.Steps) }
		places := mostFinalists
		if t.isLong() {
			places-- // the last is kept for a short one
		}
		if t.failed > 0 && len(scripts) < places && !slices.ContainsFunc(scripts, sameLength) {
			scripts = append(scripts, t.script)
		}
	}
	if len(scripts) == 0 {
		scripts = slices.Clone(s.scripts[:min(len(s.scripts), 2)])
	} else if !search.IsPlain(scripts[0]) {
		return scripts
	}
	return append(scripts, search.Hammering())
}

// explains says that another kind of failure of the same check is likely to have this one's cause.
func (s *suspect) explains(other *suspect) bool {
	if best := s.trials[0]; best.isSure() && search.IsPlain(best.script) {
		return true // any script may then fail, and a fault in one says nothing of the cause
	}
	// A lock that trusts a wall clock goes wrong in as many ways as it has timers.
	return s.needsClock() && other.needsClock() && other.kind.name != cause.WallClock
}

// needsClock says that its best script surely fails, and not without its steps of a clock.
func (s *suspect) needsClock() bool {
	best := s.trials[0]
	rest := slices.DeleteFunc(slices.Clone(best.script.Steps), func(step script.Step) bool { return step.Verb == script.Clock })
	return best.isSure() && slices.ContainsFunc(s.trials, func(t *trial) bool {
		return t.failed == 0 && len(rest) < len(best.script.Steps) && slices.Equal(t.script.Steps, rest)
	})
}

func (s *suspect) doubt(why string) Doubt {
	return Doubt{Text: fmt.Sprintf("a script failed %s among many lanes, and %s", s.kind.check, why), Script: s.first, Play: &s.play}
}

// trial is a script to be played some times, to see if it fails in a suspect's way.
type trial struct {
	*suspect
	script script.Script
	times  int
	failed int
	// shown is a play that failed, for that cause.
	shown lanes.Play
	cause cause.Cause
}

// isSure says that a trial of shrinking failed every try.
func (t *trial) isSure() bool { return t.failed == tries }

func (t *trial) isLong() bool { return len(t.script.Steps) > fewSteps }

// beats compares two that have had all their replays. To fail nearly always counts most, and then to be short.
func (t *trial) beats(other *trial) bool {
	switch {
	case t.failed == 0 || other.failed == 0 || t.failed >= nearlyAll:
		return t.failed > 0
	case t.isLong() != other.isLong():
		return other.isLong()
	}
	return t.failed > other.failed*5/4 // less of a gain may be chance
}

// try plays the trials all at once, in the given way.
func try(ctx context.Context, play func(context.Context, []script.Script, func(int, lanes.Play)) error, trials []*trial) error {
	var scripts []script.Script
	var owners []*trial
	for _, t := range trials {
		for range t.times {
			scripts, owners = append(scripts, t.script), append(owners, t)
		}
	}
	return play(ctx, scripts, func(i int, p lanes.Play) {
		for _, c := range cause.Of(p.Header, p.Events, p.Report) {
			if t := owners[i]; kindOf(c) == t.kind {
				if t.failed++; t.failed == 1 || t.shown.Header.Hang == nil && p.Header.Hang != nil { // that tells what was stuck
					t.shown, t.cause = p, c
				}
			}
		}
	})
}
