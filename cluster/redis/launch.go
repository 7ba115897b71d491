package redis

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"lockbench/cluster"
)

// configFile is rewritten by Redis at each failover, so a node that is killed
// comes back in the role that it last had.
const configFile = "redis.conf"

// startSentinel shortens the timers that no configuration file can set. With
// the stock ones a deposed primary goes on taking writes for up to 18 s after
// it is back, and a Sentinel that stalls refuses to act for 30 s.
const startSentinel = `server=$1 config=$2 cli=$3 host=$4 port=$5
while kill -0 $$ && ! "$cli" -h "$host" -p "$port" sentinel debug \
	ping-period 200 ask-period 200 publish-period 300 info-period 500 tilt-period 1000
do sleep 0.05; done >/dev/null 2>&1 &
exec "$server" "$config" --sentinel`

// Launch configures a data node or a Sentinel. The first node starts as primary.
func (s Service) Launch(p cluster.Placement) (cluster.Launch, error) {
	// It would find no file, and run with its defaults: on port 6379 of every interface.
	if strings.ContainsAny(p.Dir, "*?[") {
		return cluster.Launch{}, fmt.Errorf("redis takes the path %s for a pattern; "+
			"set TMPDIR to a folder without *, ? or [", p.Dir)
	}
	listen := p.Listen[port]
	var c config
	c.set("bind", listen.Addr())
	c.set("port", listen.Port())
	// In a container even the harness is not on loopback.
	c.set("protected-mode no")
	// Thousands of clients may connect at once. Redis lowers both to what the system allows.
	c.set("maxclients 32768")
	c.set("tcp-backlog 4096")

	file := path.Join(p.Dir, configFile)
	command := []string{p.Programs[serverProgram], file}
	if isOwnSentinel(p.Topology.Nodes[p.Index]) {
		c.sentinel(p)
		host := listen.Addr().String()
		if listen.Addr().IsUnspecified() {
			host = "127.0.0.1"
		}
		command = []string{"/bin/sh", "-c", startSentinel, "sentinel",
			p.Programs[serverProgram], file, p.Programs[cliProgram], host, fmt.Sprint(listen.Port())}
	} else {
		c.data(p, s.persistence())
	}
	files := map[string]string{configFile: c.String()}
	if p.Topology.Access.Topology == clusterTopology {
		files[nodesFile] = knownNodes(p)
	}
	return cluster.Launch{Files: files, Command: command}, nil
}

// nodeID is what Sentinels, or the nodes of a cluster, know each other by.
func nodeID(index int) string { return fmt.Sprintf("%040d", index) }

// config is the text of a redis.conf.
type config struct{ strings.Builder }

func (c *config) set(words ...any) { _, _ = fmt.Fprintln(c, words...) }

func (c *config) data(p cluster.Placement, persistence map[string]string) {
	c.set(`save ""`)
	for _, name := range slices.Sorted(maps.Keys(persistence)) {
		c.set(name, persistence[name])
	}
	clustered := p.Topology.Access.Topology == clusterTopology
	if p.Topology.Access.Sentinel == "" && !clustered {
		return
	}
	self, primary := p.Peers[p.Index][port], p.Peers[0][port]
	c.set("replica-announce-ip", self.Addr())
	c.set("replica-announce-port", self.Port())
	c.set("repl-diskless-sync yes")
	c.set("repl-diskless-sync-delay 0")
	// Otherwise a sync leaves a snapshot on disk, which a restart would load.
	c.set("repl-diskless-load swapdb")
	if clustered {
		c.cluster(p)
	} else if p.Index > 0 {
		c.set("replicaof", primary.Addr(), primary.Port())
	}
}

// sentinel names every peer in advance, which saves seconds of discovery.
func (c *config) sentinel(p cluster.Placement) {
	sentinels := len(p.Topology.Nodes) / 2
	self, primary := p.Peers[p.Index][port], p.Peers[0][port]
	c.set("sentinel myid", nodeID(p.Index))
	c.set("sentinel announce-ip", self.Addr())
	c.set("sentinel announce-port", self.Port())
	c.set("sentinel monitor", primaryName, primary.Addr(), primary.Port(), sentinels/2+1)
	c.set("sentinel down-after-milliseconds", primaryName, downAfter.Milliseconds())
	// A promotion is given up after this time, and may take a second to be seen.
	// A split vote is tried again after twice this time.
	c.set("sentinel failover-timeout", primaryName, 2*downAfter.Milliseconds())
	c.set("sentinel parallel-syncs", primaryName, sentinels)
	for i, node := range p.Topology.Nodes {
		switch peer := p.Peers[i][port]; {
		case i == 0 || i == p.Index:
		case isOwnSentinel(node):
			c.set("sentinel known-sentinel", primaryName, peer.Addr(), peer.Port(), nodeID(i))
		default:
			c.set("sentinel known-replica", primaryName, peer.Addr(), peer.Port())
		}
	}
}
