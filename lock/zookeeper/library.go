package zookeeper

import (
	"context"

	"github.com/go-zookeeper/zk"

	"lockbench/lock"
)

// NewLibrary opens go-zookeeper's zk.Lock as it is shipped, with one object for
// each key. It has no token and no notice of loss, and it cleans up after no
// error. All that is added is a way to stop waiting: a Lock call that was given
// up runs on, and is unlocked if it succeeds.
func NewLibrary(ctx context.Context, config lock.Config) (lock.Locker, error) {
	client, err := openStock(ctx, config)
	if err != nil {
		return nil, err
	}
	return &library{stockClient: client, idle: map[string]chan *zk.Lock{}}, nil
}

type library struct {
	*stockClient
	// idle holds each key's object while no call is using it, since a zk.Lock is
	// not safe for concurrent use.
	idle map[string]chan *zk.Lock
}

// Thread shares the connection, and has objects of its own.
func (l *library) Thread() lock.Locker {
	return &library{stockClient: l.stockClient, idle: map[string]chan *zk.Lock{}}
}

func (l *library) Acquire(ctx context.Context, key string) (lock.Hold, error) {
	path, err := l.Path(key)
	if err != nil {
		return nil, err
	}
	idle := l.idle[key]
	if idle == nil {
		idle = make(chan *zk.Lock, 1)
		idle <- zk.NewLock(l.conn, path, l.ACL)
		l.idle[key] = idle
	}
	var mutex *zk.Lock
	select {
	case mutex = <-idle:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	acquire := func() error {
		err := mutex.Lock()
		if err != nil {
			idle <- mutex
		}
		return err
	}
	release := func() error {
		defer func() { idle <- mutex }()
		return mutex.Unlock()
	}
	if err := l.call(ctx, acquire, func() { _ = release() }); err != nil {
		return nil, err
	}
	return lock.BareHold(func(ctx context.Context) error { return l.call(ctx, release, nil) }), nil
}
