package etcd

import (
	"testing"
	"time"

	"lockbench/cluster"
	"lockbench/internal/recipetest"
	"lockbench/internal/testbed"
	recipe "lockbench/lock/etcd"
)

// Several nodes would hold an election after a stall, and fail the requests under way.
func TestCountersAndLeaseOfOneNode(t *testing.T) {
	c := testbed.StartNodes(t, Service{}, 1, testbed.Local, cluster.Options{})
	recipetest.New(t, c, recipe.New, recipetest.LongLease).CountsRequests()
	leases := map[time.Duration]time.Duration{time.Millisecond: time.Second, 2500 * time.Millisecond: 3 * time.Second}
	for asked, want := range leases {
		if got, err := (Service{}).EffectiveLease(t.Context(), c.Endpoint(0), asked); got != want {
			t.Errorf("asked for %v: got %v, %v; want %v", asked, got, err, want)
		}
	}
}

func TestClusterUnderFaults(t *testing.T) {
	testbed.EachRuntime(t, func(t *testing.T, runtime cluster.Runtime) {
		c := testbed.Start(t, Service{}, runtime, cluster.Options{Partitionable: true})
		ctx, r := t.Context(), recipetest.New(t, c, recipe.New, recipetest.LongLease)
		_, err := c.Counters(ctx)
		recipetest.Must(t, err)

		old, err := c.AwaitLeader(ctx)
		recipetest.Must(t, err)
		recipetest.Must(t, c.Partition(ctx, c.Topology().Isolate(old)))
		next := 0
		testbed.Eventually(t, "the others elect a leader", func() bool {
			next = (next + 1) % 3
			if next == old {
				return false
			}
			status, err := c.Status(ctx, next)
			return err == nil && status.Leader
		})
		if _, err := c.Status(ctx, old); err == nil {
			t.Error("the cut-off node serves, so it has found the others")
		}
		if blocked, err := c.Heal(ctx); !blocked {
			t.Errorf("the partition stopped nothing (error %v)", err)
		}
		recipetest.Must(t, c.AwaitHealthy(ctx))

		r.Take(r.Open(), "kept")
		r.SurvivesPauseAndKill()
		r.Config.Endpoints = r.Config.Endpoints[:1]
		r.Refused(r.Open(), "kept", 200*time.Millisecond)
	})
}
