package cluster

import "context"

// Runtime is a place to run nodes.
type Runtime interface {
	// Name is the value of the --runtime flag.
	Name() string
	// Check says what this machine lacks to run the software, such as a server
	// that is new enough, and what to do.
	Check(context.Context, Software) error
	// Start launches every node, without waiting for them to serve. After an
	// error nothing is left running.
	Start(context.Context, Service, Topology, Options) (Nodes, error)
}

// Options say how to start a cluster.
type Options struct {
	// Partitionable prepares the links between nodes for cuts, which in some
	// runtimes slows them.
	Partitionable bool
	// LogDir receives a log for each node, named after it.
	LogDir string
}

// Nodes are the running nodes of one cluster, numbered as in its Topology.
type Nodes interface {
	// Addr is where this machine reaches the node's client port, also after a
	// restart. Announced is where other nodes reach it.
	Addr(node int) Addr
	Announced(node int) Addr

	Pause(ctx context.Context, node int) error
	Resume(ctx context.Context, node int) error
	// Kill returns once the node is dead. Restart runs it again on its data.
	Kill(ctx context.Context, node int) error
	Restart(ctx context.Context, node int) error
	// Partition stops all traffic along the edges until Heal, which says whether
	// there was any to stop. One partition is in force at a time.
	Partition(ctx context.Context, edges []Edge) error
	Heal(ctx context.Context) (blocked bool, err error)

	// Died yields an error when a node ends without having been killed.
	Died() <-chan error
	// Close ends the nodes, frozen or not, and removes all but their logs.
	Close() error
}

// Edge is the traffic from one node to another.
type Edge struct{ From, To int }
