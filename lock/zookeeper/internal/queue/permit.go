package queue

import (
	"context"
	"errors"

	"github.com/go-zookeeper/zk"

	"lockbench/lock/zookeeper/internal/locker"
	"lockbench/lock/zookeeper/internal/session"
)

// Permit is a ticket that holds once it is among the first so many. Holders leave in any
// order, so the first waiter watches the whole line. Each other watches the waiter ahead,
// which touches its own node as it is served. So a release wakes two clients at most.
type Permit struct {
	*Ticket
	Permits int
}

// NewPermit makes a ticket for the semaphore in a directory.
func NewPermit(s *session.Session, dir string, permits int) Permit {
	return Permit{NewTagged(s, dir, "permit"), permits}
}

// Before counts the nodes that are ahead of the given one.
func (v View) Before(name string) (nodes int) {
	own, _ := Number(name)
	for _, other := range v.Names {
		if n, ok := Number(other); ok && n < own {
			nodes++
		}
	}
	return nodes
}

// Wait returns a token that never falls, though holders may share it.
func (p Permit) Wait(ctx context.Context) (uint64, error) {
	if err := p.Admit(ctx, p.Name); err != nil {
		return 0, err
	}
	for {
		view, err := p.List()
		if err != nil {
			return 0, err
		}
		ahead, err := view.Ahead(p.Name)
		switch before := view.Before(p.Name); {
		case err != nil:
		case before < p.Permits && before == len(view.Names)-1:
			return view.Token(), nil
		case before < p.Permits:
			return view.Token(), p.touch()
		case before == p.Permits:
			err = p.awaitDeparture(ctx, before)
		default:
			err = p.awaitServed(ctx, ahead, before)
		}
		if err != nil {
			return 0, err
		}
	}
}

// touch wakes the waiter behind. If the node is gone, that has woken it.
func (p Permit) touch() error {
	err := session.Retry(func() error {
		return p.Write(func(c *zk.Conn) error {
			_, err := c.Set(p.Path(p.Name), nil, -1)
			return err
		})
	})
	if errors.Is(err, zk.ErrNoNode) {
		return locker.ErrRejoin
	}
	return err
}

// awaitDeparture waits for any change to the line, unless fewer are ahead by now.
func (p Permit) awaitDeparture(ctx context.Context, before int) error {
	view, watch, err := p.ListAndWatch()
	if err == nil && view.Before(p.Name) == before {
		_, err = watch.Wait(ctx)
	}
	return err
}

// awaitServed waits until the node ahead is touched or gone.
func (p Permit) awaitServed(ctx context.Context, ahead string, before int) error {
	var stat *zk.Stat
	watch, err := p.Watch(p.Path(ahead), func(c *zk.Conn) (events <-chan zk.Event, err error) {
		_, stat, events, err = c.GetW(p.Path(ahead))
		return events, err
	})
	switch {
	case err != nil:
		return session.Ignore(zk.ErrNoNode, err)
	case stat.Version > 0: // it was touched already
		return p.awaitDeparture(ctx, before)
	}
	_, err = watch.Wait(ctx)
	return err
}
