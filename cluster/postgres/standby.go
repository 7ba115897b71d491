package postgres

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"lockbench/cluster"
)

// promoteAfter is how long the standby bears with the loss of its primary.
const promoteAfter = time.Second

func addStandby(t *cluster.Topology) {
	t.About = "PostgreSQL primary and standby"
	t.Durability += "; asynchronous replication"
	t.Nodes = cluster.Numbered("pg", 2, "client")
	t.Failover, t.Unannounced = 2*promoteAfter, true
	t.Access.Topology = "standby"
}

// A node starts once it finds goFile. With followFile it first becomes a copy of the other.
const goFile, followFile = "go", "follow"

// startInPair keeps the data folder itself, by whose inode a server finds and frees
// the shared memory of one that was killed.
const startInPair = `other=$1; shift
until rm ` + goFile + ` 2>/dev/null; do sleep 0.02; done
if [ -e ` + followFile + ` ]; then
	mkdir -p -m 700 data
	until "$bin/pg_isready" -q -d "$other" && find data -mindepth 1 -delete &&
		"$bin/pg_basebackup" -d "$other" -D data --checkpoint fast --no-sync --no-manifest
	do sleep 0.1; done
	touch data/standby.signal
	rm ` + followFile + `
fi
exec "$bin/postgres" "--primary_conninfo=$other" "$@"`

// launchInPair has the first node start as the primary.
func launchInPair(launch *cluster.Launch, at cluster.Placement, options []string) {
	peer, access := at.Peers[1-at.Index]["client"], at.Topology.Access
	other := fmt.Sprintf("host=%s port=%d user=%s dbname=%s sslmode=disable", peer.Addr(), peer.Port(), access.Username, access.Database)
	// A standby that has been down must find the log that it has missed.
	options = append(options, "--wal_keep_size=1GB", "--wal_retrieve_retry_interval=100ms")
	launch.Command = shell(at.Programs, startInPair, append([]string{other}, options...)...)
	launch.Env = []string{"PGPASSWORD=" + access.Password}
	launch.Files[goFile] = ""
	if at.Index > 0 {
		launch.Files[followFile], launch.Prepare = "", nil
	}
}

// checkStandby fails for one that is sent no writes.
func checkStandby(ctx context.Context, conn *pgx.Conn) error {
	var streams bool
	err := conn.QueryRow(ctx, "SELECT EXISTS (SELECT FROM pg_stat_wal_receiver WHERE status = 'streaming')").Scan(&streams)
	if err == nil && !streams {
		return errors.New("the standby does not follow a primary")
	}
	return err
}
