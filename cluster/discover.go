package cluster

import (
	"context"
	"fmt"
	"slices"
)

// Discover adds to the user's servers those that they announce, so that a client's
// link has a route to each.
func (c *Cluster) Discover(ctx context.Context) error {
	announcer, ok := c.service.(Announcer)
	if !ok {
		return nil
	}
	found, err := askAll(c, func(node int) ([]Node, error) {
		nodes, err := announcer.Discover(ctx, c.endpoints[node])
		if err != nil {
			err = fmt.Errorf("server %s: %w", c.endpoints[node].Addr, err)
		}
		return nodes, err
	})
	if err != nil {
		return err
	}
	for given, nodes := range found {
		c.endpoints[given].Node.Announces = len(nodes) > 0
		for _, node := range nodes {
			if !slices.ContainsFunc(c.endpoints, func(known Endpoint) bool { return known.Addr == node.Name }) {
				at := c.endpoints[given]
				node.Hidden = true
				at.Node, at.Addr = node, node.Name
				c.endpoints = append(c.endpoints, at)
			}
		}
	}
	c.topology.Nodes = nil
	for _, at := range c.endpoints {
		c.topology.Nodes = append(c.topology.Nodes, at.Node)
	}
	return nil
}
