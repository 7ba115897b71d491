package redis_test

import (
	"fmt"
	"testing"

	"lockbench/cluster"
	service "lockbench/cluster/redis"
	"lockbench/internal/testbed"
	"lockbench/link"
	"lockbench/lock/redis"
)

func TestClientsFollowAFailoverAndStayBehindTheirLinks(t *testing.T) {
	t.Parallel()
	testbed.EachRuntime(t, func(t *testing.T, runtime cluster.Runtime) {
		c := testbed.Start(t, service.Service{Nodes: 3}, runtime, cluster.Options{Partitionable: true})
		r := newRig(t, c, redis.NewPubSub).brief() // so that requests time out
		clients := []client{r.client(), r.client(), r.client()}
		crowd := hammer(t, clients...)
		crowd.awaitTurns(t)

		deposed, err := c.AwaitLeader(t.Context())
		must(t, err)
		must(t, c.Partition(t.Context(), c.Topology().Isolate(deposed)))
		testbed.Eventually(t, "a replica is promoted", func() bool {
			for _, node := range c.Topology().Members() {
				if status, _ := c.Status(t.Context(), node); status.Leader && node != deposed {
					return true
				}
			}
			return false
		})
		_, err = c.Heal(t.Context())
		must(t, err)
		must(t, c.AwaitHealthy(t.Context()))
		crowd.stop()
		// The deposed primary is read-only by now, so these grants are its heir's.
		// Each client gets a key of its own: with Redisson's hold count, one whose
		// grant went unanswered in the failover can keep the shared key for good.
		for i, client := range clients {
			testbed.Eventually(t, fmt.Sprintf("client %d follows the failover", i), func() bool {
				hold, err := client.Acquire(t.Context(), fmt.Sprint("own", i))
				return err == nil && hold.Release(t.Context()) == nil
			})
		}

		for i, client := range clients {
			cut := client.link.Cut(link.Both)
			if _, err := client.Acquire(t.Context(), "free"); err == nil {
				t.Errorf("client %d slipped around its link", i)
			}
			testbed.Eventually(t, "the link holds its request", cut.Held)
		}
	})
}
