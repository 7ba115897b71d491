package redis

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"regexp"
	"strconv"

	goredis "github.com/redis/go-redis/v9"

	"lockbench/cluster"
)

var globSyntax = regexp.MustCompile(`[*?\[\]\\]`)

// Sweep deletes the keys that start with the prefix and a separator such as a
// colon, so that sweeping run_1 spares run_10. Where Access names a primary, the
// endpoint is a Sentinel and that primary is swept. Of a cluster, every primary is.
func (Service) Sweep(ctx context.Context, at cluster.Endpoint, prefix string) error {
	if prefix == "" {
		return errors.New("an empty prefix would sweep keys that are not ours")
	}
	pattern := globSyntax.ReplaceAllString(prefix, `\$0`) + "[^A-Za-z0-9_]*"
	if err := inDatabase(ctx, at, func(client *goredis.Client) error { return deleteAll(ctx, client, pattern) }); err != nil {
		return fmt.Errorf("sweep %q from %s: %w", prefix, at.Addr, err)
	}
	return nil
}

// inDatabase gives use a client of each database in which locks are kept.
func inDatabase(ctx context.Context, at cluster.Endpoint, use func(*goredis.Client) error) error {
	db, err := strconv.Atoi(cmp.Or(at.Access.Database, "0"))
	if err != nil || db < 0 {
		return fmt.Errorf("a Redis database is a number from 0, not %q", at.Access.Database)
	}
	primaries := []string{at.Addr}
	if at.Access.Sentinel != "" {
		if primaries[0], err = primaryOf(ctx, at); err != nil {
			return fmt.Errorf("ask the Sentinel about %q: %w", at.Access.Sentinel, err)
		}
	} else if at.Access.Topology == clusterTopology {
		if primaries, err = shards(ctx, at); err != nil {
			return fmt.Errorf("ask for the cluster's primaries: %w", err)
		}
	}
	open := func(options *goredis.Options) *goredis.Client {
		options.DB = db
		return goredis.NewClient(options)
	}
	for _, at.Addr = range primaries {
		err = errors.Join(err, connected(ctx, at, open, use))
	}
	return err
}

func primaryOf(ctx context.Context, at cluster.Endpoint) (addr string, err error) {
	err = connected(ctx, at, goredis.NewSentinelClient, func(sentinel *goredis.SentinelClient) error {
		hostPort, err := sentinel.GetMasterAddrByName(ctx, at.Access.Sentinel).Result()
		if len(hostPort) == 2 {
			addr = net.JoinHostPort(hostPort[0], hostPort[1])
		}
		return err
	})
	return addr, err
}

func deleteAll(ctx context.Context, client *goredis.Client, pattern string) (err error) {
	for cursor := uint64(0); ; {
		var keys []string
		keys, cursor, err = client.Scan(ctx, cursor, pattern, 1000).Result()
		if len(keys) > 0 {
			// A cluster takes no command with keys of several slots.
			_, err = client.Pipelined(ctx, func(pipe goredis.Pipeliner) error {
				for _, key := range keys {
					pipe.Del(ctx, key)
				}
				return nil
			})
		}
		if err != nil || cursor == 0 {
			return err
		}
	}
}
