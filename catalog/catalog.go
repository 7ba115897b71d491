// Package catalog is the table of built-in recipes and the servers they need.
package catalog

import (
	"fmt"
	"strings"

	"lockbench/cluster"
	"lockbench/cluster/backendfile"
	etcdservice "lockbench/cluster/etcd"
	"lockbench/cluster/mysql"
	"lockbench/cluster/postgres"
	redisservice "lockbench/cluster/redis"
	zkservice "lockbench/cluster/zookeeper"
	"lockbench/driver/bundled"
	"lockbench/internal/suggest"
	"lockbench/lock"
	"lockbench/lock/etcd"
	"lockbench/lock/memory"
	"lockbench/lock/redis"
	"lockbench/lock/sql"
	"lockbench/lock/zookeeper"
)

// Recipe is one built-in lock.
type Recipe struct {
	Name, About string
	// Service is nil for a lock without servers.
	Service cluster.Service
	// New is nil for a lock that lives in a Driver.
	New    lock.Factory
	Driver *bundled.Driver
	// Defect is nil except in the zoo.
	Defect *Defect
}

// Backend names the recipe's servers, or is "none".
func (r Recipe) Backend() string {
	if r.Service == nil {
		return "none"
	}
	return r.Service.Software().Backend
}

var (
	ensemble     = zkservice.Service{}
	plainRedis   = redisservice.Service{}
	durableRedis = redisservice.Service{Durable: true}

	sentinelRedis    = redisservice.Service{Durable: true, Sentinel: true}
	clusterRedis     = redisservice.Service{Durable: true, Cluster: true}
	independentRedis = redisservice.Service{Independent: true}
)

// Services has each kind of server in its usual topology.
func Services() []cluster.Service {
	return []cluster.Service{
		ensemble, durableRedis, postgres.Service{}, mysql.Service{}, etcdservice.Service{}, backendfile.NATS(),
	}
}

// Backend is what --backend can name.
type Backend struct {
	Name    string
	Service cluster.Service
}

// Backends has each of Services under its own name, and then its other topologies.
func Backends() (backends []Backend) {
	others := map[string][]Backend{
		"redis":    {{"redis-sentinel", sentinelRedis}, {"redis-cluster", clusterRedis}, {"redis-independent", independentRedis}},
		"postgres": {{"postgres-standby", postgres.Service{Standby: true}}},
	}
	for _, service := range Services() {
		name := service.Software().Backend
		backends = append(append(backends, Backend{name, service}), others[name]...)
	}
	return backends
}

// Recipes lists every recipe, the zoo last.
func Recipes() []Recipe {
	return append([]Recipe{
		{Name: "zk", Service: ensemble, New: zookeeper.New, About: "the reference: a queue in which each waiter watches its predecessor"},
		{Name: "zk-herd", Service: ensemble, New: zookeeper.NewHerd, About: "the same queue, but every waiter watches all of it"},
		{Name: "zk-single", Service: ensemble, New: zookeeper.NewSingle, About: "one ephemeral node, which all watch and race to create"},
		{Name: "zk-handoff", Service: ensemble, New: zookeeper.NewHandoff, About: "a queue that is never listed: the release is the next grant"},
		{Name: "zk-cohort", Service: ensemble, New: zookeeper.NewCohort, About: "as zk, but threads of one client pass the lock among themselves"},
		{Name: "zk-library", Service: ensemble, New: zookeeper.NewLibrary, About: "go-zookeeper's zk.Lock, as shipped"},
		{Name: "zk-tutorial", Service: ensemble, New: zookeeper.NewTutorial, About: "a port of a blog post's lock, defects kept"},
		{Name: "redis-try", Service: plainRedis, New: redis.NewTry, About: "SET NX PX that fails at once; no token"},
		{Name: "redis-spin", Service: plainRedis, New: redis.NewSpin, About: "SET NX PX in a loop; no token"},
		{Name: "redis-pubsub", Service: plainRedis, New: redis.NewPubSub, About: "a Go port of Redisson's design; no token, no loss notice"},
		{Name: "redis-fenced", Service: durableRedis, New: redis.NewFenced, About: "pub/sub, token and loss notice; correct on one durable node"},
		{Name: "redis-queue", Service: durableRedis, New: redis.NewQueue, About: "as redis-fenced, but waiters sleep until woken"},
		{Name: "redlock", Service: independentRedis, New: redis.NewRedlock, About: "redsync over independent nodes"},
		{Name: "pg-row", Service: postgres.Service{}, New: sql.NewPostgresRow, About: "a row under a unique key; fails at once, and has no lease"},
		{Name: "pg-for-update", Service: postgres.Service{}, New: sql.NewPostgresForUpdate, About: "SELECT FOR UPDATE in an open transaction"},
		{Name: "pg-advisory", Service: postgres.Service{}, New: sql.NewPostgresAdvisory, About: "a session's advisory lock"},
		{Name: "mysql-row", Service: mysql.Service{}, New: sql.NewMySQLRow, About: "a row under a unique key; fails at once, and has no lease"},
		{Name: "mysql-for-update", Service: mysql.Service{}, New: sql.NewMySQLForUpdate, About: "SELECT FOR UPDATE in an open transaction"},
		{Name: "mysql-get-lock", Service: mysql.Service{}, New: sql.NewMySQLGetLock, About: "a session's GET_LOCK"},
		{Name: "etcd", Service: etcdservice.Service{}, New: etcd.New, About: "etcd's concurrency.Mutex, with a new session after a failed Lock"},
		{Name: "etcd-library", Service: etcdservice.Service{}, New: etcd.NewLibrary, About: "etcd's concurrency.Mutex, trusted to clean up after itself"},
		{Name: "curator", Service: ensemble, Driver: &bundled.Curator, About: "Apache Curator's InterProcessMutex, in Java"},
		{Name: "kazoo", Service: ensemble, Driver: &bundled.Kazoo, About: "kazoo's Lock, in Python"},
		{Name: "redis-py", Service: durableRedis, Driver: &bundled.RedisPy, About: "redis-py's Lock, in Python"},
		{Name: "memory", New: memory.New(), About: "an in-process mutex, which shows the harness's own cost"},
	}, append(Zoo(), ModelBugs()...)...)
}

// Find returns the recipe of that name.
func Find(name string) (Recipe, error) {
	var names []string
	for _, recipe := range Recipes() {
		if recipe.Name == name {
			return recipe, nil
		}
		names = append(names, recipe.Name)
	}
	return Recipe{}, fmt.Errorf("unknown recipe %q; the nearest is %s, and bench list shows them all", name, suggest.Nearest(name, names))
}

// FindService returns the backend of that name.
func FindService(backend string) (cluster.Service, error) {
	var names []string
	for _, known := range Backends() {
		if known.Name == backend {
			return known.Service, nil
		}
		names = append(names, known.Name)
	}
	return nil, fmt.Errorf("--backend is one of %s, not %q; "+
		"for other servers give a file, such as ./NAME.yaml, or --connect alone", strings.Join(names, ", "), backend)
}
