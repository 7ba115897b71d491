package etcd

import (
	"context"
	"fmt"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"

	"lockbench/cluster"
)

// Inspect lists the keys that begin with the prefix or with /prefix, oldest first, and their leases.
func (Service) Inspect(ctx context.Context, at cluster.Endpoint, prefix string) (contents cluster.Contents, err error) {
	err = connected(ctx, at, func(client *clientv3.Client) error {
		for _, start := range []string{prefix, "/" + prefix} {
			entries, err := describeKeys(ctx, client, start)
			if contents.Entries = entries; err != nil || len(entries) > 0 {
				return err
			}
		}
		return nil
	})
	return contents, err
}

func describeKeys(ctx context.Context, client *clientv3.Client, start string) (entries []cluster.Entry, err error) {
	keys, err := client.Get(ctx, start, clientv3.WithPrefix(), clientv3.WithLimit(cluster.MostEntries+1),
		clientv3.WithSort(clientv3.SortByCreateRevision, clientv3.SortAscend))
	if err != nil {
		return nil, err
	}
	for _, kv := range keys.Kvs {
		entry := cluster.Entry{Name: string(kv.Key), Value: string(kv.Value), About: "no lease"}
		if kv.Lease != 0 {
			lease, err := client.TimeToLive(ctx, clientv3.LeaseID(kv.Lease))
			if err != nil {
				return entries, err
			}
			// etcd rounds down to seconds.
			entry.About, entry.TTL = fmt.Sprintf("lease %x", kv.Lease), time.Duration(lease.TTL+1)*time.Second
		}
		entries = append(entries, entry)
	}
	return entries, nil
}
