package redis_test

import (
	"context"
	"errors"
	"os"
	"slices"
	"testing"
	"time"

	goredis "github.com/redis/go-redis/v9"

	"lockbench/cluster"
	"lockbench/cluster/redis"
	"lockbench/internal/recipetest"
	"lockbench/internal/testbed"
	"lockbench/link"
)

var _ interface {
	cluster.Service
	cluster.Announcer
	cluster.Sweeper
	cluster.Saboteur
	cluster.Namer
} = redis.Service{}

var must = recipetest.Must

func dial(t *testing.T, c *cluster.Cluster, node int) *goredis.Client {
	client := goredis.NewClient(&goredis.Options{Addr: c.Endpoint(node).Addr, DisableIdentity: true, Protocol: 2})
	t.Cleanup(func() { _ = client.Close() })
	return client
}

func TestTopology(t *testing.T) {
	for _, c := range []struct {
		service                   redis.Service
		asked, members, sentinels int
	}{
		{redis.Service{}, 0, 1, 0},
		{redis.Service{}, 5, 5, 5},
		{redis.Service{Nodes: 3}, 0, 3, 3},
		{redis.Service{Nodes: 3}, 1, 1, 0},
		{redis.Service{Sentinel: true}, 0, 3, 3},
		{redis.Service{Independent: true}, 0, 3, 0},
	} {
		got, err := c.service.Topology(c.asked)
		must(t, err)
		if len(got.Members()) != c.members || len(got.Nodes) != c.members+c.sentinels || got.Announces() != (c.sentinels > 0) {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
	if _, err := (redis.Service{Sentinel: true}).Topology(1); err == nil {
		t.Error("one node was taken for Sentinels")
	}
	for _, nodes := range []int{-1, 2, 4, 7} {
		if _, err := (redis.Service{}).Topology(nodes); err == nil {
			t.Errorf("%d nodes were accepted", nodes)
		}
	}
}

func TestOnlyADurableNodeRemembers(t *testing.T) {
	testbed.EachRuntime(t, func(t *testing.T, runtime cluster.Runtime) {
		for _, durable := range []bool{false, true} {
			c := testbed.Start(t, redis.Service{Durable: durable}, runtime, cluster.Options{})
			must(t, dial(t, c, 0).Set(t.Context(), "k", "v", 0).Err())
			must(t, c.Kill(t.Context(), 0))
			must(t, c.Restart(t.Context(), 0))
			must(t, c.AwaitHealthy(t.Context()))
			if kept := dial(t, c, 0).Exists(t.Context(), "k").Val() == 1; kept != durable {
				t.Errorf("durable: %v, but the key was kept: %v", durable, kept)
			}
		}
	})
}

func TestStatusOfAFrozenNodeObeysTheContext(t *testing.T) {
	c := testbed.Start(t, redis.Service{}, testbed.Local, cluster.Options{})
	must(t, c.Pause(t.Context(), 0))
	ctx, cancel := context.WithCancel(t.Context())
	time.AfterFunc(100*time.Millisecond, cancel)
	if _, err := (redis.Service{}).Status(ctx, c.Endpoint(0)); err == nil || os.IsTimeout(errors.Unwrap(err)) {
		t.Fatalf("got %v, want the read to be interrupted", err)
	}
}

// awaitHeir waits until a node other than the deposed one leads.
func awaitHeir(t *testing.T, c *cluster.Cluster, deposed int) (heir int) {
	t.Helper()
	testbed.Eventually(t, "a replica is promoted", func() bool {
		heir = slices.IndexFunc(c.Topology().Members(), func(node int) bool {
			if node == deposed {
				return false
			}
			status, _ := c.Status(t.Context(), node)
			return status.Leader
		})
		return heir >= 0
	})
	return heir
}

// wantStreaming checks that each replica has had more than its first copy.
func wantStreaming(t *testing.T, c *cluster.Cluster, leader int) {
	t.Helper()
	for _, node := range c.Topology().Members() {
		fields := dial(t, c, node).InfoMap(t.Context(), "replication")
		must(t, fields.Err())
		if node != leader && fields.Item("Replication", "repl_backlog_histlen") == "0" {
			t.Errorf("node %d counts as healthy, but is sent no writes yet", node)
		}
	}
}

func TestRepeatedFailovers(t *testing.T) {
	testbed.EachRuntime(t, func(t *testing.T, runtime cluster.Runtime) {
		ctx := t.Context()
		c := testbed.Start(t, redis.Service{Nodes: 3}, runtime, cluster.Options{Partitionable: true})
		partition := func(leader int) {
			must(t, c.Partition(ctx, c.Topology().Isolate(leader)))
			// After a stall, the Sentinels may have deposed it already.
			if err := dial(t, c, leader).Set(ctx, "stranded", "", 0).Err(); !goredis.IsReadOnlyError(err) {
				must(t, err)
			}
			heir := dial(t, c, awaitHeir(t, c, leader))
			if n, err := heir.Exists(ctx, "stranded").Result(); n != 0 || err != nil {
				t.Errorf("a write slipped around the partition (%v)", err)
			}
			_, err := c.Heal(ctx)
			must(t, err)
		}
		kill := func(leader int) {
			must(t, c.Kill(ctx, leader))
			awaitHeir(t, c, leader)
			must(t, c.Restart(ctx, leader))
		}
		leader, err := c.AwaitLeader(ctx)
		must(t, err)
		wantStreaming(t, c, leader)
		for _, depose := range []func(int){partition, kill, partition} {
			depose(leader)
			leader, err = c.AwaitLeader(ctx) // the heir, unless a stall has made the Sentinels start over
			must(t, err)
			wantStreaming(t, c, leader)
		}

		// Sweep finds the primary through a Sentinel, as it would the user's. That
		// Sentinel may be the last to hear of a failover.
		at := cluster.Endpoint{Addr: testbed.Connect(t, c).Endpoints[0], Access: c.Topology().Access}
		testbed.Eventually(t, "a sweep reaches the primary", func() bool {
			leader, err := c.AwaitLeader(ctx)
			must(t, err)
			primary := dial(t, c, leader)
			written, swept := primary.Set(ctx, "run:k", "", 0).Err(), redis.Service{}.Sweep(ctx, at, "run")
			left, err := primary.Exists(ctx, "run:k").Result()
			return errors.Join(written, swept, err) == nil && left == 0
		})
	})
}

// The client is go-redis's own, which asks for the cluster's nodes and follows redirects.
func TestAClusterFailsOverAndItsClientsStayBehindTheirLinks(t *testing.T) {
	t.Parallel()
	testbed.EachRuntime(t, func(t *testing.T, runtime cluster.Runtime) {
		t.Parallel()
		ctx := t.Context()
		c := testbed.Start(t, redis.Service{Cluster: true, Durable: true}, runtime, cluster.Options{Partitionable: true})
		path := testbed.Connect(t, c)
		client := goredis.NewClusterClient(&goredis.ClusterOptions{Addrs: path.Endpoints[1:]})
		defer client.Close()
		write := func() bool { return client.Set(ctx, "run:k", "", 0).Err() == nil }
		testbed.Eventually(t, "the primary takes a write", write)

		deposed, err := c.AwaitLeader(ctx)
		must(t, err)
		must(t, c.Partition(ctx, c.Topology().Isolate(deposed)))
		awaitHeir(t, c, deposed)
		if blocked, err := c.Heal(ctx); !blocked || err != nil {
			t.Errorf("the heal says %v, %v", blocked, err)
		}
		must(t, c.AwaitHealthy(ctx))
		testbed.Eventually(t, "its heir takes one", write)

		cut := path.Cut(link.Both)
		written := make(chan error, 1)
		go func() { written <- client.Set(ctx, "run:k", "", 0).Err() }()
		select {
		case err := <-written:
			t.Fatalf("a write slipped around the link (%v)", err)
		case <-time.After(300 * time.Millisecond):
		}
		cut.Heal()
		must(t, <-written)
		if found := c.Inspect(ctx, "run"); len(found[0].Entries) != 1 {
			t.Errorf("the cluster holds %+v", found)
		}
	})
}

func TestCountersSeeWhatClientsSentAndHeard(t *testing.T) {
	const rounds, listeners = 50, 3
	ctx := t.Context()
	c := testbed.Start(t, redis.Service{}, testbed.Local, cluster.Options{})
	client := dial(t, c, 0)
	var subscriptions []*goredis.PubSub
	for range listeners {
		subscription := client.Subscribe(ctx, "news")
		defer func() { _ = subscription.Close() }()
		_, err := subscription.Receive(ctx)
		must(t, err)
		subscriptions = append(subscriptions, subscription)
	}
	measure := func() cluster.Counters {
		for range rounds {
			must(t, client.Eval(ctx, `redis.call('INCR', 'n') return redis.call('PUBLISH', 'news', '')`, nil).Err())
			for _, subscription := range subscriptions {
				_, err := subscription.ReceiveMessage(ctx)
				must(t, err)
			}
		}
		counters, err := c.Counters(ctx)
		must(t, err)
		return counters[0]
	}
	before, after := measure(), measure()
	if got := *after.Requests - *before.Requests; got != rounds {
		t.Errorf("got %d requests, want %d", got, rounds)
	}
	if got := *after.Wakeups - *before.Wakeups; got != rounds*listeners {
		t.Errorf("got %d wake-ups, want %d", got, rounds*listeners)
	}
	if *after.Bytes <= *before.Bytes {
		t.Error("no bytes were counted")
	}
}

func TestSweepSparesAllOtherKeys(t *testing.T) {
	ctx := t.Context()
	c := testbed.Start(t, redis.Service{}, testbed.Local, cluster.Options{})
	client := dial(t, c, 0)
	spared := []string{"orders:run_1:a", "run_10:a", "run_1_b:a", "run_2:a"}
	for _, key := range append([]string{"run_1:a", "run_1/b"}, spared...) {
		must(t, client.Set(ctx, key, "", 0).Err())
	}
	for _, prefix := range []string{"run_1", "*", "run_?", "run_[2]"} {
		must(t, redis.Service{}.Sweep(ctx, c.Endpoint(0), prefix))
	}
	if (redis.Service{}).Sweep(ctx, c.Endpoint(0), "") == nil {
		t.Error("an empty prefix was accepted")
	}
	if left := slices.Sorted(slices.Values(client.Keys(ctx, "*").Val())); !slices.Equal(left, spared) {
		t.Errorf("got %v, want %v", left, spared)
	}
}

func TestAFolderThatRedisWouldTakeForAPatternIsRefused(t *testing.T) {
	topology, err := redis.Service{}.Topology(0)
	must(t, err)
	for dir, refused := range map[string]bool{"/tmp/job 1": false, "/tmp/job[1]": true} {
		if _, err := (redis.Service{}).Launch(cluster.Placement{Topology: topology, Dir: dir}); (err != nil) != refused {
			t.Errorf("%s: got %v", dir, err)
		}
	}
}
