package checker

import (
	"cmp"

	"github.com/anishathalye/porcupine"
)

// nobody owns a mutex that is free.
const nobody = -1

// step is an input to ownedMutex.
type step struct {
	owner   int
	acquire bool
}

// ownedMutex is the specification that exclusion is checked against.
var ownedMutex = porcupine.Model{
	Init: func() any { return nobody },
	Step: func(state, input, _ any) (bool, any) {
		s := input.(step)
		if s.acquire {
			return state == nobody, s.owner
		}
		return state == s.owner, nobody
	},
}

// window shrinks each hold to an acquire at its start and a release at its end.
func window(holds ...*tenure) []porcupine.Operation {
	var operations []porcupine.Operation
	for i, h := range holds {
		operations = append(operations,
			porcupine.Operation{ClientId: i, Input: step{i, true}, Call: h.start.time, Return: h.start.time},
			porcupine.Operation{ClientId: i, Input: step{i, false}, Call: h.end.time, Return: h.end.time})
	}
	return operations
}

// shapes remembers Porcupine's verdicts on windows of two holds. A verdict
// depends only on the order of the four stamps, so each order is searched once.
type shapes [3 * 3 * 3 * 3 * 3 * 3]struct{ searched, legal bool }

func (s *shapes) linearizable(a, b *tenure) bool {
	stamps, order := [...]int64{a.start.time, a.end.time, b.start.time, b.end.time}, 0
	for i, x := range stamps {
		for _, y := range stamps[i+1:] {
			order = 3*order + 1 + cmp.Compare(x, y)
		}
	}
	shape := &s[order]
	if !shape.searched {
		shape.searched, shape.legal = true, porcupine.CheckOperations(ownedMutex, window(a, b))
	}
	return shape.legal
}
