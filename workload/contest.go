package workload

import (
	"context"
	"time"

	"lockbench/internal/clock"
)

// Contest has some workers meet on one key, whatever the load says of
// keys, times and timeouts. All workers must be parked and idle, and are so
// again afterwards.
type Contest struct {
	Pool    *Pool
	Workers []int
	// Patience is that of Drain.
	Patience time.Duration
}

// Rehearse has each worker take and release the key alone, and returns the
// longest time that this took.
func (c Contest) Rehearse(ctx context.Context) (slowest time.Duration, err error) {
	defer c.takeOver()()
	for i := 0; i < len(c.Workers) && err == nil; i++ {
		began := time.Now()
		c.Pool.Admit(c.Workers[i], "")
		err = c.serve(ctx)
		slowest = max(slowest, time.Since(began))
	}
	return slowest, err
}

// Play has one worker ask for the key, and the others once it is granted or has
// had its head start: a lock that is slow to grant must still have them ask in
// time. Whoever is granted the key keeps it until meanwhile returns. Then all
// are served.
func (c Contest) Play(ctx context.Context, first int, headStart time.Duration, meanwhile func()) error {
	defer c.takeOver()()
	p := c.Pool
	askedBefore, grantsBefore := map[int]int{}, 0
	for _, worker := range c.Workers {
		w := p.workers[worker]
		w.change(func() { w.keeping, askedBefore[w.id], grantsBefore = true, w.asks, grantsBefore+w.grants })
	}
	// met says whether the key has been granted, and so many workers have asked for it.
	met := func(workers int) func() bool {
		return func() bool {
			asked, grants := 0, 0
			for _, worker := range c.Workers {
				w := p.workers[worker]
				w.mu.Lock()
				asked, grants = asked+min(1, w.asks-askedBefore[w.id]), grants+w.grants
				w.mu.Unlock()
			}
			return asked >= workers && grants > grantsBefore
		}
	}

	p.Admit(first, "")
	clock.Await(ctx, headStart, met(1))
	for _, worker := range c.Workers {
		if worker != first {
			p.Admit(worker, "")
		}
	}
	// If nobody is granted it, serving them will tell whether they are stuck.
	if clock.Await(ctx, c.Patience/2, met(len(c.Workers))) {
		meanwhile()
	}
	for _, worker := range c.Workers {
		p.Keep(worker, false)
	}
	return c.serve(ctx)
}

func (c Contest) serve(ctx context.Context) error {
	return c.Pool.awaitIdle(ctx, c.Patience, func() bool { return true })
}

// takeOver sets the load's keys and holds aside, and returns what brings them back.
func (c Contest) takeOver() (handBack func()) {
	c.Pool.Focus(true)
	c.Pool.LimitHolds(0)
	return func() {
		c.Pool.Focus(false)
		c.Pool.LimitHolds(Unlimited)
	}
}
