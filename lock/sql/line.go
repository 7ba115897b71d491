package sql

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync"
	"time"

	"lockbench/lock"
)

var errClosed = errors.New("the client is closed")

const (
	// redialGrace, with a lease, is how long a new session may take.
	redialGrace = 10 * time.Second
	// closeGrace is how long close waits for a server that may be out of reach.
	closeGrace = 2 * time.Second
)

// line is a client's one session, which is replaced as soon as it is dropped.
//
// Closing a socket does not end a session that waits for a lock: the server is
// not reading. So each session holds a named lock on its owner, and the next one
// ends whoever holds that and waits for it. A client then never has more than two
// sessions, and no statement of an old one can take effect after one of a new.
type line struct {
	server
	owner string
	// open ends when the client has closed.
	open context.Context
	stop context.CancelFunc

	mu      sync.Mutex
	current *dial
	// busy is set while a statement may be waiting on the server.
	busy, closed bool
}

// dial is a session in the making. No caller's deadline ends it, since MySQL
// bars a host whose handshakes are broken off too often.
type dial struct {
	done chan struct{}
	conn *connection
	err  error
}

// openLine connects, and creates the table unless its name is empty.
func openLine(ctx context.Context, d *dialect, config lock.Config, create, table string) (*line, error) {
	s, err := newServer(d, config)
	if err != nil {
		return nil, err
	}
	l := &line{server: s, owner: s.name("owner", rand.Text()), current: &dial{done: make(chan struct{})}}
	if l.current.conn, err = l.session(ctx, true); err != nil {
		return nil, err
	}
	close(l.current.done)
	l.open, l.stop = context.WithCancel(context.Background())
	if table == "" {
		return l, nil
	}
	if err := l.use(ctx, func(c *connection) error { return s.createTable(ctx, c, create, table) }); err != nil {
		l.close()
		return nil, err
	}
	return l, nil
}

// session connects, and takes over from the session before unless it is the first.
func (l *line) session(ctx context.Context, first bool) (_ *connection, err error) {
	c, err := l.connect(ctx)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			c.close()
		}
	}()
	if first && l.dialect.refuseShared != nil {
		if err := l.dialect.refuseShared(ctx, l.server, c); err != nil {
			return nil, err
		}
	}
	if _, err := c.ExecContext(ctx, l.dialect.settings(l.Lease)); err != nil {
		return nil, fmt.Errorf("set the session's timeouts: %w", err)
	}
	if !first {
		// This may fail if that session has gone. If it has not, the lock below waits.
		_, _ = c.ExecContext(ctx, l.dialect.endHolder, l.owner)
	}
	return c, c.confirm(ctx, l.dialect.lockName, l.owner)
}

// redial starts the next session. The caller holds mu.
func (l *line) redial() {
	d := &dial{done: make(chan struct{})}
	l.current = d
	go func() {
		defer close(d.done)
		ctx, cancel := context.WithTimeout(l.open, l.Lease+redialGrace)
		defer cancel()
		d.conn, d.err = l.session(ctx, false)
	}()
}

// use drops the connection after any error, which leaves no doubt about what
// the session holds. It tries twice, as an idle session may have timed out.
func (l *line) use(ctx context.Context, action func(*connection) error) (err error) {
	for try := 0; try < 2 && ctx.Err() == nil; try++ {
		if err = l.try(ctx, action); err == nil {
			return nil
		}
	}
	return cmp.Or(ctx.Err(), err)
}

func (l *line) try(ctx context.Context, action func(*connection) error) error {
	d, err := l.latest()
	if err != nil {
		return err
	}
	select {
	case <-d.done:
	case <-ctx.Done():
		return ctx.Err()
	}
	if d.err != nil {
		return d.err
	}
	if closed := l.setBusy(true); closed {
		return errClosed
	}
	defer l.setBusy(false)
	if err = action(d.conn); err != nil {
		l.drop(d.conn)
	}
	return err
}

// latest returns the current dial, or a new one in place of one that has failed.
func (l *line) latest() (*dial, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		return nil, errClosed
	}
	if isClosed(l.current.done) && l.current.err != nil {
		l.redial()
	}
	return l.current, nil
}

func (l *line) setBusy(busy bool) (closed bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.busy = busy
	return l.closed
}

// drop gives up the current connection, and has the next one end its session.
func (l *line) drop(c *connection) {
	c.close()
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.closed {
		l.redial()
	}
}

// close makes one last session if an earlier one may still be waiting.
func (l *line) close() {
	l.mu.Lock()
	d, busy, closed := l.current, l.busy, l.closed
	l.closed = true
	l.mu.Unlock()
	if closed {
		return
	}
	defer l.stop()
	defer time.AfterFunc(closeGrace, l.stop).Stop()
	if <-d.done; d.err == nil {
		d.conn.close()
	}
	if busy || d.err != nil {
		if last, err := l.session(l.open, false); err == nil {
			last.close()
		}
	}
}

func isClosed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}
