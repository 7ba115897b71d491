package cluster

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
)

// Cluster is a set of servers that clients can use. The zero Cluster has none.
type Cluster struct {
	// Control is nil for servers that belong to the user, unless an Operator has them.
	Control
	nodes     Nodes // nil for servers that belong to the user
	service   Service
	topology  Topology
	endpoints []Endpoint
}

// Start runs a service in one of its topologies, and waits until it is healthy.
func Start(ctx context.Context, service Service, topology Topology, runtime Runtime, options Options) (*Cluster, error) {
	if topology.Least != nil {
		software := service.Software()
		software.Least = topology.Least
		if err := runtime.Check(ctx, software); err != nil {
			return nil, fmt.Errorf("start %s: %w", topology.About, err)
		}
	}
	nodes, err := runtime.Start(ctx, service, topology, options)
	if err != nil {
		return nil, err
	}
	c := &Cluster{Control: nodes, nodes: nodes, service: service, topology: topology}
	for i, node := range topology.Nodes {
		c.endpoints = append(c.endpoints, Endpoint{
			Node: node, Addr: nodes.Addr(i).String(), Access: topology.Access, Host: &Host{nodes.Placement(i), nodes},
		})
	}
	if err := c.awaitStartup(ctx); err != nil {
		closeErr := nodes.Close() // a runtime may save the logs only now
		if errors.Is(err, errUnhealthy) {
			err = fmt.Errorf("%w%s", err, options.logEnds(topology))
		}
		return nil, errors.Join(fmt.Errorf("start %s: %w", service.Software().Backend, err), closeErr)
	}
	if supervisor, ok := service.(Supervisor); ok {
		c.Control = supervisor.Supervise(c, nodes)
	}
	return c, nil
}

// Attach describes servers that the user runs. The service is nil for a
// backend that lockbench does not know.
func Attach(service Service, addrs []string, access Access, tls *tls.Config) *Cluster {
	c := &Cluster{service: service, topology: Topology{
		About:      fmt.Sprintf("your own servers, through %d address(es)", len(addrs)),
		Durability: "durability as you configured it",
		Access:     access,
	}}
	for _, addr := range addrs {
		node := Node{Name: addr}
		c.topology.Nodes = append(c.topology.Nodes, node)
		c.endpoints = append(c.endpoints, Endpoint{Node: node, Addr: addr, Access: access, TLS: tls})
	}
	return c
}

// Topology is the cluster's shape.
func (c *Cluster) Topology() Topology { return c.topology }

// Endpoint is how the harness reaches one node.
func (c *Cluster) Endpoint(node int) Endpoint { return c.endpoints[node] }

// Addr is Nodes.Addr, for servers of ours.
func (c *Cluster) Addr(node int) Addr { return c.nodes.Addr(node) }

// Announced is Nodes.Announced, for servers of ours.
func (c *Cluster) Announced(node int) Addr { return c.nodes.Announced(node) }

// Endpoints are the addresses for a client that connects directly. Where the
// topology Announces, use Connect instead.
func (c *Cluster) Endpoints() []string {
	var addrs []string
	for _, endpoint := range c.endpoints {
		if !endpoint.Node.Hidden {
			addrs = append(addrs, endpoint.Addr)
		}
	}
	return addrs
}

// Died yields an error when a node of ours ends without having been killed.
func (c *Cluster) Died() <-chan error {
	if c.nodes == nil {
		return nil
	}
	return c.nodes.Died()
}

// Close ends the nodes if they are ours, and otherwise heals what is left to heal.
func (c *Cluster) Close() error {
	if c.Control == nil {
		return nil
	}
	return c.Control.Close()
}
