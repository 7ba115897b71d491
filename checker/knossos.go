package checker

import (
	"cmp"
	"math"
	"slices"

	"lockbench/history"
)

const never = math.MaxInt32

// call is an operation of Jepsen's that did not fail, at its positions in the file.
type call struct {
	op                 history.Op
	invoked, completed int // never if the outcome is unknown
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
	return slices.DeleteFunc(all, func(c call) bool { return c.op == 0 })
}

func opposite(op history.Op) history.Op { return history.Acquire + history.Release - op }

// linearize orders whole, unshrunk calls on Knossos's mutex, which has no owner.
// It returns the order so far and, if there is one, the first call to complete
// that no order can explain.
//
// It never has to backtrack. Calls of one kind differ only in when they must
// have taken effect, and one that is put off can still be taken later. So each
// takes effect as late as it can and, where it needs the opposite call first,
// uses the most urgent one that is open.
func linearize(all []call) (order []call, impasse *call) {
	byUrgency := func(a, b call) int { return cmp.Compare(a.completed, b.completed) }
	var open [history.Release + 1][]call // not yet in the order, the most urgent first
	take := func(op history.Op) { order, open[op] = append(order, open[op][0]), open[op][1:] }
	// Unknown calls pile up, so they are kept apart from the list that is inserted into.
	var unknown [history.Release + 1][]call

	for _, due := range slices.SortedFunc(slices.Values(all), byUrgency) {
		if due.completed == never {
			break
		}
		for ; len(all) > 0 && all[0].invoked < due.completed; all = all[1:] {
			if c := all[0]; c.completed == never {
				unknown[c.op] = append(unknown[c.op], c)
			} else {
				at, _ := slices.BinarySearchFunc(open[c.op], c, byUrgency)
				open[c.op] = slices.Insert(open[c.op], at, c)
			}
		}
		if len(open[due.op]) == 0 || open[due.op][0] != due {
			continue // it has taken effect already
		}
		switch held, first := len(order)%2 == 1, opposite(due.op); {
		case held == (due.op == history.Release):
		case len(open[first]) > 0:
			take(first)
		case len(unknown[first]) > 0:
			order, unknown[first] = append(order, unknown[first][0]), unknown[first][1:]
		default:
			return order, &due
		}
		take(due.op)
	}
	return order, nil
}
