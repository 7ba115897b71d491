// Package mylock is a small Redis lock, as a team might write one, to show how
// locktest is used.
package mylock

import (
	"context"
	"crypto/rand"

	"github.com/redis/go-redis/v9"

	"lockbench/lock"
)

// New opens one client.
func New(_ context.Context, config lock.Config) (lock.Locker, error) {
	return &locker{redis.NewClient(&redis.Options{Addr: config.Endpoints[0], MaxRetries: -1}), config}, nil
}

type locker struct {
	*redis.Client
	config lock.Config
}

func (l *locker) Acquire(ctx context.Context, key string) (lock.Hold, error) {
	h := hold{l.Client, l.config.Prefix + ":" + key, rand.Text()}
	won, err := l.SetNX(ctx, h.key, h.owner, l.config.Lease).Result()
	if err == nil && !won {
		err = lock.ErrBusy
	}
	return h, err
}

type hold struct {
	client     *redis.Client
	key, owner string
}

func (hold) Token() uint64         { return 0 }
func (hold) Lost() <-chan struct{} { return nil }

func (h hold) Release(ctx context.Context) error {
	const deleteIfOurs = `if redis.call("get", KEYS[1]) == ARGV[1] then redis.call("del", KEYS[1]) end return 0`
	return h.client.Eval(ctx, deleteIfOurs, []string{h.key}, h.owner).Err()
}
