package calls

import (
	"slices"

	"github.com/anishathalye/porcupine"

	"lockbench/checker/model"
)

// drawnCalls is how many calls before an impasse are drawn. Porcupine tries
// their every order.
const drawnCalls = 12

// after returns the lock after the first so many calls of the order.
func (i *Impasse) after(calls int) (l lock) {
	for _, c := range i.Order[:calls] {
		_, l = i.rules.apply(l, c)
	}
	return l
}

// holds returns the acquires of the order that it does not release.
func (i *Impasse) holds() (holds []Call) {
	released := map[int]int{}
	for _, c := range slices.Backward(i.Order) {
		switch {
		case c.Action == model.Release:
			released[c.Owner]++
		case released[c.Owner] > 0:
			released[c.Owner]--
		default:
			holds = append(holds, c)
		}
	}
	slices.Reverse(holds)
	return holds
}

// window returns the end of the order and the call that cannot follow it, with a
// model that starts where they do, for Porcupine to draw. Its rows are left to the caller.
func (i *Impasse) window(describe func(model.State) string) (porcupine.Model, []porcupine.Operation) {
	first := max(0, len(i.Order)-drawnCalls)
	var window []porcupine.Operation
	for _, c := range slices.Concat(i.Order[first:], []Call{i.Call}) {
		window = append(window,
			porcupine.Operation{Input: c, Call: int64(c.Invoked), Return: int64(min(c.Completed, i.Call.Completed))})
	}
	start := i.after(first)
	return porcupine.Model{
		Init:          func() any { return start },
		Step:          func(l, c, _ any) (bool, any) { return i.rules.apply(l.(lock), c.(Call)) },
		Equal:         func(a, b any) bool { return a.(lock).equal(b.(lock)) },
		DescribeState: func(l any) string { return describe(l.(lock).State) },
	}, window
}
