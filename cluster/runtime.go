package cluster

import (
	"context"
	"errors"
	"time"
)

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
	// Partitionable prepares the links between nodes for Partition and Slow, which
	// in some runtimes costs them time.
	Partitionable bool
	// Latency is a steady delay, each way, on all links between nodes.
	Latency time.Duration
	// LogDir receives a log for each node, named after it.
	LogDir string
}

// Linked says whether a runtime has to control the links between nodes.
func (o Options) Linked() bool { return o.Partitionable || o.Latency > 0 }

// ErrNotPartitionable is the error of a fault on links that were not prepared for it.
var ErrNotPartitionable = errors.New("the cluster was not started as partitionable")

// Nodes are the running nodes of one cluster, numbered as in its Topology.
type Nodes interface {
	// Addr is where this machine reaches the node's client port, also after a
	// restart. Announced is where other nodes reach it.
	Addr(node int) Addr
	Announced(node int) Addr
	// Placement is what the node was launched with.
	Placement(node int) Placement

	// Exec runs a command beside a running node, in its folder and as its user, with
	// the server's process id in $SERVER_PID. It returns the output, or an error that quotes it.
	Exec(ctx context.Context, node int, command []string) ([]byte, error)

	// Died yields an error when a node ends without having been killed.
	Died() <-chan error

	Control
}

// Control is how nodes are faulted: a runtime's, or the user's through an Operator.
type Control interface {
	// Pause returns once the system shows all the node's processes stopped.
	Pause(ctx context.Context, node int) error
	Resume(ctx context.Context, node int) error
	// Kill returns once they are gone, paused or not. Restart runs it again on its data.
	Kill(ctx context.Context, node int) error
	Restart(ctx context.Context, node int) error
	// Partition stops all traffic along the edges until Heal, which says whether
	// there was any to stop. One partition is in force at a time.
	Partition(ctx context.Context, edges []Edge) error
	Heal(ctx context.Context) (blocked bool, err error)
	// Slow delays all traffic between nodes by that much each way, on top of
	// Options.Latency and with no cap on throughput; 0 ends it. It says whether the
	// setting that it replaces held any traffic up. Like a partition, it outlasts
	// a pause, a kill and a restart.
	Slow(ctx context.Context, delay time.Duration) (delayed bool, err error)
	// SetClock sets a node's wall clock that far from the machine's, which it never
	// changes. An offset of 0 gives the true time back, and so does a kill. A paused
	// node stays paused. Where it cannot work, the error wraps errors.ErrUnsupported.
	SetClock(ctx context.Context, node int, offset time.Duration) error

	// Close ends our nodes, frozen or not, and removes all but their logs. The user's it heals.
	Close() error
}

// Edge is the traffic from one node to another.
type Edge struct{ From, To int }
