package checker

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sort"

	"github.com/anishathalye/porcupine"

	"lockbench/history"
)

// The bounds of a search. Steps stand for time, so that a verdict does not
// depend on the machine: they take some tens of seconds.
const (
	searchSteps = 200_000_000
	searchBytes = 512 << 20
	// windowCalls is the least that is worth a search of its own.
	windowCalls = 128
	never       = math.MaxInt32
)

var errSearchBound = errors.New("the search for an order reached its bound on time or memory")

// call is an operation of Jepsen's that did not fail, at its positions in the file.
type call struct {
	op                 history.Op // End closes a window
	invoked, completed int        // never if the outcome is unknown
	rank               int        // among the unknown ones of its kind
}

// calls pairs invokes with outcomes. They come in the order of their invokes.
func calls(events []history.Event) []call {
	var all []call
	open := map[int]int{}
	for position, e := range events {
		switch {
		case e.Op != history.Acquire && e.Op != history.Release:
		case e.Type == history.Invoke:
			open[e.Worker] = len(all)
			all = append(all, call{op: e.Op, invoked: position, completed: never})
		case e.Type == history.OK:
			all[open[e.Worker]].completed = position
		case e.Type == history.Fail:
			all[open[e.Worker]].op = 0
		}
	}
	kept := all[:0]
	for _, c := range all {
		if c.op != 0 {
			kept = append(kept, c)
		}
	}
	return kept
}

// knossosState is a mutex with no owner. Unknown calls of one kind differ only in
// when they may begin, so it takes them in that order, which spares the search
// their permutations. Those left at the end of the window never took effect.
type knossosState struct {
	held, ended bool
	unknown     [history.Release + 1]int
}

func (s knossosState) apply(c call) (bool, knossosState) {
	if c.op == history.End {
		s.ended = true
		return true, s
	}
	if c.completed == never {
		if s.unknown[c.op] != c.rank {
			return false, s
		}
		if s.unknown[c.op]++; s.ended {
			return true, s
		}
	}
	legal := s.held == (c.op == history.Release)
	s.held = !s.held
	return legal, s
}

// search looks for orders of Jepsen's calls, unshrunk, within one budget.
type search struct {
	steps, bytes int
}

// operations is a window as known at a position: what completes later is unknown.
func operations(window []call, upTo int) []porcupine.Operation {
	var ops []porcupine.Operation
	var ranks [history.Release + 1]int
	for _, c := range window {
		if c.invoked > upTo {
			break
		}
		if c.completed > upTo {
			c.completed, c.rank = never, ranks[c.op]
			ranks[c.op]++
		}
		ops = append(ops, porcupine.Operation{Input: c, Call: int64(c.invoked), Return: int64(c.completed)})
	}
	return append(ops, porcupine.Operation{Input: call{op: history.End}, Call: int64(upTo + 1), Return: int64(upTo + 1)})
}

func knossosMutex(held bool) porcupine.Model {
	return porcupine.Model{
		Init: func() any { return knossosState{held: held} },
		Step: func(state, input, _ any) (bool, any) { return state.(knossosState).apply(input.(call)) },
		DescribeState: func(state any) string {
			if state.(knossosState).held {
				return "held"
			}
			return "free"
		},
	}
}

func (s *search) linearizable(ctx context.Context, held bool, ops []porcupine.Operation) (bool, error) {
	// Porcupine keeps a set of operations, a bit each, for each step that is legal.
	model, states, exhausted := knossosMutex(held), s.bytes/(len(ops)/8+128), false
	step := model.Step
	model.Step = func(state, input, output any) (bool, any) {
		s.steps--
		if exhausted = exhausted || s.steps < 0 || states < 0 || ctx.Err() != nil; exhausted {
			return false, state
		}
		legal, next := step(state, input, output)
		if legal {
			states--
		}
		return legal, next
	}
	if legal := porcupine.CheckOperations(model, ops); legal || !exhausted {
		return legal, nil
	}
	return false, errSearchBound
}

// impasse is the first completion that no order can explain, and its window.
type impasse struct {
	position int
	window   []call
	held     bool // at the window's start
}

// firstImpasse cuts the history where no call is open. There every order leaves
// the mutex the same, since each call flips it.
func (s *search) firstImpasse(ctx context.Context, all []call) (*impasse, error) {
	for held := false; len(all) > 0; {
		size, reach := 0, -1
		var completions []int
		for ; size < len(all) && (size < windowCalls || all[size].invoked < reach); size++ {
			reach = max(reach, all[size].completed)
			if all[size].completed != never {
				completions = append(completions, all[size].completed)
			}
		}
		window := all[:size]
		sort.Ints(completions)
		var err error
		illegal := func(i int) bool {
			legal, cause := s.linearizable(ctx, held, operations(window, completions[i]))
			err = cause
			return !legal
		}
		if last := len(completions) - 1; last >= 0 && illegal(last) {
			if err != nil {
				return nil, fmt.Errorf("%w, from entry %d on", err, window[0].invoked)
			}
			// Only a prefix that is proved illegal counts, should the budget run out.
			first := sort.Search(last, func(i int) bool { return illegal(i) && err == nil })
			return &impasse{completions[first], window, held}, nil
		}
		all, held = all[size:], held != (size%2 == 1)
	}
	return nil, nil
}
