package sql

import (
	"context"

	"lockbench/lock"
)

// NewPostgresAdvisory locks with pg_advisory_lock. It needs PostgreSQL 14.
func NewPostgresAdvisory(ctx context.Context, config lock.Config) (lock.Locker, error) {
	return newNamed(ctx, postgres, config)
}

// NewMySQLGetLock locks with GET_LOCK.
func NewMySQLGetLock(ctx context.Context, config lock.Config) (lock.Locker, error) {
	return newNamed(ctx, mySQL, config)
}

func newNamed(ctx context.Context, d *dialect, config lock.Config) (lock.Locker, error) {
	line, err := openLine(ctx, d, config, "", "")
	if err != nil {
		return nil, err
	}
	return &sessionLock{
		line: line,
		take: func(ctx context.Context, c *connection, name string) error { return c.confirm(ctx, d.lockName, name) },
		give: func(ctx context.Context, c *connection, name string) error { return c.confirm(ctx, d.unlockName, name) },
	}, nil
}
