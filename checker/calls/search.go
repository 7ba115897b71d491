package calls

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/anishathalye/porcupine"

	"lockbench/checker/model"
)

// The bounds of a search. They count work, so a verdict does not depend on the machine.
const (
	baseSteps    = 1 << 22
	stepsPerCall = 1 << 10
	// wordsPerStep is how much copying or comparing counts as a step.
	wordsPerStep = 16
	// maxWorlds bounds the memory of one stretch.
	maxWorlds = 1 << 17
)

// A cut is kept every so many moves, to go back to, unless it has too many worlds.
const (
	movesPerCut  = 32
	worldsPerCut = 64
)

func stepsFor(all []Call) int { return baseSteps + stepsPerCall*len(all) }

// move is the invoke or the completion of a call.
type move struct {
	at, call  int
	completes bool
}

// moves come in the order of the file.
func moves(all []Call) (list []move) {
	for i, c := range all {
		if list = append(list, move{c.Invoked, i, false}); !c.unknown() {
			list = append(list, move{c.Completed, i, true})
		}
	}
	slices.SortFunc(list, func(a, b move) int { return cmp.Compare(a.at, b.at) })
	return list
}

// cut is all that the rest of a history needs to know of its beginning.
type cut struct {
	next   int   // the move after it
	open   []int // the known calls under way
	worlds []*world
}

// search looks for a legal order. Porcupine's memory grows with the square of what it
// is given, so the history is cut at each completion, and the worlds are carried over.
type search struct {
	ctx   context.Context
	rules rules
	calls []Call
	moves []move
	// lone says, by call, that no call of its owner's could change places with it.
	lone   []bool
	pools  map[pool]int
	pooled [][]int // by pool, its calls in the order of their invokes
	now    int     // the place in the file
	steps  int     // that are left
}

func newSearch(ctx context.Context, r rules, all []Call, steps int) *search {
	s := &search{ctx: ctx, rules: r, calls: all, moves: moves(all), pools: map[pool]int{}, steps: steps}
	s.lone = make([]bool, len(all))
	open, latest := map[int]int{}, map[int]int{} // by owner: how many known calls, and the last one invoked
	for _, m := range s.moves {
		switch c := all[m.call]; {
		case c.unknown():
			if _, exists := s.pools[pool{c.Action, c.Owner}]; !exists {
				s.pools[pool{c.Action, c.Owner}], s.pooled = len(s.pooled), append(s.pooled, nil)
			}
			at := s.pools[pool{c.Action, c.Owner}]
			s.pooled[at] = append(s.pooled[at], m.call)
		case m.completes:
			_, own := s.pools[pool{opposite(c.Action), c.Owner}]
			_, anyones := s.pools[pool{opposite(c.Action), anyone}]
			s.lone[m.call] = s.lone[m.call] && latest[c.Owner] == m.call && !own && !anyones
			open[c.Owner]--
		default:
			s.lone[m.call], latest[c.Owner] = open[c.Owner] == 0, m.call
			open[c.Owner]++
		}
	}
	return s
}

// spend reports whether the search may go on.
func (s *search) spend(steps int) bool {
	s.steps -= steps
	return s.steps >= 0
}

// run also returns the place in the file at which it ended.
//
// Nearly all of a sound lock's history is explained by the likeliest order, in which
// acquires take effect at their completions and releases at their invokes. Where that
// is stuck, every order is tried, from further and further back. Only a search that
// has left out no order since the beginning can show that there is none.
func (s *search) run() (Finding, int) {
	// The first cut has every world that is possible there. The others may lack some.
	cuts := []cut{{worlds: []*world{{used: make([]int32, len(s.pooled))}}}}
	for at := cuts[0]; at.next < len(s.moves); {
		var ok bool
		goal := min(at.next+movesPerCut, len(s.moves))
		at, ok = s.advance(at, goal, false)
		for back, furthest := 1, at; !ok; back *= 4 {
			cuts = cuts[:max(1, len(cuts)-back+1)]
			at, ok = s.advance(cuts[len(cuts)-1], goal, true)
			if at.next > furthest.next && s.steps >= 0 {
				furthest = at
			}
			switch {
			case s.steps < 0:
				return s.giveUp(furthest)
			case len(cuts) > 1:
			case ok:
				cuts[0] = at
			default:
				return Finding{Impasse: s.impasse(at)}, s.now
			}
		}
		if len(at.worlds) <= worldsPerCut && at.next > cuts[len(cuts)-1].next {
			cuts = append(cuts, at)
		}
	}
	return Finding{}, s.now
}

// giveUp ends a search that is out of steps, and was stuck after a cut. Counting may
// still show that no order gets further.
func (s *search) giveUp(stuck cut) (Finding, int) {
	at := s.moves[stuck.next].at
	if s.moves[stuck.next].completes && s.overdrawn(s.moves[:stuck.next+1]) {
		return Finding{Impasse: s.impasse(stuck)}, at
	}
	return Finding{Doubt: fmt.Sprintf("the search for a legal order reached its bound at index %d: "+
		"too many calls overlap or have unknown outcomes", at)}, at
}

// overdrawn says whether, after some moves, an owner has released more than it may
// have acquired, or the model refuses the holds that no release can have ended.
func (s *search) overdrawn(moves []move) bool {
	least, most := map[int]int{}, map[int]int{} // holds, by owner
	for _, m := range moves {
		switch c := s.calls[m.call]; {
		case c.Owner == anyone:
			return false
		case c.Action == model.Acquire && m.completes:
			least[c.Owner]++
		case c.Action == model.Acquire:
			most[c.Owner]++
		case m.completes:
			most[c.Owner]--
		default:
			least[c.Owner]--
		}
	}
	var held []model.Claim
	for _, owner := range slices.Sorted(maps.Keys(least)) {
		if most[owner] < 0 {
			return true
		}
		for range least[owner] {
			if !s.rules.Admits(held, model.Claim{Owner: owner}) {
				return true
			}
			held = append(held, model.Claim{Owner: owner})
		}
	}
	return false
}

// advance follows the moves up to a goal. If it is stuck, it returns the cut before that move.
func (s *search) advance(at cut, goal int, everyOrder bool) (cut, bool) {
	at.open = slices.Clone(at.open)
	for ; at.next < goal; at.next++ {
		m := s.moves[at.next]
		if s.now = m.at; s.ctx.Err() != nil {
			s.steps = -1
		}
		// A lone call loses nothing by the likeliest order: it only keeps others out for less long.
		floats := func(call int) bool { return everyOrder && !s.lone[call] }
		switch c := s.calls[m.call]; {
		case c.unknown():
		case m.completes:
			at.open = slices.DeleteFunc(at.open, func(call int) bool { return call == m.call })
			others := slices.DeleteFunc(slices.Clone(at.open), func(call int) bool { return !floats(call) })
			next := s.complete(at.worlds, m.call, others)
			if len(next) == 0 {
				return at, false
			}
			at.worlds = next
		default:
			if at.open = append(at.open, m.call); c.Action == model.Release && !floats(m.call) {
				at.worlds = s.releaseAtOnce(at.worlds, m.call)
			}
		}
		if !s.spend(len(at.open) / wordsPerStep) {
			return at, false
		}
	}
	return at, true
}

// takeEarly finds the worlds in which a call has taken effect before its completion.
func (s *search) takeEarly(w *world, call int, found func(*world)) {
	s.ways(w, call, func(next *world) {
		at, _ := slices.BinarySearch(w.early, call)
		found(&world{next.lock, slices.Insert(slices.Clip(w.early), at, call), next.used, next.last})
	})
}

// releaseAtOnce lets a release take effect at its invoke, in the worlds where it can.
func (s *search) releaseAtOnce(before []*world, call int) (after []*world) {
	for _, w := range before {
		if s.take(w, call, s.calls[call].Owner) == nil {
			after = append(after, w)
		} else {
			s.takeEarly(w, call, func(next *world) { after = append(after, next) })
		}
	}
	return after
}

// complete returns the worlds in which a call has taken effect, after any of the others
// that are open. What has not done so by then still can in the next stretch.
func (s *search) complete(before []*world, due int, others []int) []*world {
	after, seen := s.newWorlds(), s.newWorlds()
	var start []*world
	for _, w := range before {
		if at, early := slices.BinarySearch(w.early, due); early {
			after.add(&world{w.lock, slices.Concat(w.early[:at], w.early[at+1:]), w.used, w.last})
		} else if len(others) == 0 || seen.add(w) {
			start = append(start, w)
		}
	}
	// Porcupine stops at the first order that it finds, and all are wanted. So the call
	// that is due notes where it leads, and is then refused.
	step := func(from []*world, call int) (fresh []*world) {
		for _, w := range from {
			switch {
			case !s.spend(1):
			case call == due:
				s.ways(w, call, func(next *world) { after.add(next) })
			case !w.took(call):
				s.takeEarly(w, call, func(next *world) {
					if seen.add(next) {
						fresh = append(fresh, next)
					}
				})
			}
		}
		if len(seen.alike) > maxWorlds {
			s.steps = -1
		}
		return fresh
	}
	if len(others) == 0 || len(start) == 0 {
		step(start, due)
		return after.list()
	}
	stretch := []porcupine.Operation{{Input: due, Return: 1}}
	for _, call := range others {
		stretch = append(stretch, porcupine.Operation{Input: call, Return: 1})
	}
	porcupine.CheckOperations(porcupine.Model{
		Init: func() any { return start },
		Step: func(from, call, _ any) (bool, any) {
			fresh := step(from.([]*world), call.(int))
			return len(fresh) > 0, fresh
		},
		Equal: func(a, b any) bool { return slices.Equal(a.([]*world), b.([]*world)) },
	}, stretch)
	return after.list()
}

// impasse tells of the move after a cut, by the world that assumes least.
func (s *search) impasse(at cut) *Impasse {
	assumed := func(w *world) int {
		n := len(w.early)
		for _, used := range w.used {
			n += int(used)
		}
		return n
	}
	plainest := slices.MinFunc(at.worlds, func(a, b *world) int { return cmp.Compare(assumed(a), assumed(b)) })
	var order []Call
	for t := plainest.last; t != nil; t = t.before {
		c := s.calls[t.call]
		c.Owner = t.owner
		order = append(order, c)
	}
	slices.Reverse(order)
	return &Impasse{s.calls[s.moves[at.next].call], order, s.rules}
}
