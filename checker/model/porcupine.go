package model

import (
	"cmp"
	"maps"
	"slices"

	"github.com/anishathalye/porcupine"
)

// Action is what a Step does.
type Action int

// The actions.
const (
	Acquire Action = iota
	Release
	Observe
)

// Step is the input of one of Porcupine's operations. It has no output.
type Step struct {
	Action Action
	Claim
	// Token is that of an Acquire. It is 0 if there is none, or it is not to be judged.
	Token uint64
	// Leader is whom the owner of an Observe learns of.
	Leader int
}

// State is a lock between two steps. A step makes a new one and leaves it as it was.
type State struct {
	// Held is sorted, so that equal states look alike.
	Held []Claim
	// Fence is the highest token so far.
	Fence uint64

	leaders []int
	learnt  map[int]int // by observer, a place in leaders
}

// Holding returns the state in which these claims are held.
func Holding(claims []Claim) State {
	return State{Held: slices.SortedFunc(slices.Values(claims), compareClaims)}
}

// Porcupine returns the model as Porcupine takes it, starting from a state.
func (m Model) Porcupine(start State) porcupine.Model {
	return porcupine.Model{
		Init:  func() any { return start },
		Step:  func(state, input, _ any) (bool, any) { return m.Step(state.(State), input.(Step)) },
		Equal: func(a, b any) bool { return a.(State).Equal(b.(State)) },
	}
}

// Step says whether a step is legal in a state and, if so, where it leads.
func (m Model) Step(s State, step Step) (legal bool, next State) {
	at, holds := slices.BinarySearchFunc(s.Held, step.Claim, compareClaims)
	switch {
	case step.Action == Acquire && m.Admits(s.Held, step.Claim) && m.allowsToken(s, step):
		s.Held = slices.Insert(slices.Clip(s.Held), at, step.Claim)
		s.Fence = max(s.Fence, step.Token)
		if m.Learns != nil {
			s.leaders = append(slices.Clip(s.leaders), step.Owner)
		}
		return true, s
	case step.Action == Release && holds:
		s.Held = slices.Concat(s.Held[:at], s.Held[at+1:])
		return true, s
	case step.Action == Observe && m.Learns != nil:
		last := s.learnt[step.Owner]
		further := m.Learns(s.leaders[last:], step.Leader)
		learnt := map[int]int{}
		maps.Copy(learnt, s.learnt)
		learnt[step.Owner], s.learnt = last+further, learnt
		return further >= 0, s
	}
	return false, s
}

func (m Model) allowsToken(s State, step Step) bool {
	return step.Token == 0 || m.Token(s.Held, step.Claim).Allows(s.Fence, step.Token)
}

// Allows says whether a token may follow the highest so far.
func (r TokenRule) Allows(highest, token uint64) bool {
	switch r {
	case HigherToken:
		return token > highest
	case SameToken:
		return token == highest || token == 0
	}
	return true
}

// Equal says whether the same steps are legal from both states.
func (s State) Equal(other State) bool {
	return s.Fence == other.Fence && slices.Equal(s.Held, other.Held) &&
		slices.Equal(s.leaders, other.leaders) && maps.Equal(s.learnt, other.learnt)
}

func compareClaims(a, b Claim) int {
	switch {
	case a.Owner != b.Owner || a.Reads == b.Reads:
		return cmp.Compare(a.Owner, b.Owner)
	case a.Reads:
		return -1
	}
	return 1
}
