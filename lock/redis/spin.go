package redis

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"lockbench/lock"
	"lockbench/lock/redis/internal/session"
)

// spinDelay is the mean pause between tries. Each is drawn at random, so that
// waiters do not fall into step.
const spinDelay = time.Millisecond

// NewSpin opens the lock of NewTry, tried again and again until it is free.
// Every waiter loads the server, and the luckiest wins.
func NewSpin(ctx context.Context, config lock.Config) (lock.Locker, error) {
	s, err := session.Open(ctx, config)
	if err != nil {
		return nil, err
	}
	return spinLocker{tryLocker{s}}, nil
}

type spinLocker struct{ tryLocker }

func (l spinLocker) Acquire(ctx context.Context, key string) (lock.Hold, error) {
	for {
		hold, err := l.tryLocker.Acquire(ctx, key)
		if !errors.Is(err, lock.ErrBusy) {
			return hold, err
		}
		if err := l.Sleep(ctx, spinDelay/2+rand.N(spinDelay)); err != nil {
			return nil, err
		}
	}
}
