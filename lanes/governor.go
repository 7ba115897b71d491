package lanes

import (
	"cmp"
	"context"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sync/semaphore"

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
	// briskOpen is how often a lane may begin, however long its clients take to open on an idle machine.
	briskOpen = 10 * time.Millisecond
)

// governor decides how many lanes run: more while the stall meter is quiet and
// there are scripts waiting, and fewer after a stall.
type governor struct {
	// fixed says that the user has chosen the number.
	fixed bool
	// harmless is the longest stall that is too short to hide an overlap in an ending.
	harmless time.Duration
	// turn admits in the order of asking, or single lanes would keep a wave out for ever.
	turn *semaphore.Weighted

	mu sync.Mutex
	// eased is closed, and replaced, when there may be more room.
	eased          chan struct{}
	limit, ceiling int
	running        int
	// crowdings counts the times that more than a few have come to run.
	crowdings int
	// Since the last review: scripts have had to wait, and there has been a stall.
	wanted, shaken bool
	// wary counts the reviews for which a stall still says that the limit is near.
	wary int
	// caution divides the limit, to give its growth. It is low until the first stall.
	caution int
	// opening counts the lanes whose clients are not open yet.
	opening      int
	quickestOpen time.Duration
}

func newGovernor(most int, layout rig.Layout, scripts []script.Script) *governor {
	if most == 0 && !layout.OwnServers() {
		most = handful
	}
	g := &governor{fixed: most > 0, eased: make(chan struct{}), limit: Few, caution: 2, ceiling: affordable(layout, scripts)}
	g.harmless, g.turn = layout.Scenario.Lease/20, semaphore.NewWeighted(1)
	switch {
	case g.fixed:
		g.limit, g.ceiling = most, min(g.ceiling, most)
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
		g.limit, g.wary, g.caution = max(Few, g.limit*19/20), waryFor, 6
	case g.shaken || !g.wanted:
	case g.wary > 0:
		g.limit, g.wary = g.limit+1+g.limit/50, g.wary-1
	default:
		g.limit += g.limit / g.caution
	}
	g.limit, g.shaken, g.wanted = min(g.limit, g.ceiling), false, false
	g.ease()
}

func (g *governor) stalled(length time.Duration) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.shaken = g.shaken || length > g.harmless
}

// opened takes how long the clients of some lanes took to open, or 0 if they did not.
func (g *governor) opened(lanes int, took time.Duration) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.opening -= lanes; took > 0 {
		g.quickestOpen = min(cmp.Or(g.quickestOpen, took), took)
	}
	g.ease()
}

// keepsUp paces new lanes by those before them. Servers and drivers can fall behind with no
// stall here. Clients then take longer to open, and so fewer lanes begin. It needs g.mu.
func (g *governor) keepsUp() bool {
	return g.opening < min(openAtOnce, 2+int(g.quickestOpen/briskOpen))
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

// mostEver is what the limit may grow to.
func (g *governor) mostEver() int {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.ceiling
}

// await admits some lanes as soon as it can, unless the context ends first. Urgent ones
// may go past the limit, and those that come next make up for it.
func (g *governor) await(ctx context.Context, lanes, most int, urgent bool) bool {
	if urgent && g.tryToAdmit(lanes, most, urgent) == nil {
		return true
	}
	if g.turn.Acquire(ctx, 1) != nil {
		return false
	}
	defer g.turn.Release(1)
	for ctx.Err() == nil {
		eased := g.tryToAdmit(lanes, most, urgent)
		if eased == nil {
			return true
		}
		select {
		case <-eased:
		case <-ctx.Done():
		}
	}
	return false
}

// tryToAdmit counts some lanes in, if they fit within the limit and within most. They always
// fit if no other is running. If not, it returns what is closed once they may.
func (g *governor) tryToAdmit(lanes, most int, urgent bool) <-chan struct{} {
	g.mu.Lock()
	defer g.mu.Unlock()
	limit := g.limit
	if urgent {
		limit = g.ceiling
	}
	if !g.fixed && limit > Few {
		limit += lanes / 2 // or lanes would be idle, on average, for half a wave
	}
	if g.running > 0 && g.running+lanes > min(limit, most) {
		g.wanted = g.wanted || g.limit < most
		return g.eased
	}
	if !urgent && !g.keepsUp() {
		return g.eased
	}
	g.wanted, g.opening = g.wanted || lanes >= g.limit, g.opening+lanes
	if g.running += lanes; g.running > Few {
		g.crowdings++
	}
	return nil
}

// leave counts lanes out, and returns how many there were.
func (g *governor) leave(lanes int) (running int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.running -= lanes
	g.ease()
	return g.running + lanes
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
