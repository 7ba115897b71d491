package zookeeper

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"

	"lockbench/cluster"
	"lockbench/internal/recipetest"
	"lockbench/internal/testbed"
)

// session is a client that knows one node only.
func session(t *testing.T, c *cluster.Cluster, node int) *zk.Conn {
	t.Helper()
	conn, _, err := zk.Connect([]string{c.Endpoint(node).Addr}, 20*time.Second, zk.WithLogger(silent{}))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(conn.Close)
	exists(t, conn, "/")
	return conn
}

// exists waits for an answer, since a stall can set off an election at any time.
func exists(t *testing.T, conn *zk.Conn, path string) (found bool) {
	t.Helper()
	testbed.Eventually(t, "the node serves", func() bool {
		_, err := conn.Sync("/")
		if err == nil {
			found, _, err = conn.Exists(path)
		}
		return err == nil
	})
	return found
}

// commit waits, likewise, until the ensemble has made the znode.
func commit(t *testing.T, conn *zk.Conn, path string) {
	t.Helper()
	testbed.Eventually(t, "a write is committed", func() bool {
		return create(conn, path) == nil || exists(t, conn, path)
	})
}

func create(conn *zk.Conn, path string) error {
	_, err := conn.Create(path, nil, 0, zk.WorldACL(zk.PermAll))
	return err
}

// Each node in turn is cut off, since the election handshake leaks only from a
// lower id to a higher one.
func TestPartitionLeaksNothing(t *testing.T) {
	testbed.EachRuntime(t, func(t *testing.T, runtime cluster.Runtime) {
		c := testbed.Start(t, Service{}, runtime, cluster.Options{Partitionable: true})
		ctx := t.Context()
		for round := range 2 {
			old, err := c.AwaitLeader(ctx)
			recipetest.Must(t, err)
			stranded := session(t, c, old)
			recipetest.Must(t, c.Partition(ctx, c.Topology().Isolate(old)))

			lost := fmt.Sprintf("/lost%d", round)
			if err := create(stranded, lost); err == nil {
				t.Fatal("the cut-off leader committed a write")
			}
			var elected int
			testbed.Eventually(t, "the others elect a leader", func() bool {
				elected = (elected + 1) % 3
				status, err := c.Status(ctx, elected)
				return elected != old && err == nil && status.Leader
			})
			commit(t, session(t, c, elected), fmt.Sprintf("/kept%d", round))
			if _, err := c.Status(ctx, old); err == nil {
				t.Error("the cut-off node serves, so it has found the others")
			}

			blocked, err := c.Heal(ctx)
			recipetest.Must(t, err)
			if !blocked {
				t.Error("the partition says that it stopped nothing")
			}
			recipetest.Must(t, c.AwaitHealthy(ctx))
			if exists(t, session(t, c, old), lost) {
				t.Error("the write to the cut-off leader was kept")
			}
		}
	})
}

func TestFiveNodesSurvivePauseAndKill(t *testing.T) {
	testbed.EachRuntime(t, func(t *testing.T, runtime cluster.Runtime) {
		c := testbed.StartNodes(t, Service{}, 5, runtime, cluster.Options{})
		ctx := t.Context()
		commit(t, session(t, c, 0), "/before")

		recipetest.Must(t, c.Pause(ctx, 1))
		brief, cancel := context.WithTimeout(ctx, 300*time.Millisecond)
		defer cancel()
		if _, err := c.Status(brief, 1); err == nil {
			t.Error("a paused node answers")
		}
		recipetest.Must(t, c.Kill(ctx, 0))
		if _, err := c.Status(ctx, 0); err == nil {
			t.Error("a killed node answers")
		}
		recipetest.Must(t, errors.Join(c.Resume(ctx, 1), c.Restart(ctx, 0)))
		recipetest.Must(t, c.AwaitHealthy(ctx))
		if !exists(t, session(t, c, 0), "/before") {
			t.Error("a write did not survive the restart")
		}
		recipetest.Must(t, c.Pause(ctx, 2)) // Close has to cope with a frozen node
	})
}

func TestCountersLeaseAndSweep(t *testing.T) {
	c := testbed.Start(t, Service{}, testbed.Local, cluster.Options{})
	ctx, at, conn := t.Context(), c.Endpoint(0), session(t, c, 0)

	for asked, want := range map[time.Duration]time.Duration{2 * time.Second: 2 * time.Second, time.Millisecond: 400 * time.Millisecond} {
		if got, err := (Service{}).EffectiveLease(ctx, at, asked); got != want {
			t.Errorf("asked for %v: got %v, %v; want %v", asked, got, err, want)
		}
	}

	recipetest.Must(t, errors.Join(create(conn, "/ours"), create(conn, "/ours/a"), create(conn, "/ours2")))
	_, _, deleted, err := conn.GetW("/ours/a")
	recipetest.Must(t, err)
	recipetest.Must(t, Service{}.Sweep(ctx, at, "ours"))
	<-deleted
	for path, want := range map[string]bool{"/ours": false, "/ours2": true} {
		if found, _, err := conn.Exists(path); found != want {
			t.Errorf("%s after the sweep: found %v, %v", path, found, err)
		}
	}

	counters, err := Service{}.Counters(ctx, at)
	recipetest.Must(t, err)
	if *counters.Wakeups != 1 || *counters.Requests < 8 || *counters.Bytes == 0 {
		t.Errorf("got %d wake-ups, %d requests, %d bytes", *counters.Wakeups, *counters.Requests, *counters.Bytes)
	}
}
