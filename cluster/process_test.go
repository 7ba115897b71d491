package cluster_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	goredis "github.com/redis/go-redis/v9"
	"github.com/shirou/gopsutil/v4/process"

	"lockbench/cluster"
	"lockbench/cluster/postgres"
	"lockbench/cluster/redis"
	"lockbench/internal/testbed"
)

// setClock ends the test where clocks are known to be out of reach, once the error has said so.
func setClock(t *testing.T, c *cluster.Cluster, in cluster.Runtime, offset time.Duration) {
	t.Helper()
	err := c.SetClock(t.Context(), 0, offset)
	certain := runtime.GOOS == "linux" && runtime.GOARCH == "amd64" && in == testbed.Local
	if errors.Is(err, errors.ErrUnsupported) && !certain {
		t.Skip(err)
	}
	must(t, err)
}

// expectOffset checks a server's time against ours from before and after it was asked.
func expectOffset(t *testing.T, offset time.Duration, ask func() time.Time) {
	t.Helper()
	before := time.Now().Truncate(time.Microsecond)
	if told := ask().Add(-offset); told.Before(before) || told.After(time.Now()) {
		t.Errorf("the server is %v ahead, want %v", told.Add(offset).Sub(before), offset)
	}
}

func TestSetClockStepsOneServer(t *testing.T) {
	testbed.EachRuntime(t, func(t *testing.T, in cluster.Runtime) {
		ctx, c := t.Context(), testbed.Start(t, redis.Service{}, in, cluster.Options{})
		client := goredis.NewClient(&goredis.Options{Addr: c.Endpoints()[0], ReadTimeout: time.Minute})
		defer client.Close()
		ask := func() time.Time {
			told, err := client.Time(ctx).Result()
			must(t, err)
			return told
		}
		for _, offset := range []time.Duration{time.Hour, -time.Hour, 0} {
			setClock(t, c, in, offset)
			expectOffset(t, offset, ask)
		}

		must(t, c.Pause(ctx, 0))
		setClock(t, c, in, time.Minute)
		expectSilence(t, c)
		must(t, c.Resume(ctx, 0))
		expectOffset(t, time.Minute, ask)

		must(t, c.Kill(ctx, 0))
		must(t, c.SetClock(ctx, 0, 0))
		if c.SetClock(ctx, 0, time.Hour) == nil {
			t.Error("the clock of a dead server was set")
		}
		must(t, c.Restart(ctx, 0))
		must(t, c.AwaitHealthy(ctx))
		expectOffset(t, 0, ask)
	})
}

func expectSilence(t *testing.T, c *cluster.Cluster) {
	t.Helper()
	brief, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	if _, err := c.Status(brief, 0); err == nil {
		t.Error("a paused server answers")
	}
}

// PostgreSQL has a process for each client, in a session of its own.
func TestFaultsReachEveryProcessOfAServer(t *testing.T) {
	testbed.EachRuntime(t, func(t *testing.T, in cluster.Runtime) {
		ctx, c := t.Context(), testbed.Start(t, postgres.Service{}, in, cluster.Options{})
		access := c.Topology().Access
		connect := func() *pgx.Conn {
			conn, err := pgx.Connect(ctx, fmt.Sprintf("postgres://%s:%s@%s/%s?sslmode=disable",
				access.Username, access.Password, c.Endpoints()[0], access.Database))
			must(t, err)
			t.Cleanup(func() { _ = conn.Close(context.Background()) })
			return conn
		}
		early := connect()
		t.Run("clock", func(t *testing.T) {
			setClock(t, c, in, time.Hour)
			for _, conn := range []*pgx.Conn{early, connect()} {
				expectOffset(t, time.Hour, func() (told time.Time) {
					must(t, conn.QueryRow(ctx, "select clock_timestamp()").Scan(&told))
					return told
				})
			}
		})

		var pids []int32 // in a container's own numbering they say nothing here
		if in == testbed.Local {
			must(t, early.QueryRow(ctx, "select array_agg(pid) from pg_stat_activity where pid = pg_backend_pid() "+
				"or backend_type = 'checkpointer'").Scan(&pids))
		}
		expectState := func(want string) {
			t.Helper()
			for _, pid := range pids {
				if state, err := (&process.Process{Pid: pid}).Status(); err == nil && state[0] != want {
					t.Errorf("process %d is in the state %s, want %s", pid, state[0], want)
				}
			}
		}
		must(t, c.Pause(ctx, 0))
		expectState(process.Stop)
		session := early.PgConn().Conn()
		_, err := session.Write([]byte("S\x00\x00\x00\x04")) // a Sync, which is always answered
		must(t, err)
		must(t, session.SetReadDeadline(time.Now().Add(200*time.Millisecond)))
		if n, err := session.Read(make([]byte, 1)); !errors.Is(err, os.ErrDeadlineExceeded) {
			t.Errorf("a paused server sent %d bytes (%v)", n, err)
		}
		for range 2 { // the second finds it dead
			must(t, c.Kill(ctx, 0))
			expectState(process.Zombie)
		}
		must(t, c.Restart(ctx, 0))
		must(t, c.AwaitHealthy(ctx))
	})
}
