// Package locker makes a lock.Locker of a Recipe. It does what every correct
// ZooKeeper lock must, whatever its queue looks like: it recovers from lost
// replies and sessions, keeps the lease, and always takes its node away.
package locker

import (
	"context"
	"errors"
	"sync"

	"lockbench/lock"
	"lockbench/lock/zookeeper/internal/session"
)

var errClosed = errors.New("the locker is closed")

// Locker is safe for concurrent use. Calls of Acquire for the same key take turns.
type Locker struct {
	settings *session.Settings
	recipe   Recipe
	tasks    sync.WaitGroup

	// Close first ends the holds, and only then the sessions that protect them.
	open, connected   context.Context
	close, disconnect context.CancelFunc
	holding           sync.RWMutex // each hold is a reader

	mu      sync.Mutex
	current *sharedSession    // for new attempts; nil if one must be started
	busy    map[string]*turns // by path
}

// sharedSession counts the attempts that use a session.
type sharedSession struct {
	*session.Session
	users int
}

// Open is Connect as a lock.Factory would return it.
func Open(ctx context.Context, config lock.Config, recipe Recipe) (lock.Locker, error) {
	l, err := Connect(ctx, config, recipe)
	if err != nil {
		return nil, err
	}
	return l, nil
}

// Connect opens a client whose Acquire locks by the recipe.
func Connect(ctx context.Context, config lock.Config, recipe Recipe) (*Locker, error) {
	settings, err := session.Configure(config)
	if err != nil {
		return nil, err
	}
	l := &Locker{settings: settings, recipe: recipe, busy: map[string]*turns{}}
	l.open, l.close = context.WithCancel(context.Background())
	l.connected, l.disconnect = context.WithCancel(context.Background())
	s, err := l.borrowSession()
	if err == nil {
		if err = s.Ready(ctx); err == nil {
			err = s.CheckDistance(ctx, &l.tasks)
		}
		l.returnSession(s)
	}
	if err != nil {
		return nil, errors.Join(err, l.Close())
	}
	return l, nil
}

// Thread is the client itself.
func (l *Locker) Thread() lock.Locker { return l }

// Acquire waits for the key, after the client's earlier calls for it.
func (l *Locker) Acquire(ctx context.Context, key string) (lock.Hold, error) {
	return l.ask(ctx, key, l.recipe, l.start)
}

// Bid is Acquire by another recipe, whose claims can tell their own node from the
// session's others. They need not take turns.
func (l *Locker) Bid(ctx context.Context, key string, recipe Recipe) (lock.Hold, error) {
	return l.ask(ctx, key, recipe, func(a *attempt) error { return l.spawn(func() { a.run(nil) }) })
}

func (l *Locker) spawn(task func()) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.open.Err() != nil {
		return errClosed
	}
	l.tasks.Go(task)
	return nil
}

// ask leaves the work to a goroutine, because requests cannot be cancelled.
// If the caller gives up, that goroutine stays to clean up.
func (l *Locker) ask(ctx context.Context, key string, recipe Recipe, start func(*attempt) error) (lock.Hold, error) {
	path, err := l.settings.Path(key)
	if err != nil {
		return nil, err
	}
	a := &attempt{Locker: l, ctx: ctx, recipe: recipe, path: path, granted: make(chan *hold), failed: make(chan error, 1)}
	if err := start(a); err != nil {
		return nil, err
	}
	select {
	case h := <-a.granted:
		return h, nil
	case err := <-a.failed:
		return nil, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (l *Locker) borrowSession() (*sharedSession, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.open.Err() != nil {
		return nil, errClosed
	}
	if l.current == nil || l.current.Err() != nil {
		s, err := session.Start(l.connected, l.settings, &l.tasks)
		if err != nil {
			return nil, err
		}
		l.current = &sharedSession{Session: s}
	}
	l.current.users++
	return l.current, nil
}

func (l *Locker) returnSession(s *sharedSession) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if s.users--; s.users == 0 && s != l.current {
		s.End()
	}
}

func (l *Locker) retired(s *sharedSession) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.current != s
}

// retire has a session closed as soon as nobody uses it. That removes whatever
// node it may have, without costing other keys their holds.
func (l *Locker) retire(s *sharedSession) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.current == s {
		l.current = nil
	}
}

// Close closes Lost for every hold, and then the session.
func (l *Locker) Close() error {
	l.mu.Lock()
	l.close()
	l.mu.Unlock()
	l.holding.Lock()
	l.disconnect()
	l.holding.Unlock()
	l.tasks.Wait()
	return nil
}
