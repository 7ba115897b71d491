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

var errNoCancel = errors.New("a session is ended by the next one, not by a cancel request")

// connect lets the driver dial only until it has the session. pgx would dial again
// to cancel a query. If that connection breaks early, PgBouncer 1.18 closes some
// other client's in its place, or crashes, and so takes away that client's lock.
func (s server) connect(ctx context.Context) (*connection, error) {
	var (
		socket atomic.Pointer[net.Conn]
		over   atomic.Bool
	)
	defer over.Store(true)
	connector, err := s.dialect.connector(s, func(ctx context.Context, network, addr string) (net.Conn, error) {
		if over.Load() {
			return nil, errNoCancel
		}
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
