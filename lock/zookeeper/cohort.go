package zookeeper

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"lockbench/lock"
)

// A client's term, from the servers' grant to the release of its node, has at most
// CohortTurns grants, and none begins later than CohortTime after the first.
const (
	CohortTurns = 1 << turnBits
	CohortTime  = 50 * time.Millisecond
	// turnBits of a token count the turns. The rest is the token of the term.
	turnBits = 6
)

// NewCohort opens the reference lock for threads that share a client. One of them queues
// on the servers, and then they pass the key among themselves, first come first served and
// with no request, until the term is over. So a client at the end of the line waits for at
// most CohortTurns grants to each client ahead of it.
func NewCohort(ctx context.Context, config lock.Config) (lock.Locker, error) {
	servers, err := New(ctx, config)
	if err != nil {
		return nil, err
	}
	return &cohort{Locker: servers, waiting: map[string][]chan *turn{}}, nil
}

type cohort struct {
	lock.Locker

	mu sync.Mutex
	// waiting has an entry while a thread holds the key or asks the servers for it. Each
	// thread behind that one is sent its turn, or nil to go and ask the servers itself.
	waiting map[string][]chan *turn
}

// turn is one grant in a term.
type turn struct {
	lock.Hold // of the term
	cohort    *cohort
	key       string
	number    uint64
	began     time.Time // the term
	released  sync.Once
}

func (c *cohort) Thread() lock.Locker { return c }

func (c *cohort) Acquire(ctx context.Context, key string) (lock.Hold, error) {
	t, err := c.await(ctx, key)
	switch {
	case err != nil:
		return nil, err
	case t != nil && !t.isLost(): // this process may have been frozen since it was sent
		return t, nil
	case t != nil:
		_ = t.Hold.Release(ctx) // it goes on in the background
	}
	term, err := c.Locker.Acquire(ctx, key)
	if err == nil && term.Token()>>(64-turnBits) != 0 {
		err = errors.Join(errors.New("the servers' transaction ids leave no room to count turns"), term.Release(ctx))
	}
	if err != nil {
		c.pass(key, nil)
		return nil, err
	}
	return &turn{Hold: term, cohort: c, key: key, began: time.Now()}, nil
}

// await returns when the threads before this one are done with the key.
func (c *cohort) await(ctx context.Context, key string) (*turn, error) {
	c.mu.Lock()
	line, busy := c.waiting[key]
	if !busy {
		c.waiting[key] = nil
		c.mu.Unlock()
		return nil, nil
	}
	own := make(chan *turn, 1)
	c.waiting[key] = append(line, own)
	c.mu.Unlock()
	select {
	case t := <-own:
		return t, nil
	case <-ctx.Done():
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	i := slices.Index(c.waiting[key], own)
	if i < 0 { // it was too late to give up
		return <-own, nil
	}
	c.waiting[key] = slices.Delete(c.waiting[key], i, i+1)
	return nil, ctx.Err()
}

// pass sends the next thread its turn, and says whether there is one.
func (c *cohort) pass(key string, next *turn) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	line := c.waiting[key]
	if len(line) == 0 {
		delete(c.waiting, key)
		return false
	}
	line[0] <- next
	c.waiting[key] = line[1:]
	return true
}

func (t *turn) Token() uint64 { return t.Hold.Token()<<turnBits | t.number }

func (t *turn) isLost() bool {
	select {
	case <-t.Lost():
		return true
	default:
		return false
	}
}

// Release gives the servers their turn if the term is over, or no thread waits.
func (t *turn) Release(ctx context.Context) (err error) {
	t.released.Do(func() {
		var next *turn
		if t.number+1 < CohortTurns && time.Since(t.began) < CohortTime && !t.isLost() {
			next = &turn{Hold: t.Hold, cohort: t.cohort, key: t.key, number: t.number + 1, began: t.began}
		}
		if !t.cohort.pass(t.key, next) || next == nil {
			err = t.Hold.Release(ctx)
		}
	})
	return err
}
