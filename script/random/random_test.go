package random

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"lockbench/script"
)

func TestScriptsKeepTheirPromises(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	seen, sizes, nths := map[script.Verb]bool{}, map[int]bool{}, map[int]int{}
	for range 3000 {
		s := Random(random)
		if err := s.Validate(); err != nil {
			t.Fatalf("%q: %v", s.Lines(), err)
		}
		sizes[len(s.Steps)] = true
		count, victims, waited := map[script.Verb]int{}, map[script.Actor]bool{}, 0.0
		for i, step := range s.Steps {
			seen[step.Verb] = true
			count[step.Verb]++
			nths[step.Nth]++
			switch step.Verb {
			case script.Wait:
				waited += step.Leases
			case script.Freeze, script.Kill, script.Clock:
				victims[step.Who] = true
			}
			if step.Nth > 0 {
				next := s.Steps[i+1]
				if next.Who != step.Who || next.Verb != script.Acquire && next.Verb != script.Release {
					t.Fatalf("%q: nothing causes the message of step %d", s.Lines(), i+1)
				}
			}
		}
		for promise, kept := range map[string]bool{
			"two or three clients":       len(s.Clients()) == 2 || len(s.Clients()) == 3,
			"a fault":                    count[script.Acquire]+count[script.Release]+count[script.Wait] < len(s.Steps),
			"at most two leases":         waited <= 2,
			"faults on only one process": len(victims) <= 1,
			"a deliver for each stall":   count[script.Stall] == count[script.Deliver],
			"a thaw for each freeze":     count[script.Freeze] == count[script.Thaw],
		} {
			if !kept {
				t.Fatalf("%q: want %s", s.Lines(), promise)
			}
		}
	}
	want := []script.Verb{"acquire", "blackhole", "cancel", "clock", "cut", "deliver", "drop", "freeze", "kill",
		"release", "reset", "slow", "stall", "thaw", "wait"}
	if got := slices.Sorted(maps.Keys(seen)); !slices.Equal(got, want) {
		t.Errorf("the verbs are %q, want %q", got, want)
	}
	if got := slices.Sorted(maps.Keys(sizes)); !slices.Equal(got, []int{3, 4, 5, 6, 7, 8}) {
		t.Errorf("the sizes are %v, want 3 to 8", got)
	}
	if nths[2] == 0 || nths[1] < 2*nths[2] {
		t.Errorf("%d steps aim at the first message and %d at the second; want mostly the first", nths[1], nths[2])
	}
}

func TestOnlyAHolderReleases(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 3000 {
		s := Random(random)
		var queue []script.Actor // of a fair lock that never expires
		for i, step := range s.Steps {
			switch {
			case step.Verb == script.Acquire:
				queue = append(queue, step.Who)
			case step.Verb == script.Release, step.Verb == script.Cancel && step.Nth == 0:
				if holds := queue[0] == step.Who; holds != (step.Verb == script.Release) {
					t.Fatalf("%q: at step %d the queue is %q", s.Lines(), i+1, queue)
				}
				queue = slices.DeleteFunc(queue, func(who script.Actor) bool { return who == step.Who })
			}
		}
	}
}

func TestASeedFixesTheScript(t *testing.T) {
	one, two := rand.New(rand.NewPCG(5, 6)), rand.New(rand.NewPCG(5, 6))
	for range 100 {
		if a, b := Random(one), Random(two); !slices.Equal(a.Steps, b.Steps) {
			t.Fatalf("%q differs from %q", a.Lines(), b.Lines())
		}
	}
}
