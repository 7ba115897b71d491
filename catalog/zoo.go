package catalog

import (
	"strings"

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
	// Script names the file in examples/scripts that shows a bug which the nemesis
	// is not expected to find. It is empty for one that --nemesis all must catch.
	Script string
	// Model is the kind of lock, as --model names it, or empty for a mutex.
	Model string
}

// Zoo lists the recipes with one planted defect each, which measure how much
// the harness can see.
func Zoo() []Recipe { return append(NemesisBugs(), ScriptedBugs()...) }

// NemesisBugs is the part of the zoo that --nemesis all must catch.
func NemesisBugs() []Recipe {
	zoo := append(plant(zkbugs.All(), ensemble, "zk"), plant(redisbugs.All(), durableRedis, "redis-fenced")...)
	// These two have sound code on unsound servers.
	forgets := &Defect{Check: checker.Fencing, Sound: "redis-fenced"}
	return append(zoo,
		Recipe{
			Name: "bug-redis-failover", About: "fails over to a replica that may never have got the grant",
			Service: redisservice.Service{Durable: true, Nodes: 3}, New: redis.NewFenced, Defect: forgets,
		},
		Recipe{
			Name: "bug-redis-amnesia", About: "keeps locks and tokens on a server that forgets them in a restart",
			Service: plainRedis, New: redis.NewFenced, Defect: forgets,
		},
	)
}

// ScriptedBugs is the part of the zoo in which each bug has a script.
func ScriptedBugs() []Recipe {
	zoo := append(plant(zkbugs.Scripted(), ensemble, "zk"), plant(redisbugs.Scripted(), durableRedis, "redis-queue")...)
	for _, bug := range zoo {
		bug.Defect.Script = strings.TrimPrefix(strings.TrimPrefix(bug.Name, "bug-"), "redis-") + ".yaml"
	}
	return zoo
}

// ModelBugs take threads of one client, or another model, to show. They are no part of the
// Zoo, which is of mutexes. Their scripts are in examples/models.
func ModelBugs() []Recipe {
	bugs := plant(zkbugs.OfModels(), ensemble, "zk")
	for i, bug := range bugs {
		if bug.Defect.Script = strings.TrimPrefix(bug.Name, "bug-zk-") + ".yaml"; bug.Defect.Model != "" {
			bugs[i].About = "--model " + bug.Defect.Model + ": " + bug.About
		}
	}
	return bugs
}

func plant(bugs []planted.Bug, service cluster.Service, sound string) (zoo []Recipe) {
	for _, bug := range bugs {
		defect := &Defect{Check: bug.Check, Sound: sound, Model: bug.Model}
		zoo = append(zoo, Recipe{Name: bug.Name, About: bug.About, Service: service, New: bug.New, Defect: defect})
	}
	return zoo
}
