package lanes

import (
	"context"
	"sync"
	"syscall"
	"time"

	"lockbench/rig"
	"lockbench/script"
)

const (
	// Few lanes cannot disturb each other by load.
	Few = 24
	// handful is for the user's own servers.
	handful = 4
	// These keep a replay within a gigabyte, unless more lanes are asked for.
	plenty, plentyInDrivers = 448, 256
	// Most is the limit on lanes.
	Most = 4096

	reviewEvery = 250 * time.Millisecond
	waryFor     = 4
)

// governor decides how many lanes run: more while the stall meter is quiet and
// there are scripts waiting, and fewer after a stall.
type governor struct {
	// fixed says that the user has chosen the number.
	fixed bool
	// harmless is the longest stall that is too short to hide an overlap in an ending.
	harmless time.Duration

	mu sync.Mutex
	// eased is closed, and replaced, when there may be more room.
	eased          chan struct{}
	limit, ceiling int
	running, peak  int
	// crowdings counts the times that more than a few have come to run.
	crowdings int
	// Since the last review: scripts have had to wait, and there has been a stall.
	wanted, shaken bool
	// wary counts the reviews for which a stall still says that the limit is near.
	wary int
}

func newGovernor(most int, layout rig.Layout, scripts []script.Script) *governor {
	if most == 0 && !layout.OwnServers() {
		most = handful
	}
	g := &governor{fixed: most > 0, eased: make(chan struct{}), limit: Few, ceiling: affordable(layout, scripts)}
	g.harmless = layout.Scenario.Lease / 20
	switch {
	case g.fixed:
		g.limit = most
	case layout.Subject.Factory == nil:
		g.ceiling = min(g.ceiling, plentyInDrivers)
	default:
		g.ceiling = min(g.ceiling, plenty)
	}
	g.limit = min(g.limit, g.ceiling)
	return g
}

// affordable is how many lanes there are descriptors for. A client has a listener
// for each node, and about two connections, each with three ends here.
func affordable(layout rig.Layout, scripts []script.Script) int {
	const reserve = 256
	var files syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &files) != nil {
		return Few
	}
	clients := 4
	for _, s := range scripts {
		names, _, _ := roles(s)
		clients = max(clients, len(names))
	}
	nodes, connections := len(layout.Topology.Nodes), 2
	if layout.Topology.Independent || layout.Topology.Announces() {
		connections *= nodes
	}
	spare := int(min(files.Cur, 1<<24)) - reserve
	return min(Most, max(1, spare/(clients*(nodes+3*connections))))
}

func (g *governor) run(ctx context.Context) {
	ticker := time.NewTicker(reviewEvery)
	defer ticker.Stop()
	for !g.fixed {
		select {
		case <-ticker.C:
			g.review()
		case <-ctx.Done():
			return
		}
	}
}

func (g *governor) review() {
	g.mu.Lock()
	defer g.mu.Unlock()
	switch {
	case g.shaken && g.running > Few:
		g.limit, g.wary = max(Few, g.limit*19/20), waryFor
	case g.shaken || !g.wanted:
	case g.wary > 0:
		g.limit, g.wary = g.limit+1+g.limit/50, g.wary-1
	default:
		g.limit += g.limit / 6
	}
	g.limit, g.shaken, g.wanted = min(g.limit, g.ceiling), false, false
	g.ease()
}

func (g *governor) stalled(length time.Duration) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.shaken = g.shaken || length > g.harmless
}

func (g *governor) ease() {
	close(g.eased)
	g.eased = make(chan struct{})
}

// most is the limit as it stands.
func (g *governor) most() int {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.limit
}

// capAt lowers the limit for good.
func (g *governor) capAt(lanes int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.ceiling = max(1, min(g.ceiling, lanes))
	g.limit = min(g.limit, g.ceiling)
}

// await admits some lanes as soon as it can, unless the context ends first.
func (g *governor) await(ctx context.Context, lanes, most int) bool {
	for ctx.Err() == nil {
		g.mu.Lock()
		admitted, eased := g.admit(lanes, most), g.eased
		g.mu.Unlock()
		if admitted {
			return true
		}
		select {
		case <-eased:
		case <-ctx.Done():
		}
	}
	return false
}

// admit counts some lanes in, if they fit within the limit and within most. They
// always fit if no other is running. It needs g.mu.
func (g *governor) admit(lanes, most int) bool {
	limit := g.limit
	if !g.fixed && limit > Few {
		limit += lanes / 2 // or lanes would be idle, on average, for half a wave
	}
	if g.running > 0 && g.running+lanes > min(limit, most) {
		g.wanted = g.wanted || g.limit < most
		return false
	}
	g.wanted = g.wanted || lanes >= g.limit
	if g.running += lanes; g.running > Few {
		g.crowdings++
	}
	g.peak = max(g.peak, g.running)
	return true
}

// leave counts a lane out, and returns how many there were.
func (g *governor) leave() (running int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.running--
	g.ease()
	return g.running + 1
}

// watchCrowding returns what says whether more than a few lanes have run since.
func (g *governor) watchCrowding() func() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	already, before := g.running > Few, g.crowdings
	return func() bool {
		g.mu.Lock()
		defer g.mu.Unlock()
		return already || g.crowdings > before
	}
}

func (g *governor) peakSoFar() int {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.peak
}
