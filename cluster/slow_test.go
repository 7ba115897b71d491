package cluster_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"

	"lockbench/cluster"
	"lockbench/cluster/etcd"
	"lockbench/cluster/redis"
	"lockbench/internal/testbed"
)

// A write to etcd takes at least one round trip between two nodes. Load can only
// add to that.
func TestSlowDelaysTrafficBetweenNodesThroughOtherFaults(t *testing.T) {
	const latency, delay = 20 * time.Millisecond, 60 * time.Millisecond
	testbed.EachRuntime(t, func(t *testing.T, runtime cluster.Runtime) {
		t.Parallel()
		ctx := t.Context()
		c := testbed.Start(t, etcd.Service{}, runtime, cluster.Options{Partitionable: true, Latency: latency})
		client, err := clientv3.New(clientv3.Config{Endpoints: c.Endpoints()[:1], Logger: zap.NewNop()})
		must(t, err)
		defer client.Close()
		put := func(value string, limit time.Duration) (time.Duration, error) {
			ctx, cancel := context.WithTimeout(ctx, limit)
			defer cancel()
			began := time.Now()
			_, err := client.Put(ctx, "key", value)
			return time.Since(began), err
		}
		write := func(value string) (took time.Duration) {
			testbed.Eventually(t, "a write succeeds", func() bool {
				took, err = put(value, 5*time.Second)
				return err == nil
			})
			return took
		}
		expectTrip := func(when string, oneWay time.Duration) {
			t.Helper()
			for range 3 { // the first may also have waited for a node to come back
				if took := write("small"); took < 2*oneWay {
					t.Errorf("%s: a write took %v, with %v each way", when, took, oneWay)
				}
			}
		}
		slow := func(delay time.Duration, want bool) {
			t.Helper()
			if delayed, err := c.Slow(ctx, delay); err != nil || delayed != want {
				t.Fatalf("Slow(%v) = %v, %v; want %v", delay, delayed, err, want)
			}
		}

		expectTrip("from the start", latency)
		must(t, c.Pause(ctx, 1))
		slow(delay, false)
		must(t, c.Resume(ctx, 1))
		expectTrip("slowed", latency+delay)
		write(strings.Repeat("packets of full size ", 10_000))

		must(t, c.Partition(ctx, c.Topology().Isolate(0)))
		must(t, c.Kill(ctx, 0))
		must(t, c.Restart(ctx, 0))
		if _, err := put("lost", 500*time.Millisecond); err == nil {
			t.Error("a node that restarted behind a partition took a write")
		}
		if blocked, err := c.Heal(ctx); err != nil || !blocked {
			t.Fatalf("Heal() = %v, %v", blocked, err)
		}
		expectTrip("after a restart", latency+delay)

		slow(0, true)
		testbed.Eventually(t, "the delay has ended", func() bool { return write("small") < 2*(latency+delay) })
		expectTrip("afterwards", latency)
		slow(time.Hour, false)
		if _, err := put("late", 500*time.Millisecond); err == nil {
			t.Error("a write overtook the delay")
		}
		testbed.Eventually(t, "a client is answered", func() bool {
			_, err := client.Get(ctx, "key", clientv3.WithSerializable())
			return err == nil
		})
		slow(0, true)
	})
}

func TestSlowIsNotConfirmedByAClientsTraffic(t *testing.T) {
	testbed.EachRuntime(t, func(t *testing.T, runtime cluster.Runtime) {
		c := testbed.Start(t, redis.Service{}, runtime, cluster.Options{Partitionable: true})
		for _, delay := range []time.Duration{time.Hour, 0, time.Hour, 0} {
			if delayed, err := c.Slow(t.Context(), delay); delayed || err != nil {
				t.Fatalf("Slow(%v) = %v, %v", delay, delayed, err)
			}
			must(t, c.AwaitHealthy(t.Context()))
		}
	})
}

func TestFaultsOnLinksNeedAPartitionableCluster(t *testing.T) {
	testbed.EachRuntime(t, func(t *testing.T, runtime cluster.Runtime) {
		c := testbed.Start(t, redis.Service{}, runtime, cluster.Options{})
		_, slowErr := c.Slow(t.Context(), time.Second)
		for _, err := range []error{slowErr, c.Partition(t.Context(), nil)} {
			if !errors.Is(err, cluster.ErrNotPartitionable) {
				t.Errorf("got %v", err)
			}
		}
	})
}
