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

// Discover lists what a Sentinel, or a node of a cluster, knows of.
func (Service) Discover(ctx context.Context, at cluster.Endpoint) (nodes []cluster.Node, err error) {
	if at.Access.Sentinel != "" {
		nodes, err = monitored(ctx, at)
	} else if at.Access.Topology == clusterTopology {
		nodes, err = clustered(ctx, at)
	}
	if slices.ContainsFunc(nodes, func(node cluster.Node) bool { return strings.HasPrefix(node.Name, "[") }) {
		return nil, errors.New("it announces IPv6 addresses, which a client's link cannot follow")
	}
	return nodes, err
}

// monitored are the primary, its replicas and its other Sentinels.
func monitored(ctx context.Context, at cluster.Endpoint) (nodes []cluster.Node, err error) {
	name := at.Access.Sentinel
	err = connected(ctx, at, goredis.NewSentinelClient, func(sentinel *goredis.SentinelClient) error {
		primary, err := sentinel.Master(ctx, name).Result()
		if err != nil {
			return err
		}
		replicas, err := sentinel.Replicas(ctx, name).Result()
		if err != nil {
			return err
		}
		peers, err := sentinel.Sentinels(ctx, name).Result()
		all := slices.Concat(peers, replicas, []map[string]string{primary})
		for i, fields := range all {
			nodes = append(nodes, cluster.Node{Name: net.JoinHostPort(fields["ip"], fields["port"]), Announces: i < len(peers)})
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("ask it, as a Sentinel, about the primary %q: %w", name, err)
	}
	return nodes, nil
}
