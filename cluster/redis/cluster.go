package redis

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"

	goredis "github.com/redis/go-redis/v9"

	"lockbench/cluster"
)

const (
	// busPort names the port on which the nodes of a cluster gossip.
	busPort = "bus"
	// clusterTopology is the value of Access.Topology.
	clusterTopology = "cluster"
	// nodesFile is where a node keeps what it knows of the others.
	nodesFile = "nodes.conf"

	slots = 16384
	// witnesses are a majority of the primaries without the one that has the keys. Only
	// a primary with a slot has a vote, so each has one.
	witnesses = 2
)

// makeCluster gives one shard nearly all slots. A fault on the leader then hits
// whatever key a lock uses, and a script means the same under every prefix.
func makeCluster(t *cluster.Topology) {
	t.About = fmt.Sprintf("cluster: primary, %d replicas, %d voting primaries", len(t.Nodes)-1, witnesses)
	for _, witness := range cluster.Numbered("witness", witnesses) {
		witness.Witness, witness.Hidden = true, true
		t.Nodes = append(t.Nodes, witness)
	}
	for i := range t.Nodes {
		t.Nodes[i].Ports, t.Nodes[i].Announces = []string{port, busPort}, true
	}
	replicate(t, "cluster-node-timeout")
	t.Access.Topology = clusterTopology
}

func (c *config) cluster(p cluster.Placement) {
	self := p.Peers[p.Index]
	c.set("cluster-enabled yes")
	c.set("cluster-config-file", nodesFile)
	c.set("cluster-port", p.Listen[busPort].Port())
	c.set("cluster-announce-ip", self[port].Addr())
	c.set("cluster-announce-port", self[port].Port())
	c.set("cluster-announce-bus-port", self[busPort].Port())
	c.set("cluster-node-timeout", downAfter.Milliseconds())
	// That is so short that a replica would soon count as too stale to promote.
	c.set("cluster-replica-validity-factor 0")
	c.set("cluster-allow-replica-migration no")
	// A ping shows a replica that it is being sent writes.
	c.set("repl-ping-replica-period 1")
}

// knownNodes is the nodesFile of a cluster that has been formed, which saves forming it.
func knownNodes(p cluster.Placement) string {
	var c config
	members := len(p.Topology.Members())
	for i, peer := range p.Peers {
		role, primary, epoch, served := "master", "-", 1, fmt.Sprint(" 0-", slots-witnesses-1)
		if i >= members {
			epoch, served = 2+i-members, fmt.Sprint(" ", slots-witnesses+i-members)
		} else if i > 0 {
			role, primary, served = "slave", nodeID(0), ""
		}
		if i == p.Index {
			role = "myself," + role
		}
		c.set(nodeID(i), fmt.Sprint(peer[port], "@", peer[busPort].Port()), role, primary, 0, 0, epoch, "connected"+served)
	}
	c.set("vars currentEpoch", 1+witnesses, "lastVoteEpoch 0")
	return c.String()
}

// peer is one line of CLUSTER NODES.
type peer struct {
	// addrs are its IP address and any host name, each with the port. The cluster may announce either.
	addrs []string
	flags []string
}

func readPeers(ctx context.Context, client *goredis.Client) (peers []peer, _ error) {
	text, err := client.ClusterNodes(ctx).Result()
	if err != nil {
		return nil, fmt.Errorf("ask it for the nodes of its cluster: %w", err)
	}
	for line := range strings.Lines(text) {
		// ID IP:PORT@BUS,HOSTNAME FLAGS …
		fields := strings.Fields(line)
		if len(fields) < 3 {
			continue
		}
		addr, rest, _ := strings.Cut(fields[1], "@")
		colon := strings.LastIndex(addr, ":")
		p := peer{flags: strings.Split(fields[2], ",")}
		for _, host := range []string{addr[:max(colon, 0)], strings.Split(rest+",", ",")[1]} {
			if host != "" {
				p.addrs = append(p.addrs, net.JoinHostPort(host, addr[colon+1:]))
			}
		}
		peers = append(peers, p)
	}
	return peers, nil
}

// clustered are all nodes of a node's cluster.
func clustered(ctx context.Context, at cluster.Endpoint) (nodes []cluster.Node, err error) {
	err = connected(ctx, at, goredis.NewClient, func(client *goredis.Client) error {
		peers, err := readPeers(ctx, client)
		for _, p := range peers {
			for _, addr := range p.addrs {
				nodes = append(nodes, cluster.Node{Name: addr, Announces: true})
			}
		}
		return err
	})
	return nodes, err
}

// checkCluster has the witnesses say whether all nodes are well, so that a new
// primary counts as serving while the old one is still down.
func checkCluster(ctx context.Context, at cluster.Endpoint) error {
	return connected(ctx, at, goredis.NewClient, func(client *goredis.Client) error {
		text, err := client.ClusterInfo(ctx).Result()
		if state := parseInfo(text)["cluster_state"]; err != nil || state != "ok" {
			return errors.Join(err, fmt.Errorf("the cluster's state is %q", state))
		}
		if !at.Node.Witness {
			return nil
		}
		peers, err := readPeers(ctx, client)
		for _, p := range peers {
			if slices.Contains(p.flags, "fail") || slices.Contains(p.flags, "fail?") {
				return fmt.Errorf("it takes %v to be down", p.addrs)
			}
		}
		return err
	})
}

// shards are the addresses of the primaries.
func shards(ctx context.Context, at cluster.Endpoint) (addrs []string, err error) {
	err = connected(ctx, at, goredis.NewClient, func(client *goredis.Client) error {
		ranges, err := client.ClusterSlots(ctx).Result() //nolint:staticcheck // its successor needs Redis 7
		for _, r := range ranges {
			addr := r.Nodes[0].Addr
			if strings.HasPrefix(addr, ":") { // a node that has met no other does not know its own
				addr = at.Addr
			}
			if !slices.Contains(addrs, addr) {
				addrs = append(addrs, addr)
			}
		}
		return err
	})
	return addrs, err
}
