package cluster

import "context"

// Operator is a Service with the user's own commands for faults on the user's
// own servers. Without one, servers that we did not start are never faulted.
type Operator interface {
	// Commands says which faults it has.
	Commands() Commands
	// Operated lays out the servers at those addresses, in that order. It refuses any
	// but those that the commands are for.
	Operated(addrs []string) (Topology, error)
	// Control runs the commands for one cluster, with their output in the nodes' logs.
	Control(*Cluster, Options) Control
}

// Commands are the faults of an Operator. Cut isolates whole nodes, both ways.
type Commands struct{ Pause, Kill, Cut bool }

// Operate opens attached servers to an operator's faults, once they are healthy.
// The topology is the one that the operator has laid out for them.
func (c *Cluster) Operate(ctx context.Context, operator Operator, topology Topology, options Options) error {
	c.topology = topology
	for i, node := range topology.Nodes {
		c.endpoints[i].Node = node
	}
	if err := c.awaitStartup(ctx); err != nil {
		return err
	}
	c.Control = operator.Control(c, options)
	return nil
}
