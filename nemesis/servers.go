package nemesis

import (
	"context"
	"slices"
	"strings"
	"time"

	"lockbench/script"
)

// hitServers waits for the wave, chooses the nodes, records the fault, and has one
// player apply it.
func (p *player) hitServers(ctx context.Context, s step, detail string, cause func(context.Context, *effect) error) error {
	f, err := p.beginOnServers(ctx, s, detail)
	if f == nil {
		return err
	}
	return p.Wave.apply(ctx, f.shared, func(ctx context.Context) error { return cause(ctx, f.shared) })
}

// beginOnServers returns no fault if there are no such nodes now.
func (p *player) beginOnServers(ctx context.Context, s step, detail string) (*fault, error) {
	e := p.Wave.meet(func() *effect { return p.chooseNodes(ctx, s) })
	if e.err != nil {
		return nil, e.err
	}
	if len(e.nodes) == 0 {
		p.miss(s, "there was no such server up")
		return nil, nil
	}
	f := p.beginOn(s, p.names(e.nodes), detail, e.felt.Load)
	f.shared = e
	return f, nil
}

// chooseNodes leaves out those that are down already.
func (p *player) chooseNodes(ctx context.Context, s step) *effect {
	up := p.upNodes()
	if s.Who == script.Servers && s.Verb != script.Bridge {
		if s.spec.ofService() && len(p.inForce(disables)) > 0 {
			return &effect{}
		}
		return &effect{nodes: up}
	}
	var leader int
	var err error
	switch {
	case len(up) == 0:
		return &effect{}
	case p.Topology.Independent:
		leader = up[0]
	case len(p.inForce(disables)) == 0:
		leader, err = p.Servers.AwaitLeader(ctx)
	default:
		leader = p.awaitLeader(ctx, up)
	}
	if err != nil || leader < 0 {
		return &effect{err: err}
	}
	followers := p.nearestFirst(slices.DeleteFunc(up, func(node int) bool { return node == leader }))
	all := append([]int{leader}, followers...)
	switch {
	case s.Who == script.Follower:
		return &effect{nodes: followers[:min(1, len(followers))]}
	case s.Verb == script.Bridge, s.Who == script.Majority && s.Verb == script.Partition:
		return &effect{nodes: all}
	case s.Who == script.Majority:
		return &effect{nodes: all[:min(len(all), len(p.Topology.Members())/2+1)]}
	default:
		return &effect{nodes: all[:1]}
	}
}

// disables says that a fault may keep the cluster from being healthy.
func disables(f *fault) bool { return onServers(f) && !f.spec.ofService() }

func (p *player) upNodes() []int {
	up := p.Topology.Members()
	for _, f := range p.inForce(func(f *fault) bool { return f.spec.Kind == Pause || f.spec.Kind == Kill }) {
		up = slices.DeleteFunc(up, func(node int) bool { return slices.Contains(f.shared.nodes, node) })
	}
	return up
}

// nearestFirst brings forward the node that client a talks to, from which it has most to fear.
func (p *player) nearestFirst(nodes []int) []int {
	worker, named := p.Cast["a"]
	if !named {
		return nodes
	}
	turn := max(0, slices.Index(nodes, p.Clients.Link(worker).Traffic().Route))
	return slices.Concat(nodes[turn:], nodes[:turn])
}

// awaitLeader returns one of the nodes that says that it leads, or -1. On a loaded
// machine an election takes much longer than usual.
func (p *player) awaitLeader(ctx context.Context, nodes []int) int {
	const slowest, poll = 6, 100 * time.Millisecond
	ctx, cancel := context.WithTimeout(ctx, slowest*max(p.Topology.Failover, poll))
	defer cancel()
	for ; ctx.Err() == nil; sleep(ctx, poll) {
		for _, node := range nodes {
			if status, err := p.Servers.Status(ctx, node); err == nil && status.Leader {
				return node
			}
		}
	}
	return -1
}

// awaitFailover waits until another node leads, if the last fault on servers is one
// to bring that about, and otherwise for as long as that usually takes.
func (p *player) awaitFailover(ctx context.Context) {
	p.Wave.meet(func() *effect {
		faults := p.inForce(disables)
		if len(faults) == 0 || faults[0].spec.Shape != Leader || len(p.Topology.Members()) == 1 {
			sleep(ctx, p.Topology.Failover)
			return nil
		}
		p.awaitLeader(ctx, slices.DeleteFunc(p.upNodes(), func(node int) bool { return node == faults[0].shared.nodes[0] }))
		return nil
	})
}

func (p *player) names(nodes []int) string {
	var names []string
	for _, node := range nodes {
		names = append(names, p.Topology.Nodes[node].Name)
	}
	return strings.Join(names, ",")
}
