package nemesis

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"lockbench/cluster"
	"lockbench/history"
	"lockbench/internal/clock"
	"lockbench/link"
)

// silence is how long a node must leave a question unanswered to count as down.
const silence = 250 * time.Millisecond

// chooseNodes returns the members that a fault is about, the chief one first.
func (r *runner) chooseNodes(ctx context.Context, s scene, spec Spec) ([]int, error) {
	leader, err := r.servers.AwaitLeader(ctx)
	if err != nil {
		return nil, err
	}
	members := r.setting.Topology.Members()
	if r.setting.Topology.Independent {
		leader = members[s.pick%len(members)]
	}
	followers := slices.DeleteFunc(members, func(node int) bool { return node == leader })
	if len(followers) > 0 {
		turn := s.pick % len(followers)
		followers = slices.Concat(followers[turn:], followers[:turn])
	}
	all := append([]int{leader}, followers...)
	switch {
	case spec.Shape == Follower:
		return followers[:1], nil
	case spec.Shape == Bridge, spec.Shape == Majority && spec.Kind == Partition:
		return all, nil
	case spec.Shape == Majority:
		return all[:len(all)/2+1], nil
	default:
		return all[:1], nil
	}
}

// awaitFailover waits until another node leads, if the fault is one to bring
// that about: on a loaded machine it takes longer than usual.
func (r *runner) awaitFailover(ctx context.Context, s scene, old int, usual time.Duration) {
	const slowest, poll = 6, 100 * time.Millisecond
	members := r.setting.Topology.Members()
	if s.faults[0].Shape != Leader || len(members) == 1 || s.stretch < 1 {
		clock.Sleep(ctx, usual)
		return
	}
	ctx, cancel := context.WithTimeout(ctx, slowest*usual)
	defer cancel()
	leads := func(node int) bool {
		if node == old {
			return false
		}
		status, err := r.servers.Status(ctx, node)
		return err == nil && status.Leader
	}
	for ctx.Err() == nil && !slices.ContainsFunc(members, leads) {
		clock.Sleep(ctx, poll)
	}
}

func (r *runner) names(nodes []int) string {
	var names []string
	for _, node := range nodes {
		names = append(names, r.setting.Topology.Nodes[node].Name)
	}
	return strings.Join(names, ",")
}

func (r *runner) hitServers(ctx context.Context, s scene, spec Spec, nodes []int) error {
	ctx, cancel := steadfast(ctx)
	defer cancel()
	switch {
	case spec.Kind == Pause:
		return r.takeDown(ctx, spec, nodes, r.servers.Pause, r.servers.Resume)
	case spec.Kind == Kill:
		return r.takeDown(ctx, spec, nodes, r.servers.Kill, r.servers.Restart)
	case r.setting.Topology.Independent:
		r.partitionClients(spec, nodes)
		return nil
	default:
		return r.partition(ctx, s, spec, nodes)
	}
}

func (r *runner) takeDown(ctx context.Context, spec Spec, nodes []int, down, up func(context.Context, int) error) error {
	var downed []int
	silent := 0
	r.begin(spec, r.names(nodes), "", r.phases()...).undo = func(ctx context.Context) (confirmed bool, err error) {
		for _, node := range downed {
			err = errors.Join(err, up(ctx, node))
		}
		return silent == len(nodes), err
	}
	for _, node := range nodes {
		if err := down(ctx, node); err != nil {
			return fmt.Errorf("%s %s: %w", spec.Kind, r.names([]int{node}), err)
		}
		downed = append(downed, node)
	}
	for _, node := range nodes {
		asking, cancel := context.WithTimeout(ctx, silence)
		if _, err := r.servers.Status(asking, node); err != nil {
			silent++
		}
		cancel()
	}
	return nil
}

func (r *runner) partition(ctx context.Context, s scene, spec Spec, nodes []int) error {
	topology := r.setting.Topology
	var edges []cluster.Edge
	var step string
	switch spec.Shape {
	case OneWay:
		deaf := s.pick&(1<<8) != 0
		step = map[bool]string{true: "it hears nobody", false: "nobody hears it"}[deaf]
		edges = slices.DeleteFunc(topology.Isolate(nodes[0]), func(edge cluster.Edge) bool {
			return slices.Contains(topology.Site(nodes[0]), edge.From) == deaf
		})
	case Bridge:
		middle := len(nodes) / 2
		step = "only " + r.names(nodes[middle:middle+1]) + " reaches both sides"
		for _, left := range nodes[:middle] {
			for _, right := range nodes[middle+1:] {
				edges = slices.Concat(edges, topology.Between(left, right), topology.Between(right, left))
			}
		}
	default:
		for _, node := range nodes {
			for _, edge := range topology.Isolate(node) {
				if !slices.Contains(edges, edge) {
					edges = append(edges, edge)
				}
			}
		}
	}
	r.begin(spec, r.names(nodes), step, r.phases()...).undo = r.servers.Heal
	return r.servers.Partition(ctx, edges)
}

// strandHolder puts the kept holder on the cut-off leader's side of the partition
// in force, where the news of a failover cannot reach it.
func (r *runner) strandHolder(ctx context.Context, leader int) {
	holder := -1
	if !clock.Await(ctx, r.lease/2, func() bool {
		holder = slices.IndexFunc(r.others(), func(worker int) bool { return r.phase(worker) == history.Holding })
		return holder >= 0
	}) {
		return
	}
	site := r.setting.Topology.Site(leader)
	cut := r.clients.Link(holder).CutWhere(func(peer link.Peer) link.Direction {
		if slices.Contains(site, peer.Route) {
			return 0
		}
		return link.Both
	})
	partition := r.inForce[0]
	healServers := partition.undo
	partition.undo = func(ctx context.Context) (bool, error) {
		cut.Heal()
		return healServers(ctx)
	}
}

// partitionClients divides nodes that never talk to each other, by deciding
// which of them each client can reach.
func (r *runner) partitionClients(spec Spec, nodes []int) {
	cutFrom := func(worker, node int) link.Direction {
		place, middle := slices.Index(nodes, node), len(nodes)/2
		switch {
		case place < 0:
			return 0
		case spec.Shape == OneWay:
			return link.Replies
		case spec.Shape == Majority && place == worker%len(nodes):
			return 0
		case spec.Shape == Bridge && (place == middle || (place < middle) == (worker%2 == 0)):
			return 0
		default:
			return link.Both
		}
	}
	fault := r.begin(spec, r.names(nodes), "", r.phases()...)
	var cuts []*link.Cut
	for worker := range r.clients.Count() {
		cuts = append(cuts, r.clients.Link(worker).CutWhere(func(peer link.Peer) link.Direction { return cutFrom(worker, peer.Route) }))
	}
	fault.undo = func(context.Context) (held bool, _ error) {
		for _, cut := range cuts {
			cut.Heal()
			held = held || cut.Held()
		}
		return held, nil
	}
}
