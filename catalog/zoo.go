package catalog

import (
	"lockbench/checker"
	"lockbench/cluster"
	redisservice "lockbench/cluster/redis"
	"lockbench/lock/planted"
	"lockbench/lock/redis"
	redisbugs "lockbench/lock/redis/bugs"
	zkbugs "lockbench/lock/zookeeper/bugs"
)

// Defect says how a planted bug should show.
type Defect struct {
	// Check is the one that fits the defect.
	Check string
	// Sound is the recipe without it.
	Sound string
}

// Zoo lists the recipes with one planted defect each, which measure how much
// the harness can see.
func Zoo() []Recipe {
	var zoo []Recipe
	add := func(bugs []planted.Bug, service cluster.Service, sound string) {
		for _, bug := range bugs {
			zoo = append(zoo, Recipe{Name: bug.Name, About: bug.About, Service: service, New: bug.New, Defect: &Defect{bug.Check, sound}})
		}
	}
	add(zkbugs.All(), ensemble, "zk")
	add(redisbugs.All(), durableRedis, "redis-fenced")
	// These two have sound code on unsound servers.
	return append(zoo,
		Recipe{
			Name: "bug-redis-failover", About: "fails over to a replica that may never have got the grant",
			Service: redisservice.Service{Durable: true, Nodes: 3}, New: redis.NewFenced, Defect: &Defect{checker.Fencing, "redis-fenced"},
		},
		Recipe{
			Name: "bug-redis-amnesia", About: "keeps locks and tokens on a server that forgets them in a restart",
			Service: plainRedis, New: redis.NewFenced, Defect: &Defect{checker.Fencing, "redis-fenced"},
		},
	)
}
