package redis

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"math"

	"github.com/go-redsync/redsync/v4"
	redsyncredis "github.com/go-redsync/redsync/v4/redis"
	adapter "github.com/go-redsync/redsync/v4/redis/goredis/v9"

	"lockbench/lock"
	"lockbench/lock/redis/internal/session"
)

// NewRedlock opens redsync's Redlock, which holds a key on a majority of
// independent servers. Waiters poll at redsync's own pace, every 50 to 250 ms.
// The holder calls Extend, and is told when that has not worked in time. There
// is no token.
func NewRedlock(ctx context.Context, config lock.Config) (lock.Locker, error) {
	s, err := session.OpenEach(ctx, config)
	if err != nil {
		return nil, err
	}
	var pools []redsyncredis.Pool
	for _, node := range s.Nodes {
		pools = append(pools, adapter.NewPool(node))
	}
	tryShare := max(stockTryShare, tripsPerTry*s.RoundTrip.Seconds()/s.Lease.Seconds())
	return redlocker{s, redsync.New(pools...), tryShare}, nil
}

const (
	// stockTryShare is the part of the lease that redsync gives one try.
	stockTryShare = 0.05
	// tripsPerTry is what a try must have time for all the same: a try that is cut
	// short loses its connection, so the next has to connect and log in first.
	tripsPerTry = 5
)

type redlocker struct {
	*session.Session
	redsync  *redsync.Redsync
	tryShare float64
}

func (l redlocker) Acquire(ctx context.Context, key string) (lock.Hold, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	// With the value chosen here, Unlock also works after a failed Lock.
	value := rand.Text()
	mutex := l.redsync.NewMutex(l.Name("lock", key), redsync.WithExpiry(l.Lease), redsync.WithTries(math.MaxInt),
		redsync.WithTimeoutFactor(l.tryShare),
		redsync.WithValue(value), redsync.WithGenValueFunc(func() (string, error) { return value, nil }))

	// A deadline would break a try's connection, and its SET could then arrive
	// after the unlock below. A cancellation lets the try finish.
	waiting, cancel := l.Within(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, cancel)()
	err := mutex.LockContext(waiting)
	asked := mutex.Until().Add(-l.Lease)
	if err == nil && !l.Fresh(asked) {
		err = errLateGrant
	}
	if err != nil {
		// Lock's own clean-up does nothing once its context has ended.
		_ = l.unlock(mutex)
		return nil, fmt.Errorf("acquire %q: %w", key, errors.Join(err, ctx.Err()))
	}
	return redlockHold{l.Watch(asked, mutex.ExtendContext), l, mutex}, nil
}

func (l redlocker) unlock(mutex *redsync.Mutex) error {
	request, cancel := l.Request()
	defer cancel()
	_, err := mutex.UnlockContext(request)
	return err
}

type redlockHold struct {
	*session.Watchdog
	locker redlocker
	mutex  *redsync.Mutex
}

func (redlockHold) Token() uint64 { return 0 }

func (h redlockHold) Release(context.Context) error {
	h.Stop()
	return h.locker.unlock(h.mutex)
}
