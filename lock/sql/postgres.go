package sql

import (
	"cmp"
	"database/sql/driver"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"lockbench/lock"
)

// advisoryID is the first 64 bits of a name.
const advisoryID = `('x' || $1::text)::bit(64)::bigint`

var postgres = &dialect{
	connector:    postgresConnector,
	refuseShared: refuseSharedSession,
	settings:     postgresSettings,
	lockName:     `SELECT 1 FROM pg_advisory_lock(` + advisoryID + `)`,
	unlockName:   `SELECT pg_advisory_unlock(` + advisoryID + `)::int`,
	// The right to end a session is the login's, not that of a role which it has taken on.
	endHolder: `SELECT pg_terminate_backend(pid) FROM set_config('role', 'none', true), pg_locks
		WHERE locktype = 'advisory' AND granted AND (classid::bigint << 32 | objid::bigint) = ` + advisoryID,
	createRows: `CREATE TABLE IF NOT EXISTS "%s" (name text COLLATE "C" PRIMARY KEY, owner text NOT NULL)`,
	insertRow:  `INSERT INTO "%s" (name, owner) VALUES ($1, $2) ON CONFLICT DO NOTHING`,
	deleteRow:  `DELETE FROM "%s" WHERE name = $1 AND owner = $2`,
	createKeys: `CREATE TABLE IF NOT EXISTS "%s" (name text COLLATE "C" PRIMARY KEY)`,
	insertKey:  `INSERT INTO "%s" (name) VALUES ($1) ON CONFLICT DO NOTHING`,
	selectKey:  `SELECT 1 FROM "%s" WHERE name = $1 FOR UPDATE`,
	lostRace:   func(error) bool { return false }, // ON CONFLICT waits for the other instead
}

// hostTimeout is how long one of several servers may take to admit a client, before the next is tried.
const hostTimeout = 2 * time.Second

func postgresConnector(s server, dial dialFunc) (driver.Connector, error) {
	address := url.URL{Scheme: "postgres", User: url.User(s.Username), Host: strings.Join(s.Endpoints, ","), Path: "/" + s.Database}
	address.RawQuery = "sslmode=disable"
	if s.Topology == lock.Standby {
		// A standby grants advisory locks too, which exclude nobody on its primary.
		address.RawQuery += "&target_session_attrs=read-write"
	}
	config, err := pgx.ParseConfig(address.String())
	if err != nil {
		return nil, err
	}
	config.Password, config.TLSConfig, config.DialFunc = s.Password, s.tls, dial
	for _, other := range config.Fallbacks {
		config.ConnectTimeout = hostTimeout
		if other.TLSConfig = s.tls.Clone(); s.tls != nil {
			other.TLSConfig.ServerName = cmp.Or(s.TLS.ServerName, other.Host)
		}
	}
	return stdlib.GetConnector(*config), nil
}

// postgresSettings are statements, since PgBouncer refuses them as startup
// parameters. transaction_timeout came with PostgreSQL 17.
func postgresSettings(lease time.Duration) string {
	return fmt.Sprintf(`SET statement_timeout = 0; SET lock_timeout = 0;
		SET idle_session_timeout = %[1]d; SET idle_in_transaction_session_timeout = %[1]d;
		SET default_transaction_isolation = 'read committed';
		SELECT set_config('transaction_timeout', '0', false) WHERE current_setting('transaction_timeout', true) <> '0'`,
		max(1, lease.Milliseconds()))
}
