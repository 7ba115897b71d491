package calls

import (
	"cmp"
	"slices"

	"lockbench/checker/model"
	"lockbench/history/jepsen"
)

func opposite(action model.Action) model.Action { return model.Acquire + model.Release - action }

// linearize orders whole, unshrunk calls on Knossos's mutex, which has no owner.
// It returns the order so far and, if there is one, the first call to complete
// that no order can explain.
//
// It never has to backtrack. Calls of one kind differ only in when they must
// have taken effect, and one that is put off can still be taken later. So each
// takes effect as late as it can and, where it needs the opposite call first,
// uses the most urgent one that is open.
func linearize(all []Call) (order []Call, impasse *Call) {
	byUrgency := func(a, b Call) int { return cmp.Compare(a.Completed, b.Completed) }
	var open [model.Release + 1][]Call // not yet in the order, the most urgent first
	take := func(op model.Action) { order, open[op] = append(order, open[op][0]), open[op][1:] }
	// Unknown calls pile up, so they are kept apart from the list that is inserted into.
	var unknown [model.Release + 1][]Call

	for _, due := range slices.SortedFunc(slices.Values(all), byUrgency) {
		if due.Completed == jepsen.Never {
			break
		}
		for ; len(all) > 0 && all[0].Invoked < due.Completed; all = all[1:] {
			if c := all[0]; c.Completed == jepsen.Never {
				unknown[c.Action] = append(unknown[c.Action], c)
			} else {
				at, _ := slices.BinarySearchFunc(open[c.Action], c, byUrgency)
				open[c.Action] = slices.Insert(open[c.Action], at, c)
			}
		}
		if len(open[due.Action]) == 0 || open[due.Action][0] != due {
			continue // it has taken effect already
		}
		switch held, first := len(order)%2 == 1, opposite(due.Action); {
		case held == (due.Action == model.Release):
		case len(open[first]) > 0:
			take(first)
		case len(unknown[first]) > 0:
			order, unknown[first] = append(order, unknown[first][0]), unknown[first][1:]
		default:
			return order, &due
		}
		take(due.Action)
	}
	return order, nil
}
