package recipetest

import (
	"context"
	"time"

	"lockbench/cluster"
)

// SurvivesPauseAndKill freezes the first node and then kills it, and checks
// that it is silent each time and comes back.
func (r Rig) SurvivesPauseAndKill() {
	r.Helper()
	c, ctx := r.Cluster, r.Context()
	for _, fault := range []struct {
		start, end func(context.Context, int) error
	}{{c.Pause, c.Resume}, {c.Kill, c.Restart}} {
		Must(r, fault.start(ctx, 0))
		brief, cancel := context.WithTimeout(ctx, 200*time.Millisecond)
		if _, err := c.Status(brief, 0); err == nil {
			r.Error("a paused or killed node answers")
		}
		cancel()
		Must(r, fault.end(ctx, 0))
		Must(r, c.AwaitHealthy(ctx))
	}
}

// CountsRequests has clients contend, checks that the servers counted at least
// an acquire and a release a turn, and returns the first node's totals.
func (r Rig) CountsRequests() cluster.Counters {
	r.Helper()
	const clients, turns = 4, 10
	requests := func() (first cluster.Counters, total uint64) {
		nodes, err := r.Cluster.Counters(r.Context())
		Must(r, err)
		for _, node := range nodes {
			total += *node.Requests
		}
		return nodes[0], total
	}
	_, before := requests()
	r.Excludes(clients, turns)
	first, after := requests()
	if after < before+2*clients*turns {
		r.Errorf("requests went from %d to %d over %d holds", before, after, clients*turns)
	}
	return first
}
