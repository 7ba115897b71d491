package zookeeper

import (
	"context"
	"fmt"
	"io"
	"strconv"
	"strings"

	"lockbench/cluster"
)

// Status asks with srvr, the one command that a stock server allows.
func (Service) Status(ctx context.Context, at cluster.Endpoint) (cluster.Status, error) {
	fields, err := ask(ctx, at, "srvr", ": ", "Mode")
	if err != nil {
		return cluster.Status{}, err
	}
	version, _, _ := strings.Cut(fields["Zookeeper version"], "-")
	return cluster.Status{Leader: fields["Mode"] == "leader" || fields["Mode"] == "standalone", Version: "ZooKeeper " + version}, nil
}

// Counters reads mntr. A wake-up is a watch that fired.
func (Service) Counters(ctx context.Context, at cluster.Endpoint) (cluster.Counters, error) {
	fields, err := ask(ctx, at, "mntr", "\t", "zk_server_state")
	if err != nil {
		return cluster.Counters{}, err
	}
	sum := func(names ...string) *uint64 {
		var total uint64
		for _, name := range names {
			n, err := strconv.ParseUint(fields[name], 10, 64)
			if err != nil {
				return nil
			}
			total += n
		}
		return &total
	}
	return cluster.Counters{
		Requests: sum("zk_packets_received"),
		Wakeups: sum("zk_sum_node_created_watch_count", "zk_sum_node_deleted_watch_count",
			"zk_sum_node_changed_watch_count", "zk_sum_node_children_watch_count"),
		Bytes: sum("zk_response_bytes"),
	}, nil
}

// ask sends a four-letter command and splits the lines of the answer. A server
// that is not serving, or does not allow the command, answers with a sentence.
func ask(ctx context.Context, at cluster.Endpoint, command, separator, expected string) (map[string]string, error) {
	conn, err := at.Dial(ctx)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	if _, err := io.WriteString(conn, command); err != nil {
		return nil, err
	}
	answer, err := io.ReadAll(io.LimitReader(conn, 1<<20))
	if err != nil {
		return nil, err
	}
	fields := map[string]string{}
	for line := range strings.Lines(string(answer)) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), separator)
		fields[name] = value
	}
	if fields[expected] == "" {
		return nil, fmt.Errorf("%s was answered with %.100q", command, strings.TrimSpace(string(answer)))
	}
	return fields, nil
}
