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

// Members are the nodes that faults aim at: all but the helpers beside them.
func (t Topology) Members() []int {
	var members []int
	for i, node := range t.Nodes {
		if node.Beside == "" {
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

// Announces says whether clients learn some addresses from the nodes, and so
// must always connect through a link.
func (t Topology) Announces() bool {
	return slices.ContainsFunc(t.Nodes, func(node Node) bool { return node.Hidden })
}
