package mysql

import (
	"context"
	"database/sql"
	"errors"
	"strings"

	"github.com/go-sql-driver/mysql"

	"lockbench/cluster"
)

// Status counts any server that takes writes as the leader.
func (Service) Status(ctx context.Context, at cluster.Endpoint) (status cluster.Status, err error) {
	err = connected(at, func(db *sql.DB) error {
		return db.QueryRowContext(ctx, `SELECT NOT @@read_only,
			CONCAT(IF(VERSION() LIKE '%MariaDB%', 'MariaDB ', 'MySQL '), SUBSTRING_INDEX(VERSION(), '-', 1))`).Scan(&status.Leader, &status.Version)
	})
	return status, err
}

// Counters reads SHOW GLOBAL STATUS, in which a request is a statement. The
// server does not count wake-ups.
func (Service) Counters(ctx context.Context, at cluster.Endpoint) (counters cluster.Counters, err error) {
	err = connected(at, func(db *sql.DB) error {
		var name string
		return errors.Join(
			db.QueryRowContext(ctx, "SHOW GLOBAL STATUS LIKE 'Questions'").Scan(&name, &counters.Requests),
			db.QueryRowContext(ctx, "SHOW GLOBAL STATUS LIKE 'Bytes_sent'").Scan(&name, &counters.Bytes))
	})
	return counters, err
}

// Sweep drops the tables of the database that are named prefix or
// prefix_something.
func (Service) Sweep(ctx context.Context, at cluster.Endpoint, prefix string) error {
	if prefix == "" {
		return errors.New("an empty prefix would sweep tables that are not ours")
	}
	return connected(at, func(db *sql.DB) error {
		tables, err := tablesOf(ctx, db, prefix)
		for i := 0; err == nil && i < len(tables); i++ {
			_, err = db.ExecContext(ctx, "DROP TABLE IF EXISTS "+quote(tables[i]))
		}
		return err
	})
}

func tablesOf(ctx context.Context, db *sql.DB, prefix string) (tables []string, err error) {
	rows, err := db.QueryContext(ctx, "SELECT table_name FROM information_schema.tables WHERE table_schema = DATABASE()")
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var table string
		if err := rows.Scan(&table); err != nil {
			return nil, err
		}
		if strings.HasPrefix(table+"_", prefix+"_") {
			tables = append(tables, table)
		}
	}
	return tables, rows.Err()
}

func quote(table string) string { return "`" + strings.ReplaceAll(table, "`", "``") + "`" }

func connected(at cluster.Endpoint, use func(*sql.DB) error) error {
	config := mysql.NewConfig()
	config.Addr, config.TLS, config.Logger = at.Addr, at.TLS, &mysql.NopLogger{}
	config.User, config.Passwd, config.DBName = at.Access.Username, at.Access.Password, at.Access.Database
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return err
	}
	db := sql.OpenDB(connector)
	defer db.Close()
	return use(db)
}
