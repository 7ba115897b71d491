package search

import (
	"cmp"
	"slices"
	"time"

	"lockbench/script"
)

const (
	// Scripts that are made up stay quick to play, and to read.
	mostSteps, mostWaited = 14, 4
	// closestKept is how many of the scripts with the least margin are mutated.
	closestKept = 16
	// deepest is the furthest message after a fault to aim a second at.
	deepest = 3
	// hitsProcessEvery keeps scripts that need a process to themselves from holding up the rest.
	hitsProcessEvery = 25
)

// explorer is what a search remembers for going beyond the enumeration.
type explorer struct {
	features map[uint64]bool
	// novel scripts showed a new feature, and closest the least margins.
	novel, passed []script.Script
	closest       []closeCall
	// leads had a fault that brought out further messages.
	leads []lead
}

type closeCall struct {
	script.Script
	margin time.Duration
}

type lead struct {
	script.Script
	after Messages
}

// feed keeps only scripts that passed: what is made from a failure mostly fails alike.
func (s *Search) feed(played script.Script, outcome Outcome) {
	novel := false
	for _, feature := range outcome.Features {
		novel, s.features[feature] = novel || !s.features[feature], true
	}
	if outcome.Failed || !outcome.Whole || played.HitsServers() || played.Waited() > mostWaited || played.Has(script.Hammer, script.Size) {
		return
	}
	if s.passed = append(s.passed, played); novel {
		s.novel = append(s.novel, played)
	}
	if outcome.Margin != nil {
		s.closest = append(s.closest, closeCall{played, *outcome.Margin})
		slices.SortStableFunc(s.closest, func(a, b closeCall) int { return cmp.Compare(a.margin, b.margin) })
		s.closest = s.closest[:min(len(s.closest), closestKept)]
	}
	if lastAim(played) >= 0 && outcome.AfterHit[script.Out] > 0 {
		s.leads = append(s.leads, lead{played, outcome.AfterHit})
	}
}

// lastAim is the place of a's last step that aims at a message, or -1.
func lastAim(s script.Script) int {
	for i, step := range slices.Backward(s.Steps) {
		if step.Who == "a" && step.Nth > 0 {
			return i
		}
	}
	return -1
}

// Explore makes up to so many new scripts from those that have been observed. None hits servers.
func (s *Search) Explore(n int) (scripts []script.Script) {
	onProcesses := 0
	for tries := 0; len(scripts) < n && tries < 50*n && len(s.passed) > 0; tries++ {
		next := s.invent()
		apart := s.Shares(next) != ""
		if len(next.Steps) > mostSteps || next.Waited() > mostWaited || apart && onProcesses > n/hitsProcessEvery {
			continue
		}
		if s.isNew(next) {
			if scripts = append(scripts, next); apart {
				onProcesses++
			}
		}
	}
	return scripts
}

func (s *Search) invent() script.Script {
	switch choice := s.random.IntN(10); {
	case choice < 3 && len(s.leads) > 0:
		return s.deepen(pick(s, s.leads))
	case choice < 6:
		return s.follow(pick(s, s.passed), pick(s, s.passed))
	case choice < 7 && len(s.closest) > 0:
		return s.mutate(pick(s, s.closest).Script)
	case choice < 9 && len(s.novel) > 0:
		return s.mutate(pick(s, s.novel))
	default:
		return s.mutate(pick(s, s.passed))
	}
}

func pick[T any](s *Search, from []T) T { return from[s.random.IntN(len(from))] }

// deepen adds a fault to a chain: on the retry, the reconnect or the clean-up.
func (s *Search) deepen(l lead) script.Script {
	second := pick(s, aims(l.after, deepest))
	return script.Script{Steps: slices.Insert(slices.Clone(l.Steps), lastAim(l.Script)+1, second)}
}

// follow gives the clients of one script the past of another: an earlier loss, cancel
// or failed release.
func (s *Search) follow(first, second script.Script) script.Script {
	past := draft(first.Steps)
	for _, over := range []draft{past.add("a heal"), past} {
		if joined := over.emptied().then(second.Steps...).script(); joined.Validate() == nil {
			return joined
		}
	}
	return first
}

// vocabulary is what a mutation may insert, besides a fault on a message.
var vocabulary = blows.add(`a acquire; b acquire; c acquire; crowd acquire; a release; b release; a cancel; b cancel; a heal;
	a deliver; a thaw; b cut; b reset; b clock +100; a slow 0.02; wait 0.1; wait 0.3; wait 0.7; wait 1.45; wait grant`)

func (s *Search) mutate(parent script.Script) script.Script {
	d := slices.Clone(parent.Steps)
	for range 1 + s.random.IntN(2) {
		at := s.random.IntN(len(d))
		switch step := &d[at]; s.random.IntN(6) {
		case 0:
			if len(d) > 1 {
				d = slices.Delete(d, at, at+1)
			}
		case 1, 2:
			if step.Leases > 0 && step.Verb != script.Clock {
				step.Leases = max(0.05, float64(int(step.Leases*(0.5+s.random.Float64())*20))/20)
			} else if step.Nth > 0 {
				step.Nth = 1 + s.random.IntN(step.Nth+1)
			} else if at > 0 {
				d[at-1], d[at] = d[at], d[at-1]
			}
		case 3:
			aim := pick(s, aims(Messages{script.Out: 2, script.In: 2}, 2))
			aim.Who = pick(s, []script.Actor{"a", "a", "b"})
			d = slices.Insert(d, at, aim)
		default:
			d = slices.Insert(d, at+s.random.IntN(2), pick(s, vocabulary))
		}
	}
	return script.Script{Steps: d}
}
