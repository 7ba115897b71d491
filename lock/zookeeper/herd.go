package zookeeper

import (
	"context"

	"lockbench/lock"
	"lockbench/lock/zookeeper/internal/locker"
	"lockbench/lock/zookeeper/internal/queue"
	"lockbench/lock/zookeeper/internal/session"
)

// NewHerd opens a lock with the same queue as New, but every waiter watches the
// whole of it. It is as correct, and each release wakes them all.
func NewHerd(ctx context.Context, config lock.Config) (lock.Locker, error) {
	return locker.Open(ctx, config, func(s *session.Session, dir string) locker.Claim {
		return herdTicket{queue.NewTicket(s, dir)}
	})
}

type herdTicket struct{ *queue.Ticket }

func (t herdTicket) Wait(ctx context.Context) (uint64, error) {
	if err := t.Admit(ctx, t.Name); err != nil {
		return 0, err
	}
	for {
		view, watch, err := t.ListAndWatch()
		if err != nil {
			return 0, err
		}
		if ahead, err := view.Ahead(t.Name); err != nil || ahead == "" {
			return view.Token(), err
		}
		if _, err := watch.Wait(ctx); err != nil {
			return 0, err
		}
	}
}
