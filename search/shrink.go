package search

import (
	"cmp"
	"math"
	"slices"

	"lockbench/script"
)

// Simpler orders scripts by how little there is to them: faults on servers count most,
// then a crowd, steps and time.
func Simpler(a, b script.Script) int {
	onServers := func(s script.Script) int { return min(1, len(firstOnServers(s))) }
	return cmp.Or(
		cmp.Compare(onServers(a), onServers(b)),
		cmp.Compare(a.CrowdSize(), b.CrowdSize()),
		cmp.Compare(len(a.Steps), len(b.Steps)),
		cmp.Compare(a.Waited(), b.Waited()),
		cmp.Compare(text(a), text(b)))
}

var clientFaults = blows.then(fates...)

// Alike says that two scripts have as large a crowd, and the same last fault on a client.
func Alike(a, b script.Script) bool {
	lastFault := func(s script.Script) script.Verb {
		for _, step := range slices.Backward(s.Steps) {
			if slices.ContainsFunc(clientFaults, func(fault script.Step) bool { return fault.Verb == step.Verb }) {
				return step.Verb
			}
		}
		return unharmed
	}
	return a.CrowdSize() == b.CrowdSize() && lastFault(a) == lastFault(b)
}

// IsPlain says that a script only takes and releases one key, and keeps nobody waiting for long.
func IsPlain(s script.Script) bool {
	return s.Waited() <= safeHold && !slices.ContainsFunc(s.Steps, func(step script.Step) bool {
		return step.Key != "" || !slices.Contains([]script.Verb{script.Acquire, script.Release, script.Wait}, step.Verb)
	})
}

// Shrinker takes steps out of a failing script. Each round has many candidates, to be
// played at once.
type Shrinker struct {
	// Best is the simplest script that is known to fail.
	Best    script.Script
	permits func(script.Script) bool
	tried   map[string]bool
	// leaps leave out together what could each be left out alone.
	leaps []script.Script
	// omitted has the steps of Best that each candidate of the round leaves out.
	omitted map[string][]int
}

// fewSteps are so few that one round can try every part of them.
const fewSteps = 6

// subsets are all but the empty one of the places from 0 to n.
func subsets(n int) (all [][]int) {
	for place := range n {
		for _, smaller := range all {
			all = append(all, append(slices.Clone(smaller), place))
		}
		all = append(all, []int{place})
	}
	return all
}

// NewShrinker offers only scripts that are permitted.
func NewShrinker(failing script.Script, permits func(script.Script) bool) *Shrinker {
	return &Shrinker{Best: failing, permits: permits, tried: map[string]bool{}}
}

// Candidates returns the next round, which is empty once nothing more can go.
func (s *Shrinker) Candidates() (round []script.Script) {
	s.omitted = map[string][]int{}
	offer := func(candidate script.Script, omitted []int) bool {
		if !s.permits(candidate) {
			return false
		}
		if !s.tried[text(candidate)] && Simpler(candidate, s.Best) < 0 {
			s.tried[text(candidate)], s.omitted[text(candidate)] = true, omitted
			round = append(round, candidate)
		}
		return true
	}
	for _, leap := range s.leaps {
		offer(leap, nil)
	}
	if len(s.Best.Steps) <= fewSteps {
		for _, omitted := range subsets(len(s.Best.Steps)) {
			offer(without(s.Best, omitted...), omitted)
		}
	}
	for i, step := range s.Best.Steps {
		// A step may be unable to go without a later one of its client, as a stall without its deliver.
		alone := offer(without(s.Best, i), []int{i})
		for j := i + 1; j < len(s.Best.Steps); j++ {
			if !alone && s.Best.Steps[j].Who == step.Who || j == i+1 {
				offer(without(s.Best, i, j), []int{i, j})
			}
		}
	}
	if alone := oneForTheCrowd(s.Best); !slices.Equal(alone.Steps, s.Best.Steps) {
		offer(alone, nil)
	}
	for _, who := range s.Best.Clients() {
		own := placesOf(s.Best, func(step script.Step) bool { return step.Who == who })
		offer(without(s.Best, own...), own)
		// Of many clients that only ask, one is mostly enough.
		others := placesOf(s.Best, func(step script.Step) bool { return step.Who != who && onlyAsks(s.Best, step.Who) })
		offer(without(s.Best, others...), nil)
	}
	return round
}

func placesOf(s script.Script, matches func(script.Step) bool) (places []int) {
	for i, step := range s.Steps {
		if matches(step) {
			places = append(places, i)
		}
	}
	return places
}

func onlyAsks(s script.Script, who script.Actor) bool {
	return !slices.ContainsFunc(s.Steps, func(step script.Step) bool { return step.Who == who && step.Verb != script.Acquire })
}

// Failed takes those of the round that failed in the same way, and any other scripts that did.
func (s *Shrinker) Failed(candidates []script.Script) {
	s.leaps = nil
	if len(candidates) == 0 {
		return
	}
	candidates = slices.SortedFunc(slices.Values(candidates), Simpler)
	var all []int
	for _, candidate := range candidates {
		all = append(all, s.omitted[text(candidate)]...)
		if leap := without(s.Best, all...); len(leap.Steps) < len(candidates[0].Steps) {
			s.leaps = append(s.leaps, leap)
		}
	}
	s.Best = candidates[0]
}

// oneForTheCrowd gives the crowd's steps to a new client. That is no valid script if the crowd hammers or has a size.
func oneForTheCrowd(s script.Script) script.Script {
	stranger := 'a'
	for slices.Contains(s.Clients(), script.Actor(stranger)) {
		stranger++
	}
	steps := slices.Clone(s.Steps)
	for i := range steps {
		if steps[i].Who == script.Crowd {
			steps[i].Who = script.Actor(stranger)
		}
	}
	return script.Script{Steps: steps}
}

// without makes one of the waits that it brings together.
func without(s script.Script, places ...int) (rest script.Script) {
	isWait := func(step script.Step) bool { return step.Verb == script.Wait && step.Leases > 0 }
	for i, step := range s.Steps {
		switch last := len(rest.Steps) - 1; {
		case slices.Contains(places, i):
		case last >= 0 && isWait(step) && isWait(rest.Steps[last]):
			rest.Steps[last].Leases = math.Round((rest.Steps[last].Leases+step.Leases)*1000) / 1000
		default:
			rest.Steps = append(rest.Steps, step)
		}
	}
	return rest
}
