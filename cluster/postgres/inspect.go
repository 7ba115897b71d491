package postgres

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"lockbench/cluster"
)

// Inspect lists, for each table that Sweep would drop, its rows and the transactions that use it.
func (Service) Inspect(ctx context.Context, at cluster.Endpoint, prefix string) (contents cluster.Contents, err error) {
	contents.Unseen = "Advisory locks are not shown: they have numbers, and no prefix."
	err = connected(ctx, at, func(conn *pgx.Conn) error {
		tables, err := tablesOf(ctx, conn, prefix)
		for i := 0; err == nil && i < len(tables) && len(contents.Entries) <= cluster.MostEntries; i++ {
			rows, _ := conn.Query(ctx, fmt.Sprintf(`
				(SELECT $1::text, '', coalesce(a.state, 'in use') || coalesce(', waits for ' ||
					nullif(array_to_string(pg_blocking_pids(a.pid), ' and '), ''), ''), a.pid::text
				FROM pg_stat_activity a WHERE a.datname = current_database() AND a.pid <> pg_backend_pid()
					AND a.pid IN (SELECT pid FROM pg_locks WHERE relation = $1::text::regclass) ORDER BY a.xact_start)
				UNION ALL SELECT $1::text, left(to_json(t.*)::text, 1024), 'row', '' FROM %s t LIMIT %d`,
				tables[i], cluster.MostEntries+1), tables[i])
			var e cluster.Entry
			_, err = pgx.ForEachRow(rows, []any{&e.Name, &e.Value, &e.About, &e.Session}, func() error {
				contents.Entries = append(contents.Entries, e)
				return nil
			})
		}
		return err
	})
	return contents, err
}
