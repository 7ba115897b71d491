package main

import (
	"slices"
	"strings"
	"testing"

	goredis "github.com/redis/go-redis/v9"

	"lockbench/cluster"
	"lockbench/cluster/redis"
	"lockbench/internal/recipetest"
	"lockbench/internal/testbed"
	"lockbench/results"
)

func TestEachTopologyPassesWithNoFaultAndGrantsTwiceAfterAFailover(t *testing.T) {
	needs(t, testbed.Local, "redis-fenced", "pg-advisory")
	t.Parallel()
	g := &recipetest.Group{T: t}
	defer g.Wait()
	calm := writeTemp(t, "calm.yaml", "steps: [a acquire, b acquire, a release]\n")
	for _, c := range []struct{ backend, recipe, script string }{
		{"redis-sentinel", "redis-fenced", "redis.yaml"},
		{"redis-cluster", "redis-fenced", "redis.yaml"},
		{"postgres-standby", "pg-advisory", "postgres.yaml"},
	} {
		g.Start(c.backend, func(t *testing.T) {
			// The lease outlasts a failover on a busy machine, and one lane keeps the calm script from meeting it.
			p := newCommand(t, "replay", calm, "../../examples/backends/failover/"+c.script,
				"--recipe", c.recipe, "--backend", c.backend, "--lease=30s", "--lanes=1").finish(1)
			trial := p.summary().Trials[0]
			twice := func(f results.Failure) bool { return f.Check == "exclusion" }
			if trial.Played[0].Passed != 1 || !slices.ContainsFunc(trial.Failures, twice) {
				t.Errorf("want two holders, and only after the failover:\n%s", p.stdout.String())
			}
		})
	}
}

// A holder that reached the primary around its link would go on renewing, and the play would pass.
func TestLinksFollowWhatYourOwnServersAnnounce(t *testing.T) {
	t.Parallel()
	script := writeTemp(t, "cut.yaml", "steps: [a acquire, a cut, b acquire, wait 1.1, wait grant]\n")
	for _, c := range []struct {
		service                redis.Service
		backend, options, hint string
	}{
		{redis.Service{Sentinel: true}, "redis-sentinel", "?master_name=lockbench", "master_name=NAME"},
		{redis.Service{Cluster: true}, "redis-cluster", "", "add --backend redis-cluster"},
	} {
		t.Run(c.backend, func(t *testing.T) {
			t.Parallel()
			servers := testbed.Start(t, c.service, testbed.Local, cluster.Options{})
			// This lock renews for as long as it can, and is not told when it cannot.
			newCommand(t, "replay", script, "--recipe=redis-pubsub", "--backend", c.backend,
				"--connect", servers.Endpoints()[len(servers.Endpoints())-1]+c.options).finish(1, "exclusion")

			flags := []string{"--backend", c.backend, "--connect", strings.Join(servers.Endpoints(), ",") + c.options}
			newRun(t, append(flags, "--driver", self(t)+" driver --recipe redis-fenced", "--duration=1s", "--lease=30s")...).finish(0)
			newRun(t, "--recipe=redis-fenced", "--connect", servers.Endpoints()[0]).finish(2, c.hint)
			secured := recipetest.New(t, cluster.Attach(nil, servers.Endpoints(), cluster.Access{}, nil), nil, 0).BehindTLS().Config
			newCommand(t, "replay", script, "--recipe=redis-fenced", "--backend", c.backend,
				"--connect", secured.Endpoints[0]+c.options, "--tls-ca", secured.TLS.CAFile).finish(2, "within TLS")
			leader, err := servers.AwaitLeader(t.Context())
			must(t, err)
			primary := goredis.NewClient(&goredis.Options{Addr: servers.Endpoint(leader).Addr})
			defer primary.Close()
			if left, err := primary.Keys(t.Context(), "*").Result(); len(left) > 0 || err != nil {
				t.Errorf("the primary still has %v (%v)", left, err)
			}
		})
	}
}

func TestATopologyThatCannotApplyIsRefused(t *testing.T) {
	for args, want := range map[string]string{
		"--recipe=zk --backend=redis-sentinel":                                 "zk is a lock for zookeeper",
		"--recipe=redis-fenced --backend=redis-sentinel --nodes=1":             "needs replicas",
		"--recipe=redis-fenced --backend=redis-sentinel --connect=127.0.0.1:1": "master_name=NAME",
		"--driver=true --connect=127.0.0.1:1?master_name=m":                    "needs --backend redis-sentinel",
	} {
		newRun(t, strings.Fields(args)...).finish(2, want)
	}
}
