package bugs

import (
	"context"
	"slices"

	"lockbench/lock"
	"lockbench/lock/zookeeper/internal/locker"
	"lockbench/lock/zookeeper/internal/queue"
	"lockbench/lock/zookeeper/internal/session"
)

type writerBehind struct{ sound }

func newWriterBehind(l sound) lock.Locker { return writerBehind{l} }

func (l writerBehind) Read(ctx context.Context, key string) (lock.Hold, error) {
	return l.Bid(ctx, key, func(s *session.Session, dir string) locker.Claim { return anyWriter{queue.NewReader(s, dir)} })
}

// anyWriter waits until the line has no writer at all.
type anyWriter struct{ queue.Reader }

func (r anyWriter) Wait(ctx context.Context) (uint64, error) {
	return r.WaitBehind(ctx, func(v queue.View) (string, error) {
		_, err := v.Ahead(r.Name)
		v.Names = slices.DeleteFunc(v.Names, queue.Reads)
		return v.First(), err
	})
}

type lateDowngrade struct{ sound }

func newLateDowngrade(l sound) lock.Locker { return lateDowngrade{l} }

func (l lateDowngrade) Downgrade(ctx context.Context, key string, _ lock.Hold) (lock.Hold, error) {
	return l.Bid(ctx, key, func(s *session.Session, dir string) locker.Claim { return noLock{queue.NewReader(s, dir).Ticket} })
}
