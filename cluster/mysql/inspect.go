package mysql

import (
	"context"
	"database/sql"
	"fmt"
	"strings"

	"lockbench/cluster"
)

// Inspect lists the rows of the tables that Sweep would drop.
func (Service) Inspect(ctx context.Context, at cluster.Endpoint, prefix string) (contents cluster.Contents, err error) {
	contents.Unseen = "Named locks, and locks on rows, are not shown."
	err = connected(at, func(db *sql.DB) error {
		tables, err := tablesOf(ctx, db, prefix)
		for i := 0; err == nil && i < len(tables) && len(contents.Entries) <= cluster.MostEntries; i++ {
			var rows []cluster.Entry
			rows, err = rowsOf(ctx, db, tables[i])
			contents.Entries = append(contents.Entries, rows...)
		}
		return err
	})
	return contents, err
}

func rowsOf(ctx context.Context, db *sql.DB, table string) (entries []cluster.Entry, err error) {
	rows, err := db.QueryContext(ctx, fmt.Sprintf("SELECT * FROM %s LIMIT %d", quote(table), cluster.MostEntries+1))
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	columns, err := rows.Columns()
	if err != nil {
		return nil, err
	}
	cells := make([]any, len(columns))
	for i := range cells {
		cells[i] = new(sql.RawBytes)
	}
	for rows.Next() {
		if err := rows.Scan(cells...); err != nil {
			return entries, err
		}
		var fields []string
		for i, column := range columns {
			fields = append(fields, column+"="+string(*cells[i].(*sql.RawBytes)))
		}
		entries = append(entries, cluster.Entry{Name: table, About: "row", Value: strings.Join(fields, ", ")})
	}
	return entries, rows.Err()
}
