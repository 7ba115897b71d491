package redis

import (
	"context"
	"errors"
	"fmt"
	"slices"

	goredis "github.com/redis/go-redis/v9"

	"lockbench/cluster"
)

// Status counts a replica as serving once it follows a primary, and a Sentinel
// once it could carry out a failover. Only a primary leads.
func (s Service) Status(ctx context.Context, at cluster.Endpoint) (cluster.Status, error) {
	fields, err := readInfo(ctx, at)
	switch {
	case err != nil:
	case fields.isSentinel():
		err = connected(ctx, at, goredis.NewSentinelClient, func(sentinel *goredis.SentinelClient) error {
			return checkSentinel(ctx, at, sentinel)
		})
	case fields.isClustered() && at.Access.Topology != clusterTopology:
		err = fmt.Errorf("%w: it is a node of a cluster; add --backend redis-cluster", errors.ErrUnsupported)
	case fields["loading"] == "1":
		err = errors.New("still loading its data")
	case fields["role"] == "slave" && fields["master_link_status"] != "up":
		err = errors.New("the replica does not follow a primary")
	case at.Host != nil && fields["role"] == "slave" && fields.number("repl_backlog_histlen") == 0:
		// After a diskless sync the link is up, but the primary may send nothing
		// for another second. Once it does, our Sentinels' announcements or its pings show it.
		err = errors.New("the replica is sent no writes yet")
	case fields.isClustered():
		err = checkCluster(ctx, at)
	}
	if err != nil {
		return cluster.Status{}, err
	}
	leads := fields["role"] == "master" && !s.Independent && !at.Node.Witness
	return cluster.Status{Leader: leads, Version: fields.version()}, nil
}

func checkSentinel(ctx context.Context, at cluster.Endpoint, sentinel *goredis.SentinelClient) error {
	name := at.Access.Sentinel
	if name == "" {
		return fmt.Errorf("%w: it is a Sentinel; name its primary, as in HOST:PORT?master_name=NAME", errors.ErrUnsupported)
	}
	primary, err := sentinel.Master(ctx, name).Result()
	if err != nil {
		return fmt.Errorf("ask the Sentinel about %q: %w", name, err)
	}
	if primary["flags"] != "master" {
		return fmt.Errorf("the Sentinel sees its primary as %q", primary["flags"])
	}
	if !isOwnSentinel(at.Node) {
		return nil // whether the user's servers can fail over is the user's affair
	}

	peers, err := sentinel.Sentinels(ctx, name).Result()
	if err != nil {
		return fmt.Errorf("list the Sentinels: %w", err)
	}
	reached := slices.DeleteFunc(slices.Clone(peers), func(peer map[string]string) bool { return peer["flags"] != "sentinel" })
	if 2*len(reached) < len(peers) {
		return errors.New("the Sentinel does not reach a majority")
	}
	replicas, err := sentinel.Replicas(ctx, name).Result()
	if err != nil {
		return fmt.Errorf("list the replicas: %w", err)
	}
	if !slices.ContainsFunc(replicas, func(r map[string]string) bool { return r["flags"] == "slave" && r["master-link-status"] == "ok" }) {
		return errors.New("the Sentinel knows no replica to promote")
	}
	return nil
}
