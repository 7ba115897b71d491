// Package memory is an in-process lock. It needs no server, so what a run of it
// measures is the harness.
package memory

import (
	"context"
	"sync"

	"lockbench/lock"
)

// New returns a factory whose clients share one set of first come, first served
// locks for each prefix.
func New() lock.Factory {
	var keys sync.Map // prefix and key to *mutex
	return func(_ context.Context, config lock.Config) (lock.Locker, error) {
		return &locker{keys: &keys, prefix: config.Prefix + "/"}, nil
	}
}

type locker struct {
	keys   *sync.Map
	prefix string
	// The latest key is remembered, since most runs use only one.
	lastKey string
	last    *mutex
}

// mutex is its own Hold, as only the holder uses it.
type mutex struct {
	held  chan struct{}
	token uint64
}

func (l *locker) Acquire(ctx context.Context, key string) (lock.Hold, error) {
	if l.last == nil || key != l.lastKey {
		m, _ := l.keys.LoadOrStore(l.prefix+key, &mutex{held: make(chan struct{}, 1)})
		l.lastKey, l.last = key, m.(*mutex)
	}
	select {
	case l.last.held <- struct{}{}:
		l.last.token++
		return l.last, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (l *locker) Thread() lock.Locker { return &locker{keys: l.keys, prefix: l.prefix} }

func (*locker) Close() error { return nil }

func (m *mutex) Token() uint64 { return m.token }

func (*mutex) Lost() <-chan struct{} { return nil }

func (m *mutex) Release(context.Context) error {
	<-m.held
	return nil
}
