// Package redis describes Redis to the cluster runtimes: one node, a primary
// with replicas and Sentinels, a cluster, or independent nodes for Redlock.
package redis

import (
	"cmp"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"strconv"
	"time"

	"lockbench/cluster"
)

const (
	serverProgram = "redis-server"
	cliProgram    = "redis-cli"
	// port names the port of a node that clients and replicas share.
	port = "client"
	// primaryName is what the Sentinels call the primary.
	primaryName = "lockbench"
	// downAfter is how long Sentinels or a cluster bear with a silent primary. With less, a
	// busy machine would cause failovers of its own.
	downAfter = time.Second
)

// Service is Redis. The zero value is one node that keeps its data in memory.
// With 3 or 5 nodes it is a primary and its replicas, each beside a Sentinel.
type Service struct {
	// Durable nodes sync every write to disk before they reply.
	Durable bool
	// Sentinel asks for replicas and Sentinels, and so for 3 nodes by default.
	Sentinel bool
	// Cluster asks for Redis Cluster: a primary and its replicas, 3 nodes by default,
	// and two more primaries that only vote.
	Cluster bool
	// Independent nodes are durable and know nothing of each other, as Redlock
	// needs. There are 3 by default.
	Independent bool
	// Nodes, unless 0, replaces the default number of nodes.
	Nodes int
}

// Software is Debian's redis-server, which is also the Sentinel.
func (Service) Software() cluster.Software {
	return cluster.Software{
		Backend:  "redis",
		Packages: []string{"redis-server"},
		Locate:   locate,
		InImage:  cluster.Programs{serverProgram: "/usr/bin/redis-server", cliProgram: "/usr/bin/redis-cli"},
		Least:    cluster.Least{"Redis": "6.2"}, // for SET with GET, which every Valkey has
		Version: cluster.VersionQuery{
			Command: func(p cluster.Programs) []string { return []string{p[serverProgram], "--version"} },
			Products: map[string]*regexp.Regexp{
				"Redis":  regexp.MustCompile(`(?m)^Redis server v=(\S+)`),
				"Valkey": regexp.MustCompile(`(?m)^(?:Valkey server|Server) v=(\S+)`),
			},
		},
	}
}

func locate() (cluster.Programs, error) {
	programs := cluster.Programs{}
	for _, name := range []string{serverProgram, cliProgram} {
		path, err := exec.LookPath(name)
		if err != nil {
			return nil, err
		}
		programs[name] = path
	}
	return programs, nil
}

// Topology lays out that many data nodes, followed by their Sentinels if they
// replicate.
func (s Service) Topology(nodes int) (cluster.Topology, error) {
	nodes = cmp.Or(nodes, s.Nodes)
	if nodes == 1 && (s.Sentinel || s.Cluster) {
		return cluster.Topology{}, errors.New("a failover needs replicas, so this topology has 3 or 5 nodes")
	}
	if nodes == 0 && (s.Independent || s.Sentinel || s.Cluster) {
		nodes = 3
	}
	nodes = cmp.Or(nodes, 1)
	if nodes != 1 && nodes != 3 && nodes != 5 {
		return cluster.Topology{}, fmt.Errorf("redis runs on 1, 3 or 5 nodes, so that a majority can decide, not on %d", nodes)
	}

	t := cluster.Topology{About: "1 node", Durability: "in memory", Settings: s.persistence(), Independent: s.Independent}
	if s.durable() {
		t.Durability = "fsync before each reply"
	}
	t.Nodes = cluster.Numbered("redis", nodes, port)
	switch {
	case nodes == 1:
	case s.Independent:
		t.About, t.Access.Topology = fmt.Sprintf("%d independent nodes", nodes), "independent"
	case s.Cluster:
		makeCluster(&t)
	default:
		addSentinels(&t)
	}
	return t, nil
}

func addSentinels(t *cluster.Topology) {
	nodes := len(t.Nodes)
	for i, sentinel := range cluster.Numbered("sentinel", nodes, port) {
		t.Nodes[i].Hidden = true
		sentinel.Beside, sentinel.Announces = t.Nodes[i].Name, true
		t.Nodes = append(t.Nodes, sentinel)
	}
	t.About = fmt.Sprintf("primary, %d replicas, %d Sentinels", nodes-1, nodes)
	replicate(t, "down-after-milliseconds")
	t.Access.Sentinel, t.Access.Topology = primaryName, "sentinel"
}

// replicate adds what all topologies with a failover share. The setting is their name for downAfter.
func replicate(t *cluster.Topology, setting string) {
	t.Durability += ", asynchronous replication"
	t.Settings[setting] = strconv.FormatInt(downAfter.Milliseconds(), 10)
	t.Failover = 3 * downAfter
	t.Least = cluster.Least{"Redis": "7.0"} // for SENTINEL DEBUG and cluster-port
}

func (s Service) durable() bool { return s.Durable || s.Independent }

// persistence is the part of redis.conf that decides what a crash forgets.
func (s Service) persistence() map[string]string {
	if s.durable() {
		return map[string]string{"appendonly": "yes", "appendfsync": "always"}
	}
	return map[string]string{"appendonly": "no"}
}

// isOwnSentinel tells the Sentinels of Topology from all other nodes.
func isOwnSentinel(node cluster.Node) bool { return node.Beside != "" }
