package cluster

import (
	"fmt"
	"slices"
)

// Numbered returns n nodes named stem1, stem2 and so on.
func Numbered(stem string, n int, ports ...string) []Node {
	nodes := make([]Node, n)
	for i := range nodes {
		nodes[i] = Node{Name: fmt.Sprintf("%s%d", stem, i+1), Ports: ports}
	}
	return nodes
}

// Members are the nodes that faults aim at: all but witnesses and the helpers beside them.
func (t Topology) Members() []int {
	var members []int
	for i, node := range t.Nodes {
		if node.Beside == "" && !node.Witness {
			members = append(members, i)
		}
	}
	return members
}

// Site is a member together with the helpers beside it.
func (t Topology) Site(member int) []int {
	site := []int{member}
	for i, node := range t.Nodes {
		if node.Beside == t.Nodes[member].Name {
			site = append(site, i)
		}
	}
	return site
}

// Announces says whether clients learn some addresses from the nodes.
func (t Topology) Announces() bool {
	return slices.ContainsFunc(t.Nodes, func(node Node) bool { return node.Announces })
}

// Between returns the edges from one member's site to another's.
func (t Topology) Between(from, to int) []Edge {
	var edges []Edge
	for _, sender := range t.Site(from) {
		for _, receiver := range t.Site(to) {
			edges = append(edges, Edge{sender, receiver})
		}
	}
	return edges
}

// Isolate returns the edges, both ways, between one member's site and all others.
func (t Topology) Isolate(member int) []Edge {
	var edges []Edge
	for other, node := range t.Nodes {
		if other != member && node.Beside == "" {
			edges = slices.Concat(edges, t.Between(member, other), t.Between(other, member))
		}
	}
	return edges
}
