package bugs

import (
	"context"
	"errors"
	"slices"

	"lockbench/lock"
	"lockbench/lock/zookeeper/internal/locker"
	"lockbench/lock/zookeeper/internal/queue"
	"lockbench/lock/zookeeper/internal/session"
)

// permitsBy makes the reference with a wrapper around each ticket of a semaphore.
func permitsBy(wrap func(queue.Permit) locker.Claim) lock.Factory {
	return amend(func(l sound) lock.Locker { return semaphore{l, wrap} })
}

type semaphore struct {
	sound
	wrap func(queue.Permit) locker.Claim
}

func (l semaphore) Permit(ctx context.Context, key string, permits int) (lock.Hold, error) {
	return l.Bid(ctx, key, func(s *session.Session, dir string) locker.Claim {
		return l.wrap(queue.NewPermit(s, dir, permits))
	})
}

// oneWatched waits for the node that is as many places ahead as there are permits, as
// if holders left in the order in which they came.
type oneWatched struct{ queue.Permit }

func newOneWatched(p queue.Permit) locker.Claim { return oneWatched{p} }

func (p oneWatched) Wait(ctx context.Context) (uint64, error) {
	return p.WaitBehind(ctx, func(v queue.View) (string, error) {
		_, err := v.Ahead(p.Name)
		i := slices.IndexFunc(v.Names, func(name string) bool { return v.Before(name) == v.Before(p.Name)-p.Permits })
		if i < 0 {
			return "", err
		}
		return v.Names[i], err
	})
}

// counter makes its node only once it has seen room for it, and then holds.
type counter struct{ queue.Permit }

func newCounter(p queue.Permit) locker.Claim { return counter{p} }

func (p counter) Join(ctx context.Context) error {
	for {
		view, watch, err := p.ListAndWatch()
		if errors.Is(err, locker.ErrRejoin) || err == nil && len(view.Names) < p.Permits { // the first: no directory
			return p.Permit.Join(ctx)
		}
		if err == nil {
			_, err = watch.Wait(ctx)
		}
		if err != nil {
			return err
		}
	}
}

func (counter) Wait(context.Context) (uint64, error) { return 0, nil }
