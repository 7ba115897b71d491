package recipetest

import (
	"sync"
	"testing"
)

// Group runs subtests side by side. They mostly wait for leases, so t.Parallel's
// limit of one for each core would only waste time. Its maker must call Wait.
type Group struct {
	*testing.T
	sync.WaitGroup
}

// Start is Run in the background.
func (g *Group) Start(name string, test func(*testing.T)) {
	g.Go(func() { g.Run(name, test) })
}

// Together runs a subtest for each case, all at once, and waits for them.
func Together[T any](t *testing.T, cases map[string]T, test func(*testing.T, T)) {
	g := &Group{T: t}
	defer g.Wait()
	for name, c := range cases {
		g.Start(name, func(t *testing.T) { test(t, c) })
	}
}
