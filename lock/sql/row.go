package sql

import (
	"context"
	"fmt"
	"sync"
	"time"

	"lockbench/lock"
)

// NewPostgresRow locks by inserting a row, and fails at once if there is one.
// The row has no lease: a client that dies leaves the key locked for good. It
// needs PostgreSQL 14.
func NewPostgresRow(ctx context.Context, config lock.Config) (lock.Locker, error) {
	return newRow(ctx, postgres, config)
}

// NewMySQLRow is NewPostgresRow for MySQL and MariaDB.
func NewMySQLRow(ctx context.Context, config lock.Config) (lock.Locker, error) {
	return newRow(ctx, mySQL, config)
}

// retryPause is the wait between attempts to delete a row.
const retryPause = 20 * time.Millisecond

// rowLock must clear up after every statement whose outcome it did not learn,
// since nothing else ever will. The line sees to it that no late insert follows
// the delete that was meant to undo it.
type rowLock struct {
	*line
	insertRow, deleteRow string

	mu sync.Mutex
	// cleared closes when the client is sure that it has no row to delete.
	cleared chan struct{}
}

func newRow(ctx context.Context, d *dialect, config lock.Config) (lock.Locker, error) {
	table := config.Prefix + "_rows"
	line, err := openLine(ctx, d, config, d.createRows, table)
	if err != nil {
		return nil, err
	}
	l := &rowLock{
		line: line, cleared: make(chan struct{}),
		insertRow: fmt.Sprintf(d.insertRow, table), deleteRow: fmt.Sprintf(d.deleteRow, table),
	}
	close(l.cleared)
	return l, nil
}

func (l *rowLock) Acquire(ctx context.Context, key string) (lock.Hold, error) {
	if err := l.awaitCleared(ctx); err != nil {
		return nil, err
	}
	name := l.name("key", key)
	var granted, unsure bool
	err := l.use(ctx, func(c *connection) (err error) {
		if unsure { // the insert on the connection before may have worked
			if _, err := c.ExecContext(ctx, l.deleteRow, name, l.owner); err != nil {
				return err
			}
		}
		unsure = true
		granted, err = l.insert(ctx, c, name)
		return err
	})
	switch {
	case err != nil && unsure:
		l.clear(name)
		return nil, err
	case err != nil:
		return nil, err
	case !granted:
		return nil, lock.ErrBusy
	}
	// Nothing takes a row away, so there is no loss to tell of.
	return lock.BareHold(func(ctx context.Context) error { return l.release(ctx, name) }), nil
}

func (l *rowLock) insert(ctx context.Context, c *connection, name string) (granted bool, err error) {
	result, err := c.ExecContext(ctx, l.insertRow, name, l.owner)
	if l.dialect.lostRace(err) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	inserted, err := result.RowsAffected()
	return inserted == 1, err
}

func (l *rowLock) release(ctx context.Context, name string) error {
	err := l.delete(ctx, name)
	if err != nil {
		l.clear(name)
	}
	return err
}

func (l *rowLock) delete(ctx context.Context, name string) error {
	return l.use(ctx, func(c *connection) error {
		_, err := c.ExecContext(ctx, l.deleteRow, name, l.owner)
		return err
	})
}

// clear deletes the client's row in the background, however long that takes.
func (l *rowLock) clear(name string) {
	cleared := make(chan struct{})
	l.mu.Lock()
	l.cleared = cleared
	l.mu.Unlock()
	go func() {
		defer close(cleared)
		for l.delete(l.open, name) != nil {
			select {
			case <-time.After(retryPause):
			case <-l.open.Done():
				return
			}
		}
	}()
}

func (l *rowLock) awaitCleared(ctx context.Context) error {
	l.mu.Lock()
	cleared := l.cleared
	l.mu.Unlock()
	select {
	case <-cleared:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Close allows a lease for a row that is still to be deleted.
func (l *rowLock) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), l.Lease)
	defer cancel()
	err := l.awaitCleared(ctx)
	l.close()
	if err != nil {
		_ = l.awaitCleared(context.Background())
		return fmt.Errorf("a row may be left, and its key locked: %w", err)
	}
	return nil
}
