package sql

import (
	"context"
	"errors"
	"sync"

	"lockbench/lock"
)

var errClosed = errors.New("the client is closed")

// line is a client's one connection, which is made anew when it has been dropped.
type line struct {
	server
	// greet, if set, prepares each new connection.
	greet func(context.Context, *connection) error
	// open ends when the client closes.
	open context.Context
	stop context.CancelFunc

	mu      sync.Mutex
	current *connection
}

// openLine connects, and creates the table unless its name is empty.
func openLine(ctx context.Context, d *dialect, config lock.Config, create, table string) (*line, error) {
	s, err := newServer(d, config)
	if err != nil {
		return nil, err
	}
	l := &line{server: s}
	l.open, l.stop = context.WithCancel(context.Background())
	err = l.use(ctx, func(c *connection) error {
		if table == "" {
			return nil
		}
		return s.createTable(ctx, c, create, table)
	})
	if err != nil {
		l.close()
		return nil, err
	}
	return l, nil
}

// get also says whether the connection is new. An old one may have timed out.
func (l *line) get(ctx context.Context) (c *connection, fresh bool, err error) {
	l.mu.Lock()
	c = l.current
	l.mu.Unlock()
	if c != nil {
		return c, false, nil
	}
	if l.open.Err() != nil {
		return nil, true, errClosed
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(l.open, cancel)()
	if c, err = l.connect(ctx); err != nil {
		return nil, true, err
	}
	if l.greet != nil {
		err = l.greet(ctx, c)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if err == nil && l.open.Err() != nil {
		err = errClosed
	}
	if err != nil {
		c.close()
		return nil, true, err
	}
	l.current = c
	return c, true, nil
}

// use drops the connection after any error, which leaves no doubt about what
// the session holds. If the connection was an old one, it tries once more.
func (l *line) use(ctx context.Context, action func(*connection) error) error {
	for ctx.Err() == nil {
		c, fresh, err := l.get(ctx)
		if err == nil {
			if err = action(c); err == nil {
				return nil
			}
			l.drop()
		}
		if fresh && ctx.Err() == nil {
			return err
		}
	}
	return ctx.Err()
}

func (l *line) drop() {
	l.mu.Lock()
	c := l.current
	l.current = nil
	l.mu.Unlock()
	if c != nil {
		c.close()
	}
}

func (l *line) close() {
	l.stop()
	l.drop()
}
