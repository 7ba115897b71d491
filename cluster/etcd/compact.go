package etcd

import (
	"context"
	"errors"
	"fmt"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"

	"lockbench/cluster"
)

// compactKey lies under no client's prefix, as it has no slash.
const compactKey = "lockbench-compact"

// Faults is compact: the servers forget all past revisions, so that a watch
// cannot start or resume from one.
func (Service) Faults() []string { return []string{"compact"} }

// Inflict compacts the whole store, whatever the prefixes.
func (s Service) Inflict(ctx context.Context, c *cluster.Cluster, fault string, _ []string) (bool, error) {
	if err := c.CheckFault(s, fault); err != nil {
		return false, err
	}
	revision, err := compact(ctx, c.Endpoint(0))
	if err != nil {
		return false, fmt.Errorf("compact: %w", err)
	}
	for _, node := range c.Topology().Members() {
		// The read is linearizable, so it also waits until this node has compacted.
		err := connected(ctx, c.Endpoint(node), func(client *clientv3.Client) error {
			_, err := client.Get(ctx, compactKey, clientv3.WithRev(revision-1))
			return err
		})
		if !errors.Is(err, rpctypes.ErrCompacted) {
			return false, err
		}
	}
	return true, nil
}

// compact writes first, because compaction spares the present revision: the last
// that a client made has to be in the past.
func compact(ctx context.Context, at cluster.Endpoint) (revision int64, err error) {
	err = connected(ctx, at, func(client *clientv3.Client) error {
		put, err := client.Put(ctx, compactKey, "")
		if err != nil {
			return err
		}
		revision = put.Header.Revision
		if _, err := client.Compact(ctx, revision); !errors.Is(err, rpctypes.ErrCompacted) {
			return err
		}
		return nil // another compaction has gone further
	})
	return revision, err
}
