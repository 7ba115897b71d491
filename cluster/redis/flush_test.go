package redis_test

import (
	"testing"

	goredis "github.com/redis/go-redis/v9"

	"lockbench/cluster"
	"lockbench/cluster/redis"
	"lockbench/internal/testbed"
)

func TestFlushScriptsReachesEveryDataNode(t *testing.T) {
	flush := func(t *testing.T, service redis.Service, runtime cluster.Runtime) {
		ctx, c := t.Context(), testbed.Start(t, service, runtime, cluster.Options{})
		script := goredis.NewScript("return 1")
		for _, node := range c.Topology().Members() {
			must(t, script.Load(ctx, dial(t, c, node)).Err())
		}
		if confirmed, err := service.Inflict(ctx, c, "flush-scripts", nil); !confirmed || err != nil {
			t.Fatalf("confirmed: %v, error: %v", confirmed, err)
		}
		for _, node := range c.Topology().Members() {
			if err := script.EvalSha(ctx, dial(t, c, node), nil).Err(); !goredis.HasErrorPrefix(err, "NOSCRIPT") {
				t.Errorf("%s, node %d: got %v, want NOSCRIPT", c.Topology().About, node, err)
			}
		}
	}
	testbed.EachRuntime(t, func(t *testing.T, runtime cluster.Runtime) { flush(t, redis.Service{}, runtime) })
	t.Run("independent", func(t *testing.T) { flush(t, redis.Service{Independent: true}, testbed.Local) })
	t.Run("replicated", func(t *testing.T) { flush(t, redis.Service{Nodes: 3}, testbed.Local) })
}
