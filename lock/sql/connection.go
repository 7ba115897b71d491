package sql

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net"
	"sync/atomic"
)

// connection is one session on the server. It is never pooled: a pool would
// hand its locks to the next borrower, or swap it for another unnoticed.
type connection struct {
	*sql.Conn
	db     *sql.DB
	socket net.Conn
}

func (s server) connect(ctx context.Context) (*connection, error) {
	// pgx dials again, in the background, to cancel a query.
	var socket atomic.Pointer[net.Conn]
	connector, err := s.dialect.connector(s, func(ctx context.Context, network, addr string) (net.Conn, error) {
		conn, err := (&net.Dialer{}).DialContext(ctx, network, addr)
		if err == nil {
			socket.Store(&conn)
		}
		return conn, err
	})
	if err != nil {
		return nil, err
	}
	db := sql.OpenDB(connector)
	conn, err := db.Conn(ctx)
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return &connection{Conn: conn, db: db, socket: *socket.Load()}, nil
}

// close ends the session at once, and with it any call under way.
func (c *connection) close() {
	_ = c.socket.Close()
	_ = c.Close()
	_ = c.db.Close()
}

// confirm runs a query that yields 1 on success.
func (c *connection) confirm(ctx context.Context, query, name string) error {
	var result sql.NullInt64
	if err := c.QueryRowContext(ctx, query, name).Scan(&result); err != nil {
		return err
	}
	if result.Int64 != 1 {
		return fmt.Errorf("the server refused %s", query)
	}
	return nil
}
