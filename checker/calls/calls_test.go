package calls

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/anishathalye/porcupine"

	"lockbench/checker/model"
	"lockbench/history/jepsen"
)

func judged(t *testing.T, sim *simulation) (*jepsen.History, Judgement) {
	t.Helper()
	h := read(t, sim.entries)
	j, err := Judge(t.Context(), h, sim.parsed(t))
	if err != nil {
		t.Fatal(err)
	}
	return h, j
}

// unreduced asks Porcupine about a history up to an entry, all at once. A call that
// has not completed by then may take effect or not, and so may one of anyone's as
// each owner's.
func unreduced(r rules, all []Call, upTo int) bool {
	var operations []porcupine.Operation
	owners := 0
	for _, c := range all {
		if owners = max(owners, c.Owner+1); c.Invoked <= upTo {
			operations = append(operations, porcupine.Operation{Input: c, Call: int64(c.Invoked), Return: int64(c.Completed)})
		}
	}
	spec := porcupine.NondeterministicModel{
		Init:  func() []any { return []any{lock{}} },
		Equal: func(a, b any) bool { return a.(lock).equal(b.(lock)) },
		Step: func(state, input, _ any) (states []any) {
			c := input.(Call)
			for owner := range max(owners, 1) {
				if as := c; c.Owner == owner || c.Owner == anyone {
					as.Owner = owner
					if legal, next := r.apply(state.(lock), as); legal {
						states = append(states, next)
					}
				}
			}
			if c.Completed > upTo {
				states = append(states, state)
			}
			return states
		},
	}
	return porcupine.CheckOperations(spec.ToModel(), operations)
}

func TestSmallHistoriesGetPorcupinesVerdict(t *testing.T) {
	const seeds = 120
	for _, shape := range shapes {
		legal := 0
		for seed := range seeds {
			sim := newSimulation(t, shape, seed)
			sim.crashes, sim.lies = 0.02*float64(seed%6), 0.25
			sim.run(10 + seed%28)
			h, r := read(t, sim.entries), rules{shape.parsed(t), shape.fenced}
			all, owners := steps(h, r.Model)
			for i, c := range all {
				if c.unknown() && owners != nil && (seed+i)%5 == 0 {
					all[i].Owner = anyone
				}
			}
			found, at := newSearch(t.Context(), r, all, baseSteps).run()
			if shape.clients == 0 && r.Name == "mutex" && !r.fenced {
				if _, stuck := linearize(all); (stuck == nil) != (found.Impasse == nil) || stuck != nil && stuck.Completed != at {
					t.Fatalf("seed %d: one pass is stuck at %+v, and the search at %d", seed, stuck, at)
				}
			}
			short, shortAt := newSearch(t.Context(), r, all, seed%60).run()
			if short.Doubt == "" && ((short.Impasse == nil) != (found.Impasse == nil) || shortAt != at) {
				t.Fatalf("%v, seed %d: %+v at %d with few steps, and else %+v at %d", shape, seed, short, shortAt, found, at)
			}
			var agrees bool
			if found.Impasse == nil {
				legal++
				agrees = found.Doubt == "" && unreduced(r, all, len(h.Events))
			} else {
				spec, window := found.Impasse.window(nil)
				agrees = !unreduced(r, all, at) && unreduced(r, all, at-1) && !porcupine.CheckOperations(spec, window)
				story := Teller{h, owners, func(text string, _ int) string { return text }, func(int64) string { return "" }}.
					Tell(found.Impasse)
				if len(story.Lines) > 9 {
					t.Errorf("%v, seed %d: the witness is too long: %q", shape, seed, story.Lines)
				}
			}
			if !agrees {
				t.Fatalf("%v, seed %d: %+v at %d\n%s", shape, seed, found, at, strings.Join(sim.entries, "\n"))
			}
		}
		if legal < seeds/10 || legal > 9*seeds/10 {
			t.Errorf("%v: %d of %d cases are legal, and both verdicts must be common", shape, legal, seeds)
		}
	}
}

func TestLegalHistoriesNeverFail(t *testing.T) {
	for _, shape := range shapes {
		for seed := range 12 {
			sim := newSimulation(t, shape, seed)
			sim.crashes = 0.02
			sim.run(20 + 50*seed)
			// A short one may not fill a semaphore, or name every client.
			if _, j := judged(t, sim); j.Exclusion.Impasse != nil || j.Fencing.Impasse != nil ||
				seed >= 6 && j.Exclusion.Doubt+j.Fencing.Doubt != "" {
				t.Fatalf("%v, seed %d: %+v", shape, seed, j)
			}
		}
	}
}

// planted returns a history with one violation, and its index.
func planted(t *testing.T, shape shape, seed, entries int, crashes float64, fence bool) (*simulation, int) {
	sim := newSimulation(t, shape, seed)
	sim.reserve(sim.permits + 1)
	sim.crashes = crashes
	sim.run(entries)
	sim.settle()
	fences := []int{sim.fence + 1, sim.fence + 1}
	if !fence {
		fences = nil
		for i := range sim.permits + 1 {
			fences = append(fences, sim.fence+1+i)
		}
	}
	index := sim.plant(fence, fences...)
	sim.fence += len(fences)
	sim.run(30)
	return sim, index
}

func TestPlantedViolationsNeverPass(t *testing.T) {
	for _, shape := range shapes {
		for seed := range 6 {
			fence := shape.fenced && seed%2 == 0
			if shape.clients == 0 && !fence {
				continue // with no owners, any unknown release explains one holder too many
			}
			sim, index := planted(t, shape, seed, 300+40*seed, 0.01, fence)
			_, j := judged(t, sim)
			found, other := j.Exclusion, j.Fencing
			if fence {
				found, other = other, found
			}
			if found.Impasse == nil || found.Impasse.Call.Completed != index || other.Impasse != nil {
				t.Fatalf("%v, seed %d: planted at %d, got %+v", shape, seed, index, j)
			}
		}
	}
}

func TestLongHistoriesAreDecided(t *testing.T) {
	for _, shape := range []shape{{"reentrant", 5, 5, true}, {"semaphore:2", 5, 5, false}} {
		sim, index := planted(t, shape, 1, 10_000, 0.004, false)
		h, j := judged(t, sim)
		all, _ := steps(h, shape.parsed(t))
		unknown := len(slices.DeleteFunc(all, func(c Call) bool { return !c.unknown() }))
		if found := j.Exclusion.Impasse; unknown < 36 || found == nil || found.Call.Completed != index {
			t.Errorf("%v with %d unknown calls: planted at %d, got %+v", shape, unknown, index, j)
		}
	}
}

func TestWorkGrowsWithTheLength(t *testing.T) {
	for _, shape := range []shape{{"reentrant", 10, 10, true}, {"semaphore:8", 20, 20, false}} {
		sim := newSimulation(t, shape, 1)
		sim.crashes = 0.004
		sim.run(5000)
		r := rules{shape.parsed(t), shape.fenced}
		all, _ := steps(read(t, sim.entries), r.Model)
		if found, _ := newSearch(t.Context(), r, all, 100*len(all)).run(); found != (Finding{}) {
			t.Errorf("%v: %+v", shape, found)
		}
	}
}

func TestAWideSemaphoreFailsByCounting(t *testing.T) {
	sim, index := planted(t, shape{"semaphore:8", 16, 16, false}, 1, 2000, 0.02, false)
	r := rules{Model: model.Semaphore(8)}
	all, _ := steps(read(t, sim.entries), r.Model)
	s := newSearch(t.Context(), r, all, 100*len(all))
	if found, at := s.run(); s.steps >= 0 || found.Impasse == nil || at != index {
		t.Errorf("planted at %d, got %+v at %d with %d steps left", index, found, at, s.steps)
	}
}

func TestASearchThatIsCutShortNeverPasses(t *testing.T) {
	sim, index := planted(t, shape{"semaphore:2", 5, 5, false}, 1, 300, 0.02, false)
	h, r := read(t, sim.entries), rules{Model: model.Semaphore(2)}
	all, _ := steps(h, r.Model)
	for bound := 0; bound < 1<<16; bound += 1 + bound/2 {
		found, at := newSearch(t.Context(), r, all, bound).run()
		if (found.Impasse == nil || at != index || bound == 0) && !strings.Contains(found.Doubt, "reached its bound") {
			t.Fatalf("with %d steps: %+v at %d", bound, found, at)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Judge(ctx, h, r.Model); !errors.Is(err, context.Canceled) {
		t.Errorf("an interrupted search gives %v", err)
	}
}
