package link

import (
	"net/netip"
	"slices"
	"sync"
	"sync/atomic"
)

// Peer identifies one connection.
type Peer struct {
	// Route is the ID of the route that it was made to.
	Route int
	// From and To are the two ends of the socket that was dialled.
	From, To netip.AddrPort
}

// Cut holds bytes until it is healed and then delivers them, as TCP does. It
// drops nothing and closes nothing, and it also holds back the news that a
// connection has been opened or closed. Cuts may overlap.
type Cut struct {
	link   *Link
	covers func(Peer) Direction
	held   atomic.Bool
	healed chan struct{}
	once   sync.Once
}

// Cut cuts every connection of the link, present and future.
func (l *Link) Cut(direction Direction) *Cut {
	return l.CutWhere(func(Peer) Direction { return direction })
}

// CutWhere cuts each connection in the directions that covers returns. It asks
// before each message, from many goroutines.
func (l *Link) CutWhere(covers func(Peer) Direction) *Cut {
	cut := &Cut{link: l, covers: covers, healed: make(chan struct{})}
	l.editCuts(func(cuts []*Cut) []*Cut { return append(cuts, cut) })
	return cut
}

// Held says whether the cut has stopped anything yet.
func (c *Cut) Held() bool { return c.held.Load() }

// Heal ends the cut. It may be called more than once.
func (c *Cut) Heal() {
	c.once.Do(func() {
		c.link.editCuts(func(cuts []*Cut) []*Cut {
			return slices.DeleteFunc(cuts, func(other *Cut) bool { return other == c })
		})
		close(c.healed)
	})
}

// editCuts works on a copy, so that messages need no lock to read the list.
func (l *Link) editCuts(edit func([]*Cut) []*Cut) {
	l.mu.Lock()
	defer l.mu.Unlock()
	cuts := edit(slices.Clone(*l.cuts.Load()))
	l.cuts.Store(&cuts)
}

// cutOn returns a cut that covers that direction, or nil.
func (c *connection) cutOn(direction Direction) *Cut {
	for _, cut := range *c.link.cuts.Load() {
		if cut.covers(c.peer)&direction != 0 {
			return cut
		}
	}
	return nil
}

// awaitUncut returns once no cut covers that direction, or the connection ends.
func (c *connection) awaitUncut(direction Direction) {
	for cut := c.cutOn(direction); cut != nil && c.ctx.Err() == nil; cut = c.cutOn(direction) {
		cut.held.Store(true)
		c.keepBack(direction, cut.healed)
	}
}
