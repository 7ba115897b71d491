package redis

import (
	"context"
	"fmt"
	"slices"

	goredis "github.com/redis/go-redis/v9"

	"lockbench/cluster"
)

// Faults is flush-scripts: the servers forget their Lua scripts, as after a restart.
func (Service) Faults() []string { return []string{"flush-scripts"} }

// Inflict empties the script cache of every data node, whatever the prefixes.
func (s Service) Inflict(ctx context.Context, c *cluster.Cluster, fault string, _ []string) (bool, error) {
	if err := c.CheckFault(s, fault); err != nil {
		return false, err
	}
	confirmed := true
	for _, node := range c.Topology().Members() {
		at := c.Endpoint(node)
		forgot, err := flushScripts(ctx, at)
		if err != nil {
			return false, fmt.Errorf("flush the scripts of %s: %w", at.Node.Name, err)
		}
		confirmed = confirmed && forgot
	}
	return confirmed, nil
}

// flushScripts watches a script of its own, since clients load theirs again at
// once. It differs from node to node: before Redis 7 a load reaches the replicas.
func flushScripts(ctx context.Context, at cluster.Endpoint) (forgot bool, err error) {
	err = connected(ctx, at, goredis.NewClient, func(client *goredis.Client) error {
		hash, err := client.ScriptLoad(ctx, fmt.Sprintf("return %q", at.Node.Name)).Result()
		if err != nil {
			return err
		}
		if err := client.ScriptFlush(ctx).Err(); err != nil {
			return err
		}
		known, err := client.ScriptExists(ctx, hash).Result()
		forgot = slices.Equal(known, []bool{false})
		return err
	})
	return forgot, err
}
