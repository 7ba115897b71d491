package redis_test

import (
	"fmt"
	"strconv"
	"testing"

	"lockbench/cluster"
	service "lockbench/cluster/redis"
	"lockbench/internal/recipetest"
	"lockbench/internal/testbed"
)

// stock is Redis as Debian sets it up. Its redis.conf, which only root can read,
// changes nothing but paths and addresses.
type stock struct{ service.Service }

func (s stock) Launch(at cluster.Placement) (cluster.Launch, error) {
	launch, err := s.Service.Launch(at)
	listen := at.Listen["client"]
	launch.Files = map[string]string{"redis.conf": fmt.Sprintf("bind %s\nport %d\n", listen.Addr(), listen.Port())}
	return launch, err
}

func TestStockServerKeepsNothingAfterAStorm(t *testing.T) {
	t.Parallel()
	for name, factory := range recipes() {
		t.Run(name, func(t *testing.T) {
			addrs := testbed.Start(t, stock{}, testbed.Local, cluster.Options{}).Endpoints()
			attached := cluster.Attach(service.Service{}, addrs, cluster.Access{}, nil)
			r := rig{recipetest.New(t, attached, factory, recipetest.LongLease)}
			server, ctx := r.server(), t.Context()
			r.SurvivesStorm(func() int {
				connections, err := strconv.Atoi(server.InfoMap(ctx, "clients").Item("Clients", "connected_clients"))
				must(t, err)
				keys, err := server.Keys(ctx, "*").Result()
				must(t, err)
				channels, err := server.PubSubChannels(ctx, "*").Result()
				must(t, err)
				if name == "pubsub" {
					// A client keeps the one connection on which it first listens.
					connections = max(connections, 2*(recipetest.StormClients+1)+1)
				}
				return connections + len(keys) + len(channels)
			})
		})
	}
}
