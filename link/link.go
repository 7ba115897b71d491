// Package link is a TCP proxy that can hold, delay or break a stream. It knows
// no protocol: a message is what one read returns, which for clients that wait
// for each reply is one request or one reply.
package link

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	"lockbench/internal/clock"
)

// Direction is one or both ways of a connection.
type Direction uint8

// Requests flow from the side that dialled, and Replies back to it.
const (
	Requests Direction = 1 << iota
	Replies
	Both = Requests | Replies
)

// Route is one destination of a Link.
type Route struct {
	// ID is the caller's name for the route. It comes back in Peer and Traffic.
	ID int
	// Upstream is the host:port to forward to.
	Upstream string
	// Patience is how long to go on dialling an upstream that refuses. A proxy
	// has accepted by then, so the caller cannot retry as it otherwise would.
	Patience time.Duration
	// FilterRequests and FilterReplies, if set, rewrite each connection.
	FilterRequests, FilterReplies func(io.Reader) io.Reader
}

// Link carries connections over any number of routes, and faults them as one.
// It is safe for concurrent use.
type Link struct {
	ctx     context.Context
	close   context.CancelFunc
	running sync.WaitGroup

	// A message that meets no fault reads these, and takes no lock but the meter's.
	cuts    atomic.Pointer[[]*Cut]
	armed   atomic.Bool
	retired atomic.Bool
	delay   atomic.Int64
	watcher atomic.Pointer[func(Message)]
	delayed atomic.Int64
	meter   meter

	mu       sync.Mutex // also serialises changes to cuts
	chain    []*Trap
	open     map[*connection]bool
	accepted int
}

// New returns a link with no routes.
func New() *Link {
	l := &Link{meter: meter{waits: map[wait]time.Time{}}, open: map[*connection]bool{}}
	l.ctx, l.close = context.WithCancel(context.Background())
	l.cuts.Store(new([]*Cut))
	return l
}

// Listen adds a route, and returns the loopback address that leads to it.
func (l *Link) Listen(route Route) (netip.AddrPort, error) {
	listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return netip.AddrPort{}, fmt.Errorf("open a link to %s: %w", route.Upstream, err)
	}
	context.AfterFunc(l.ctx, func() { _ = listener.Close() })
	l.running.Go(func() {
		for l.ctx.Err() == nil {
			client, err := listener.AcceptTCP()
			if err != nil {
				clock.Sleep(l.ctx, redial) // out of descriptors, or closing
				continue
			}
			l.running.Go(func() { l.carry(client, route) })
		}
	})
	return addrPort(listener.Addr()), nil
}

// AddDelay makes every message that much later, each way, with no cap on
// throughput. A negative delay takes back an earlier one, also from the messages
// under way.
func (l *Link) AddDelay(delay time.Duration) { l.delay.Add(int64(delay)) }

// Reset breaks every connection, and says how many there were.
func (l *Link) Reset() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	for c := range l.open {
		c.reset()
	}
	return len(l.open)
}

// Retire says that the link has done its work. From now on a client is sent a reset
// and not the end of a stream, which would keep the link's port in TIME_WAIT for a
// minute: thousands of those make it slow to find a free one, for the whole machine.
func (l *Link) Retire() { l.retired.Store(true) }

// Close ends all listeners and connections, and waits for them.
func (l *Link) Close() {
	l.close()
	l.running.Wait()
}

func addrPort(addr net.Addr) netip.AddrPort {
	tcp := addr.(*net.TCPAddr).AddrPort()
	return netip.AddrPortFrom(tcp.Addr().Unmap(), tcp.Port())
}
