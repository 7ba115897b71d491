package zookeeper

import (
	"context"
	"errors"
	"fmt"

	"lockbench/lock"
	"lockbench/lock/zookeeper/internal/locker"
	"lockbench/lock/zookeeper/internal/queue"
	"lockbench/lock/zookeeper/internal/session"
)

// reference has every ability. Each kind of lock is another way to wait in the same line.
type reference struct{ *locker.Locker }

var _ interface {
	lock.Sharer
	lock.Reentrant
	lock.ReadWriter
	lock.Downgrader
	lock.Semaphore
	lock.Elector
} = reference{}

func (r reference) Thread() lock.Locker { return r }

// Reenter sends nothing.
func (reference) Reenter(_ context.Context, _ string, held lock.Hold) (lock.Hold, error) {
	return locker.Reenter(held)
}

func (r reference) Read(ctx context.Context, key string) (lock.Hold, error) {
	return r.Bid(ctx, key, func(s *session.Session, dir string) locker.Claim { return queue.NewReader(s, dir) })
}

func (r reference) Write(ctx context.Context, key string) (lock.Hold, error) {
	return r.Acquire(ctx, key)
}

func (r reference) Downgrade(ctx context.Context, key string, write lock.Hold) (lock.Hold, error) {
	writer, ok := locker.ClaimOf(write).(*queue.Ticket)
	if !ok {
		return nil, errors.New("only a writer can downgrade")
	}
	return r.Bid(ctx, key, func(s *session.Session, dir string) locker.Claim {
		return queue.Downgraded{Reader: queue.NewReader(s, dir), Writer: writer}
	})
}

func (r reference) Permit(ctx context.Context, key string, permits int) (lock.Hold, error) {
	if permits < 1 {
		return nil, fmt.Errorf("a semaphore has at least one permit, not %d", permits)
	}
	return r.Bid(ctx, key, func(s *session.Session, dir string) locker.Claim { return queue.NewPermit(s, dir, permits) })
}

func (r reference) Campaign(ctx context.Context, key, name string) (lock.Hold, error) {
	if len(name) > session.MaxKey {
		return nil, fmt.Errorf("the name has %d bytes, and the limit is %d", len(name), session.MaxKey)
	}
	return r.Bid(ctx, key, func(s *session.Session, dir string) locker.Claim { return queue.NewCandidate(s, dir, name) })
}

func (r reference) Leader(ctx context.Context, key string) (string, error) {
	return r.Query(ctx, key, func(s *session.Session, dir string) (string, error) {
		return queue.Line{Session: s, Dir: dir}.Leader(queue.View.First)
	})
}
