// Package sql holds the three ways to lock with a database, each written once
// for PostgreSQL and for MySQL or MariaDB: a row that is inserted and deleted, a
// row held by SELECT FOR UPDATE, and the server's own named locks. None has a
// fencing token.
package sql

import (
	"context"
	"crypto/sha256"
	"crypto/tls"
	"database/sql/driver"
	"encoding/hex"
	"fmt"
	"net"
	"regexp"
	"time"

	"lockbench/lock"
)

// dialect is all that differs between the databases.
type dialect struct {
	connector func(server, dialFunc) (driver.Connector, error)
	// refuseShared, if set, fails unless the connection has a session to itself.
	refuseShared func(context.Context, server, *connection) error
	// settings has the server end the session after one idle lease, and lifts
	// every other timeout that the server or the user may have.
	settings func(lease time.Duration) string
	// lockName waits for a named lock and unlockName gives it up. Both yield 1.
	lockName, unlockName string
	// endHolder ends the session that holds a named lock. A user needs no privilege
	// to end its own.
	endHolder string
	// The rest have %s in place of the table. The inserts skip a duplicate.
	createRows, insertRow, deleteRow string
	createKeys, insertKey, selectKey string
	// lostRace recognises an insert that was rolled back in favour of another.
	lostRace func(error) bool
}

type dialFunc = func(ctx context.Context, network, addr string) (net.Conn, error)

// server is how one client reaches its database.
type server struct {
	lock.Config
	dialect *dialect
	tls     *tls.Config
}

// A prefix starts a table's name, which cannot be sent as a parameter.
var validPrefix = regexp.MustCompile(`^[a-z0-9_]{0,58}$`)

func newServer(d *dialect, config lock.Config) (server, error) {
	if len(config.Endpoints) == 0 || len(config.Endpoints) > 1 && (d != postgres || config.Topology != lock.Standby) {
		return server{}, fmt.Errorf("a SQL lock lives on one server, but %d endpoints were given", len(config.Endpoints))
	}
	if !validPrefix.MatchString(config.Prefix) {
		return server{}, fmt.Errorf("the prefix %q must be at most 58 lower-case letters, digits and underscores", config.Prefix)
	}
	if config.Lease <= 0 {
		return server{}, fmt.Errorf("the lease must be positive, not %s", config.Lease)
	}
	host, _, err := net.SplitHostPort(config.Endpoints[0])
	if err != nil {
		return server{}, err
	}
	tls, err := config.TLS.Load()
	if tls != nil && tls.ServerName == "" {
		tls.ServerName = host
	}
	return server{Config: config, dialect: d, tls: tls}, err
}

// name is what the server knows a thing by: 64 hex digits. A digest fits every
// length limit, and no collation can make two of them equal.
func (s server) name(kind, thing string) string {
	digest := sha256.Sum256([]byte(s.Prefix + "/" + kind + "/" + thing))
	return hex.EncodeToString(digest[:])
}

// createTable takes turns with other clients: in PostgreSQL, IF NOT EXISTS fails
// when two race.
func (s server) createTable(ctx context.Context, c *connection, statement, table string) error {
	turn := s.name("table", table)
	if err := c.confirm(ctx, s.dialect.lockName, turn); err != nil {
		return err
	}
	if _, err := c.ExecContext(ctx, fmt.Sprintf(statement, table)); err != nil {
		return fmt.Errorf("create the table %s: %w", table, err)
	}
	return c.confirm(ctx, s.dialect.unlockName, turn)
}
