package cluster_test

import (
	"slices"
	"strings"
	"sync"
	"testing"

	"lockbench/cluster"
	"lockbench/cluster/etcd"
	"lockbench/cluster/mysql"
	"lockbench/cluster/postgres"
	"lockbench/cluster/redis"
	"lockbench/cluster/zookeeper"
	"lockbench/internal/recipetest"
	"lockbench/internal/testbed"
	"lockbench/link"
	"lockbench/lock"
	etcdlock "lockbench/lock/etcd"
	redislock "lockbench/lock/redis"
	sqllock "lockbench/lock/sql"
	zklock "lockbench/lock/zookeeper"
)

func TestInspectShowsAHoldUnderItsOwnPrefixAlone(t *testing.T) {
	for name, test := range map[string]struct {
		service cluster.Service
		recipe  lock.Factory
		isHold  func(cluster.Entry) bool
	}{
		"redis": {redis.Service{}, redislock.NewFenced, func(e cluster.Entry) bool { return e.TTL > 0 && e.Value != "" }},
		"zookeeper": {zookeeper.Service{}, zklock.New,
			func(e cluster.Entry) bool { return e.About == "ephemeral" && e.Session != "" }},
		"etcd": {etcd.Service{}, etcdlock.New,
			func(e cluster.Entry) bool { return strings.HasPrefix(e.About, "lease ") && e.TTL > 0 }},
		"postgres": {postgres.Service{}, sqllock.NewPostgresForUpdate,
			func(e cluster.Entry) bool { return e.About == "idle in transaction" && e.Session != "" }},
		"mysql": {mysql.Service{}, sqllock.NewMySQLRow, func(e cluster.Entry) bool { return strings.Contains(e.Value, "owner=") }},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := testbed.Start(t, test.service, testbed.Local, cluster.Options{})
			r := recipetest.New(t, c, test.recipe, recipetest.LongLease)
			var granted sync.Map
			client := testbed.Connect(t, c)
			namer, namesSessions := test.service.(cluster.SessionNamer)
			client.Watch(func(m link.Message) {
				if namesSessions && m.Direction == link.Replies && namer.Session(m.Bytes) != "" {
					granted.Store(namer.Session(m.Bytes), true)
				}
			})
			r.Config.Endpoints = client.Endpoints
			r.Take(r.Open(), "key")

			own := c.Inspect(t.Context(), r.Config.Prefix)[0]
			i := slices.IndexFunc(own.Entries, test.isHold)
			if own.Err != nil || i < 0 {
				t.Fatalf("got %+v", own)
			}
			if _, seen := granted.Load(own.Entries[i].Session); namesSessions && !seen {
				t.Errorf("the session of %+v was not seen on its link", own.Entries[i])
			}
			for _, prefix := range []string{"another", "*", "%"} {
				if other := c.Inspect(t.Context(), prefix)[0]; other.Err != nil || len(other.Entries) > 0 {
					t.Errorf("under %s: %+v", prefix, other)
				}
			}
			recipetest.Must(t, c.Pause(t.Context(), 0))
			if frozen := c.Inspect(t.Context(), r.Config.Prefix)[0]; frozen.Err == nil {
				t.Errorf("a frozen server has %+v", frozen)
			}
			recipetest.Must(t, c.Resume(t.Context(), 0))
		})
	}
}
