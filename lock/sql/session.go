package sql

import (
	"cmp"
	"context"
	"sync"
	"time"

	"lockbench/lock"
)

// sessionLock is a lock that lasts as long as its session. The server's idle
// timeout is its lease, and a holder's pings renew it.
//
// A holder hears of silence in time. Of a broken connection it hears only when
// the server does, and the server then frees the lock at once.
type sessionLock struct {
	*line
	// take waits for the lock and give releases it.
	take, give func(ctx context.Context, c *connection, name string) error
	watching   sync.WaitGroup
}

// A session is certainly alive for one lease after the sending of a request
// that it answered. In quarters of a lease from then:
const (
	pingAfter    = 1
	confirmAfter = 2 // a grant is checked before it is returned
	lostAfter    = 3
)

func (l *sessionLock) quarters(n time.Duration) time.Duration { return n * l.Lease / 4 }

// Acquire gives up by dropping its session, which takes it out of the queue.
func (l *sessionLock) Acquire(ctx context.Context, key string) (lock.Hold, error) {
	h := &sessionHold{lock: l, name: l.name("key", key), lost: make(chan struct{}), unwatched: make(chan struct{})}
	err := l.use(ctx, func(c *connection) error {
		h.conn, h.alive = c, time.Now()
		err := l.take(ctx, c, h.name)
		// After a long wait, there is no telling how old the grant is.
		for err == nil && time.Since(h.alive) > l.quarters(confirmAfter) {
			h.alive = time.Now()
			err = c.PingContext(ctx)
		}
		// A driver may close the connection for a context that ends as the reply comes.
		return cmp.Or(err, ctx.Err())
	})
	if err != nil {
		return nil, err
	}
	h.lose = sync.OnceFunc(func() { close(h.lost) })
	h.expiry = time.AfterFunc(time.Until(h.alive.Add(l.quarters(lostAfter))), h.lose)
	l.watching.Go(h.watch)
	return h, nil
}

func (l *sessionLock) Close() error {
	l.close()
	l.watching.Wait()
	return nil
}
