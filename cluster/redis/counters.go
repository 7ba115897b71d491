package redis

import (
	"context"

	"lockbench/cluster"
)

// Counters derives its totals from socket reads and writes. Redis's command
// counts are no use: they include each command that a script runs, and no count
// of delivered messages is kept at all.
//
// A request is a read that brought data, so a pipelined batch counts once. A
// wake-up is a write that answered no request. Replication and Sentinels also
// cause reads and writes, so a primary with replicas reports only requests, and
// replicas, Sentinels and witnesses report nothing.
func (Service) Counters(ctx context.Context, at cluster.Endpoint) (cluster.Counters, error) {
	fields, err := readInfo(ctx, at)
	// A node of the user's cluster may be known under several addresses, and would count for each.
	if err != nil || at.Node.Witness || fields.isClustered() && at.Host == nil {
		return cluster.Counters{}, err
	}
	return fields.counters(), nil
}

func (i info) counters() cluster.Counters {
	if i["role"] != "master" || i["total_reads_processed"] == "" {
		return cluster.Counters{}
	}
	total := func(n int64) *uint64 { return new(uint64(max(n, 0))) }
	// The end of a connection is found by a read that brings nothing.
	ended := i.number("total_connections_received") - i.number("connected_clients") - i.number("connected_slaves")
	reads := i.number("total_reads_processed") - ended
	counters := cluster.Counters{Requests: total(reads - i.calls("hello", "ping", "info", "replconf"))}
	if i["repl_backlog_active"] == "1" {
		return counters
	}
	counters.Bytes = total(i.number("total_net_output_bytes"))
	counters.Wakeups = total(0)
	if i.calls("publish", "spublish") > 0 {
		// The reply to this very INFO has yet to be written.
		counters.Wakeups = total(i.number("total_writes_processed") + 1 - reads)
	}
	return counters
}
