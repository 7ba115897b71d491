package nemesis

import (
	"context"
	"slices"

	"lockbench/cluster"
	"lockbench/link"
	"lockbench/script"
)

// partition cuts links between servers until the heal.
func (p *player) partition(ctx context.Context, s step) error {
	if p.Topology.Independent {
		return p.partitionClients(ctx, s)
	}
	detail := map[script.Way]string{script.In: "it hears nobody", script.Out: "nobody hears it"}[s.Way]
	if s.Verb == script.Bridge {
		detail = "only the middle one reaches both sides"
	}
	return p.hitServers(ctx, s, detail, func(ctx context.Context, e *effect) error {
		e.undo = func(ctx context.Context) error {
			blocked, err := p.Servers.Heal(ctx)
			e.felt.Store(blocked)
			return err
		}
		return p.Servers.Partition(ctx, edges(p.Topology, s.Step, e.nodes))
	})
}

// edges are those that a step cuts.
func edges(topology cluster.Topology, s script.Step, nodes []int) (cut []cluster.Edge) {
	switch {
	case s.Way != 0:
		return slices.DeleteFunc(topology.Isolate(nodes[0]), func(edge cluster.Edge) bool {
			return slices.Contains(topology.Site(nodes[0]), edge.From) == (s.Way == script.In)
		})
	case s.Verb == script.Bridge:
		middle := len(nodes) / 2
		for _, left := range nodes[:middle] {
			for _, right := range nodes[middle+1:] {
				cut = slices.Concat(cut, topology.Between(left, right), topology.Between(right, left))
			}
		}
	default:
		for _, node := range nodes {
			for _, edge := range topology.Isolate(node) {
				if !slices.Contains(cut, edge) {
					cut = append(cut, edge)
				}
			}
		}
	}
	return cut
}

// partitionClients divides nodes that never talk to each other, by deciding which of
// them each client can reach.
func (p *player) partitionClients(ctx context.Context, s step) error {
	f, err := p.beginOnServers(ctx, s, "")
	if f == nil {
		return err
	}
	nodes := f.shared.nodes
	cutFrom := func(worker, node int) link.Direction {
		place, middle := slices.Index(nodes, node), len(nodes)/2
		switch {
		case place < 0:
			return 0
		case s.Way != 0: // what a node sends is a client's replies
			return link.Both &^ directions[s.Way]
		case s.Who == script.Majority && place == worker%len(nodes):
			return 0
		case s.Verb == script.Bridge && (place == middle || (place < middle) == (worker%2 == 0)):
			return 0
		default:
			return link.Both
		}
	}
	var cuts []*link.Cut
	for worker := range p.Clients.Count() {
		cut := p.Clients.Link(worker).CutWhere(func(peer link.Peer) link.Direction { return cutFrom(worker, peer.Route) })
		cuts = append(cuts, cut)
		f.alsoUndo(cut.Heal)
	}
	f.felt = func() bool { return slices.ContainsFunc(cuts, (*link.Cut).Held) }
	return nil
}
