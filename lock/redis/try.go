package redis

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	goredis "github.com/redis/go-redis/v9"

	"lockbench/lock"
	"lockbench/lock/redis/internal/session"
)

// NewTry opens the lock of Redis's own manual: SET NX PX, and a release that
// checks the owner. It fails at once with lock.ErrBusy if the key is taken.
// There is no renewal, token or notice of loss, so a hold must end within half
// the lease.
func NewTry(ctx context.Context, config lock.Config) (lock.Locker, error) {
	s, err := session.Open(ctx, config)
	if err != nil {
		return nil, err
	}
	return tryLocker{s}, nil
}

var deleteIfOwner = goredis.NewScript(`
if redis.call('GET', KEYS[1]) ~= ARGV[1] then return 0 end
return redis.call('DEL', KEYS[1])
`)

var errLateGrant = errors.New("the grant arrived too late to use")

type tryLocker struct{ *session.Session }

func (l tryLocker) Acquire(ctx context.Context, key string) (lock.Hold, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	name, owner := l.Name("lock", key), rand.Text()
	undo := func(ctx context.Context) (bool, error) {
		return deleteIfOwner.Run(ctx, l.Client, []string{name}, owner).Bool()
	}

	request, cancel := l.Request()
	defer cancel()
	asked := time.Now()
	granted, err := l.Client.SetNX(request, name, owner, l.Lease).Result()
	switch {
	case err != nil:
	case !granted:
		return nil, lock.ErrBusy
	case !l.Fresh(asked):
		err = errLateGrant
	default:
		return lock.BareHold(func(ctx context.Context) error { return l.Release(ctx, undo) }), nil
	}
	l.CleanUp(undo)
	return nil, fmt.Errorf("acquire %q: %w", key, err)
}
