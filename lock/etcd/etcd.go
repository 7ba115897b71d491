// Package etcd is etcd's own concurrency.Mutex, as a careful caller would use
// it. It mends none of the library's gaps: see docs/sql-etcd.md.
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

// revokeGrace is how long Close waits for servers that may be out of reach.
const revokeGrace = 2 * time.Second

type locker struct {
	client *clientv3.Client
	stop   context.CancelFunc
	prefix string
	ttl    int
	// ending counts the sessions that are being revoked.
	ending sync.WaitGroup

	mu      sync.Mutex
	session *concurrency.Session
}

// New opens a client with a session of its own. The token is the revision at
// which the lock was seen to be held, and Lost is the end of the session.
func New(ctx context.Context, config lock.Config) (lock.Locker, error) {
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
	l := &locker{client: client, stop: stop, prefix: config.Prefix, ttl: int(math.Ceil(config.Lease.Seconds()))}
	if _, err := l.liveSession(ctx); err != nil {
		return nil, errors.Join(err, l.Close())
	}
	return l, nil
}

// liveSession replaces a session that has ended, since none ever revives.
func (l *locker) liveSession(ctx context.Context) (*concurrency.Session, error) {
	l.mu.Lock()
	session := l.session
	l.mu.Unlock()
	if session != nil && session.Ctx().Err() == nil {
		return session, nil
	}
	l.endSession()
	// NewSession would ask for the lease under the context of the whole session.
	lease, err := l.client.Grant(ctx, int64(l.ttl))
	if err != nil {
		return nil, fmt.Errorf("open an etcd session: %w", err)
	}
	session, err = concurrency.NewSession(l.client, concurrency.WithLease(lease.ID), concurrency.WithTTL(l.ttl))
	l.mu.Lock()
	defer l.mu.Unlock()
	l.session = session
	return session, err
}

// endSession gives up the session, and with it any key, without waiting.
func (l *locker) endSession() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if session := l.session; session != nil {
		l.ending.Go(func() { _ = session.Close() }) // a lease that is not revoked expires
	}
	l.session = nil
}

func (l *locker) Acquire(ctx context.Context, key string) (lock.Hold, error) {
	session, err := l.liveSession(ctx)
	if err != nil {
		return nil, err
	}
	// Unescaped, the lock on a would also cover a/b.
	mutex := concurrency.NewMutex(session, l.prefix+"/"+url.PathEscape(key))
	err = mutex.Lock(ctx)
	if err == nil && session.Ctx().Err() != nil {
		err = concurrency.ErrSessionExpired
	}
	if errors.Is(err, concurrency.ErrSessionExpired) || errors.Is(err, rpctypes.ErrLeaseNotFound) {
		l.endSession()
	}
	if err != nil {
		return nil, err
	}
	return &hold{locker: l, session: session, mutex: mutex}, nil
}

func (l *locker) Close() error {
	defer l.stop()
	defer time.AfterFunc(revokeGrace, l.stop).Stop()
	l.endSession()
	l.ending.Wait()
	if err := l.client.Close(); !errors.Is(err, context.Canceled) {
		return err
	}
	return nil
}

type hold struct {
	locker  *locker
	session *concurrency.Session
	mutex   *concurrency.Mutex
}

func (h *hold) Token() uint64         { return uint64(h.mutex.Header().Revision) }
func (h *hold) Lost() <-chan struct{} { return h.session.Done() }

// Release ends the session if the key may still be there.
func (h *hold) Release(ctx context.Context) error {
	err := h.mutex.Unlock(ctx)
	if err != nil {
		h.locker.endSession()
	}
	return err
}
