package sql

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"lockbench/lock"
)

// NewPostgresForUpdate locks the key's row in an open transaction. It needs
// PostgreSQL 14.
func NewPostgresForUpdate(ctx context.Context, config lock.Config) (lock.Locker, error) {
	return newForUpdate(ctx, postgres, config)
}

// NewMySQLForUpdate locks the key's row in an open transaction.
func NewMySQLForUpdate(ctx context.Context, config lock.Config) (lock.Locker, error) {
	return newForUpdate(ctx, mySQL, config)
}

// forUpdate has its statements. It sends BEGIN itself, since a transaction from
// BeginTx would end with the context of the acquire.
type forUpdate struct{ insertKey, selectKey string }

func newForUpdate(ctx context.Context, d *dialect, config lock.Config) (lock.Locker, error) {
	table := config.Prefix + "_keys"
	line, err := openLine(ctx, d, config, d.createKeys, table)
	if err != nil {
		return nil, err
	}
	f := forUpdate{insertKey: fmt.Sprintf(d.insertKey, table), selectKey: fmt.Sprintf(d.selectKey, table)}
	return &sessionLock{line: line, take: f.take, give: f.give}, nil
}

// take adds the key's row on first use: with no row, FOR UPDATE succeeds and
// locks nothing.
func (f forUpdate) take(ctx context.Context, c *connection, name string) error {
	for {
		if _, err := c.ExecContext(ctx, "BEGIN"); err != nil {
			return err
		}
		if err := c.confirm(ctx, f.selectKey, name); !errors.Is(err, sql.ErrNoRows) {
			return err
		}
		if err := f.give(ctx, c, name); err != nil {
			return err
		}
		if _, err := c.ExecContext(ctx, f.insertKey, name); err != nil {
			return err
		}
	}
}

// give rolls back, as nothing was written and a commit might wait for the disk.
func (forUpdate) give(ctx context.Context, c *connection, _ string) error {
	_, err := c.ExecContext(ctx, "ROLLBACK")
	return err
}
