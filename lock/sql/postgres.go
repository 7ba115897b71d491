package sql

import (
	"database/sql/driver"
	"net/url"
	"strconv"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
)

// advisoryID is the first 64 bits of a name.
const advisoryID = `('x' || $1::text)::bit(64)::bigint`

var postgres = &dialect{
	connector:  postgresConnector,
	lockName:   `SELECT 1 FROM pg_advisory_lock(` + advisoryID + `)`,
	unlockName: `SELECT pg_advisory_unlock(` + advisoryID + `)::int`,
	createRows: `CREATE TABLE IF NOT EXISTS "%s" (name text COLLATE "C" PRIMARY KEY, owner text NOT NULL)`,
	insertRow:  `INSERT INTO "%s" (name, owner) VALUES ($1, $2) ON CONFLICT DO NOTHING`,
	deleteRow:  `DELETE FROM "%s" WHERE name = $1 AND owner = $2`,
	createKeys: `CREATE TABLE IF NOT EXISTS "%s" (name text COLLATE "C" PRIMARY KEY)`,
	insertKey:  `INSERT INTO "%s" (name) VALUES ($1) ON CONFLICT DO NOTHING`,
	selectKey:  `SELECT 1 FROM "%s" WHERE name = $1 FOR UPDATE`,
	lostRace:   func(error) bool { return false }, // ON CONFLICT waits for the other instead
}

func postgresConnector(s server, dial dialFunc) (driver.Connector, error) {
	address := url.URL{Scheme: "postgres", User: url.User(s.Username), Host: s.Endpoints[0], Path: "/" + s.Database, RawQuery: "sslmode=disable"}
	config, err := pgx.ParseConfig(address.String())
	if err != nil {
		return nil, err
	}
	config.Password, config.TLSConfig, config.DialFunc = s.Password, s.tls, dial
	lease := strconv.FormatInt(max(1, s.Lease.Milliseconds()), 10)
	config.RuntimeParams["idle_session_timeout"] = lease
	config.RuntimeParams["idle_in_transaction_session_timeout"] = lease
	config.RuntimeParams["default_transaction_isolation"] = "read committed"
	return stdlib.GetConnector(*config), nil
}
