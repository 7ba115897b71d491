// Package etcd is etcd's own concurrency.Mutex and Election, as a careful caller would use
// them. Its loss notice is the library's, and can come late: see docs/sql-etcd.md.
package etcd

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/url"
	"sync"
	"time"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/client/v3/concurrency"
	"go.uber.org/zap"
	"google.golang.org/grpc"

	"lockbench/lock"
)

const (
	// grantGrace, with a lease, is how long a new session may take.
	grantGrace = 10 * time.Second
	// revokeGrace is how long Close waits for servers that may be out of reach.
	revokeGrace = 2 * time.Second
)

type locker struct {
	client *clientv3.Client
	stop   context.CancelFunc
	prefix string
	ttl    int
	// trusting leaves the clean-up after a failed Lock to the library.
	trusting bool
	// ending counts the sessions that are being revoked.
	ending sync.WaitGroup

	mu sync.Mutex
	// current is nil between sessions.
	current *grant
	threads []*locker
}

// grant is a session in the making. No caller's deadline ends it: a lease whose
// ID never arrived could not be revoked.
type grant struct {
	done    chan struct{}
	session *concurrency.Session
	err     error
	// stop ends what the session has of its own.
	stop context.CancelFunc
}

// New opens a client with a session of its own. The token is the revision at
// which the lock was seen to be held, and Lost is the end of the session.
func New(ctx context.Context, config lock.Config) (lock.Locker, error) {
	return open(ctx, config, false)
}

// NewLibrary is New for a caller who trusts a failed Lock to leave nothing behind.
// It is here to show that gap, and not to be copied.
func NewLibrary(ctx context.Context, config lock.Config) (lock.Locker, error) {
	return open(ctx, config, true)
}

func open(ctx context.Context, config lock.Config, trusting bool) (lock.Locker, error) {
	if config.Lease <= 0 {
		return nil, errors.New("the lease must be positive")
	}
	tls, err := config.TLS.Load()
	if err != nil {
		return nil, err
	}
	// Logging in happens under the context that the client keeps for life.
	life, stop := context.WithCancel(context.Background())
	defer context.AfterFunc(ctx, stop)()
	options := clientv3.Config{
		Context: life, Endpoints: config.Endpoints, TLS: tls, Logger: zap.NewNop(),
		Username: config.Username, Password: config.Password,
	}
	if tls != nil && tls.ServerName != "" { // gRPC would verify the endpoint's host instead
		options.DialOptions = []grpc.DialOption{grpc.WithAuthority(tls.ServerName)}
	}
	client, err := clientv3.New(options)
	if err != nil {
		stop()
		return nil, fmt.Errorf("connect to etcd: %w", err)
	}
	l := &locker{client: client, stop: stop, prefix: config.Prefix, trusting: trusting, ttl: int(math.Ceil(config.Lease.Seconds()))}
	if _, err := l.liveSession(ctx); err != nil {
		return nil, errors.Join(err, l.Close())
	}
	return l, nil
}

// liveSession replaces a session that has ended, since none ever revives.
func (l *locker) liveSession(ctx context.Context) (*concurrency.Session, error) {
	for {
		g := l.latest()
		select {
		case <-g.done:
		case <-ctx.Done():
			return nil, fmt.Errorf("open an etcd session: %w", ctx.Err())
		}
		if g.err == nil && g.session.Ctx().Err() == nil {
			return g.session, nil
		}
		l.endSession()
		if g.err != nil {
			return nil, fmt.Errorf("open an etcd session: %w", g.err)
		}
	}
}

// latest returns the current grant, and asks for one if there is none.
func (l *locker) latest() *grant {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.current == nil {
		life, stop := context.WithCancel(l.client.Ctx())
		g := &grant{done: make(chan struct{}), stop: stop}
		l.current = g
		go func() {
			defer close(g.done)
			g.session, g.err = l.newSession(life)
		}()
	}
	return l.current
}

// newSession asks for the lease itself, as NewSession would wait for it for ever.
func (l *locker) newSession(life context.Context) (*concurrency.Session, error) {
	ctx, cancel := context.WithTimeout(life, time.Duration(l.ttl)*time.Second+grantGrace)
	defer cancel()
	lease, err := l.client.Grant(ctx, int64(l.ttl))
	if err != nil {
		return nil, err
	}
	// A watch that is cancelled while it is being made stays on the server as long as
	// its stream does. So each session has its own, which ends with it.
	view := clientv3.NewCtxClient(life)
	view.KV, view.Lease, view.Watcher = l.client.KV, l.client.Lease, clientv3.NewWatcher(l.client)
	return concurrency.NewSession(view, concurrency.WithLease(lease.ID), concurrency.WithTTL(l.ttl))
}

// endSession gives up the session, and with it any key, without waiting.
func (l *locker) endSession() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if g := l.current; g != nil {
		l.ending.Go(func() {
			defer g.stop()
			if <-g.done; g.err == nil {
				_ = g.session.Close() // a lease that is not revoked expires
				_ = g.session.Client().Watcher.Close()
			}
		})
	}
	l.current = nil
}

// Thread shares the connection, but not the session: to the library, all who lock
// with one session are one owner, and would be granted the key together.
func (l *locker) Thread() lock.Locker {
	thread := &locker{client: l.client, prefix: l.prefix, ttl: l.ttl, trusting: l.trusting}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.threads = append(l.threads, thread)
	return thread
}

// path escapes the key, or the lock on a would also cover a/b.
func (l *locker) path(key string) string { return l.prefix + "/" + url.PathEscape(key) }

func (l *locker) Acquire(ctx context.Context, key string) (lock.Hold, error) {
	return l.claim(ctx, func(session *concurrency.Session) (*hold, error) {
		mutex := concurrency.NewMutex(session, l.path(key))
		if err := mutex.Lock(ctx); err != nil {
			return nil, err
		}
		return &hold{token: uint64(mutex.Header().Revision), release: mutex.Unlock}, nil
	})
}

// claim ends the session after any failure. The library leaves its key in the queue if
// it is cancelled before its first reply, or if its own clean-up fails.
func (l *locker) claim(ctx context.Context, wait func(*concurrency.Session) (*hold, error)) (lock.Hold, error) {
	session, err := l.liveSession(ctx)
	if err != nil {
		return nil, err
	}
	h, err := wait(session)
	if err == nil && session.Ctx().Err() != nil {
		err = concurrency.ErrSessionExpired
	}
	if err == nil {
		h.locker, h.session = l, session
		return h, nil
	}
	if !l.trusting || errors.Is(err, concurrency.ErrSessionExpired) || errors.Is(err, rpctypes.ErrLeaseNotFound) {
		l.endSession()
	}
	return nil, err
}

func (l *locker) Close() error {
	defer l.stop()
	defer time.AfterFunc(revokeGrace, l.stop).Stop()
	l.mu.Lock()
	all := append([]*locker{l}, l.threads...)
	l.mu.Unlock()
	for _, each := range all {
		each.endSession()
	}
	for _, each := range all {
		each.ending.Wait()
	}
	if err := l.client.Close(); !errors.Is(err, context.Canceled) {
		return err
	}
	return nil
}

type hold struct {
	locker  *locker
	session *concurrency.Session
	token   uint64
	release func(context.Context) error
}

func (h *hold) Token() uint64         { return h.token }
func (h *hold) Lost() <-chan struct{} { return h.session.Done() }

// Release ends the session if the key may still be there.
func (h *hold) Release(ctx context.Context) error {
	err := h.release(ctx)
	if err != nil {
		h.locker.endSession()
	}
	return err
}
