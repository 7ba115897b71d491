package nemesis

import (
	"context"
	"slices"

	"lockbench/history"
	"lockbench/internal/clock"
	"lockbench/link"
	"lockbench/script"
)

// cut holds back all that a client sends, receives, or both.
func (p *player) cut(_ context.Context, s step) error {
	detail := map[script.Way]string{script.Out: "requests only", script.In: "replies only"}[s.Way]
	f := p.begin(s, detail, nil)
	cut := p.Clients.Link(s.worker).Cut(directions[s.Way])
	f.felt, f.undo, f.unfelt = cut.Held, cut.Heal, "nothing came for the cut to hold back"
	return nil
}

// provokeCuts lets the lock move if a cut has held nothing back so far, as only then
// does a client with no heartbeat feel one.
func (p *player) provokeCuts(ctx context.Context) {
	unfelt := p.inForce(func(f *fault) bool { return f.spec.Kind == CutClient && !f.felt() })
	for _, f := range unfelt {
		if p.clientPhase(f.step.worker) == history.Holding {
			p.keep(p.hitBy(f), false)
		} else {
			p.keep(p.others(), false)
		}
	}
	if len(unfelt) > 0 {
		clock.Await(ctx, p.Lease/2, func() bool { return !slices.ContainsFunc(unfelt, func(f *fault) bool { return !f.felt() }) })
	}
}

// strand puts a client on the side of the server that the last fault hit, where the
// news of a failover cannot reach it. It is a part of that fault.
func (p *player) strand(_ context.Context, s step) error {
	faults := p.inForce(func(f *fault) bool { return onServers(f) && len(f.shared.nodes) > 0 })
	if len(faults) == 0 {
		p.miss(s, "no server had been hit")
		return nil
	}
	site := p.Topology.Site(faults[0].shared.nodes[0])
	cut := p.Clients.Link(s.worker).CutWhere(func(peer link.Peer) link.Direction {
		if slices.Contains(site, peer.Route) {
			return 0
		}
		return link.Both
	})
	faults[0].alsoUndo(cut.Heal)
	p.strands[s.worker] = append(p.strands[s.worker], cut)
	return nil
}

func (f *fault) alsoUndo(undo func()) {
	earlier := f.undo
	f.undo = func() {
		if undo(); earlier != nil {
			earlier()
		}
	}
}
