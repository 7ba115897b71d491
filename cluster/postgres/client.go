package postgres

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"strings"

	"github.com/jackc/pgx/v5"

	"lockbench/cluster"
)

// Status counts any server that takes writes as the leader, and a standby of ours as
// serving once it follows that.
func (Service) Status(ctx context.Context, at cluster.Endpoint) (status cluster.Status, err error) {
	err = connected(ctx, at, func(conn *pgx.Conn) error {
		version, _, _ := strings.Cut(conn.PgConn().ParameterStatus("server_version"), " ")
		status.Version = "PostgreSQL " + version
		err := conn.QueryRow(ctx, "SELECT NOT pg_is_in_recovery()").Scan(&status.Leader)
		if err != nil || status.Leader || at.Host == nil {
			return err
		}
		return checkStandby(ctx, conn)
	})
	return status, err
}

// Counters reads pg_stat_statements, in which a request is a statement that
// ran to its end. The server counts neither wake-ups nor bytes.
func (Service) Counters(ctx context.Context, at cluster.Endpoint) (counters cluster.Counters, err error) {
	err = connected(ctx, at, func(conn *pgx.Conn) error {
		return conn.QueryRow(ctx, "SELECT coalesce(sum(calls), 0)::bigint FROM pg_stat_statements(false)").Scan(&counters.Requests)
	})
	return counters, err
}

// Sweep drops the tables of the current schema that are named prefix or
// prefix_something. A standby's go when its primary's do.
func (Service) Sweep(ctx context.Context, at cluster.Endpoint, prefix string) error {
	if prefix == "" {
		return errors.New("an empty prefix would sweep tables that are not ours")
	}
	return connected(ctx, at, func(conn *pgx.Conn) error {
		if conn.PgConn().ParameterStatus("in_hot_standby") == "on" {
			return nil
		}
		tables, err := tablesOf(ctx, conn, prefix)
		for _, table := range tables {
			_, dropErr := conn.Exec(ctx, "DROP TABLE IF EXISTS "+table)
			err = errors.Join(err, dropErr)
		}
		return err
	})
}

// tablesOf gives the names of a prefix's tables, quoted for a statement.
func tablesOf(ctx context.Context, conn *pgx.Conn, prefix string) ([]string, error) {
	rows, _ := conn.Query(ctx, `SELECT format('%I.%I', schemaname, tablename) FROM pg_tables
		WHERE schemaname = current_schema() AND starts_with(tablename || '_', $1) ORDER BY 1`, prefix+"_")
	return pgx.CollectRows(rows, pgx.RowTo[string]) // also gives the query's error
}

func connected(ctx context.Context, at cluster.Endpoint, use func(*pgx.Conn) error) error {
	conn, err := connect(ctx, at)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	return use(conn)
}

func connect(ctx context.Context, at cluster.Endpoint) (*pgx.Conn, error) {
	address := url.URL{Scheme: "postgres", User: url.User(at.Access.Username), Host: at.Addr, Path: "/" + at.Access.Database, RawQuery: "sslmode=disable"}
	config, err := pgx.ParseConfig(address.String())
	if err != nil {
		return nil, err
	}
	config.Password, config.TLSConfig = at.Access.Password, at.TLS.Clone()
	if at.TLS != nil {
		config.TLSConfig.ServerName = cmp.Or(at.TLS.ServerName, config.Host)
	}
	config.DefaultQueryExecMode = pgx.QueryExecModeExec
	return pgx.ConnectConfig(ctx, config)
}
