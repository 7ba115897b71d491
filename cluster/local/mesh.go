package local

import (
	"errors"
	"io"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/shirou/gopsutil/v4/net"

	"lockbench/cluster"
	"lockbench/internal/child"
	"lockbench/link"
)

// mesh carries the traffic between nodes. Each port has one proxy, whose
// address is the only one that the nodes know, so nothing that they tell each
// other leads around it. The sender of a connection is whichever node's process,
// or child of it, owns its socket, which makes the mesh independent of any protocol.
type mesh struct {
	link      *link.Link
	processes []*process
	service   cluster.Service
	cut       *link.Cut
	// blocked says that the cut has met a connection between its nodes. One from
	// an unknown sender confirms nothing.
	blocked atomic.Bool
	// delay is what slow has added to the link's, and delayed says that it has met traffic.
	delay   atomic.Int64
	delayed atomic.Bool

	mu     sync.Mutex
	fronts map[cluster.Addr]cluster.Addr
}

func newMesh(service cluster.Service, processes []*process, latency time.Duration) *mesh {
	m := &mesh{link: link.New(), service: service, processes: processes, fronts: map[cluster.Addr]cluster.Addr{}}
	m.link.AddDelay(latency)
	return m
}

// front puts a proxy before one port of a node.
func (m *mesh) front(node int, port string, bound cluster.Addr) (cluster.Addr, error) {
	// A new leader may open a port only after its followers have dialled it.
	route := link.Route{ID: node, Upstream: bound.String(), Patience: 500 * time.Millisecond}
	route.FilterRequests, route.FilterReplies = m.watch, m.watch
	if introducer, ok := m.service.(cluster.Introducer); ok {
		route.FilterRequests = func(requests io.Reader) io.Reader {
			m.mu.Lock()
			fronts := maps.Clone(m.fronts)
			m.mu.Unlock()
			return m.watch(introducer.Reintroduce(port, requests, fronts))
		}
	}
	front, err := m.link.Listen(route)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.fronts[bound] = front
	return front, err
}

func (m *mesh) partition(edges []cluster.Edge) error {
	senders := &senders{processes: m.processes}
	// Listing now also lets the cut start on all connections at once.
	if senders.refresh() == 0 {
		return errors.New("the system does not say which sockets are the servers', so they cannot be partitioned here; use --runtime docker")
	}
	m.blocked.Store(false)
	m.cut = m.link.CutWhere(func(peer link.Peer) (direction link.Direction) {
		sender := senders.of(peer)
		if sender == unknown {
			// It has closed its socket already, and may have been anyone.
			return link.Both
		}
		if slices.Contains(edges, cluster.Edge{From: sender, To: peer.Route}) {
			direction |= link.Requests
		}
		if slices.Contains(edges, cluster.Edge{From: peer.Route, To: sender}) {
			direction |= link.Replies
		}
		if direction != 0 {
			m.blocked.Store(true)
		}
		return direction
	})
	return nil
}

func (m *mesh) heal() (blocked bool) {
	if m.cut == nil {
		return false
	}
	m.cut.Heal()
	return m.cut.Held() && m.blocked.Load()
}

func (m *mesh) slow(delay time.Duration) (delayed bool) {
	before := time.Duration(m.delay.Swap(int64(delay)))
	m.link.AddDelay(delay - before)
	return m.delayed.Swap(false) && before > 0
}

// watch notes a stream's messages as they enter the link. The link counts them as
// they leave, which a long delay puts off until it has been replaced.
func (m *mesh) watch(stream io.Reader) io.Reader { return io.TeeReader(stream, arrivals{m}) }

type arrivals struct{ mesh *mesh }

func (a arrivals) Write(message []byte) (int, error) {
	if a.mesh.delay.Load() > 0 {
		a.mesh.delayed.Store(true)
	}
	return len(message), nil
}

const unknown = -1

// socket is a connection on loopback, by its two ports.
type socket struct{ from, to uint16 }

// senders maps connections to the nodes that dialled them.
type senders struct {
	processes []*process
	// Listing sockets is slow, and must not hold up connections that are known.
	listing  sync.Mutex
	listings atomic.Int64 // how many have been begun
	known    sync.Map     // socket to node
}

func (s *senders) of(peer link.Peer) int {
	key := socket{peer.From.Port(), peer.To.Port()}
	if node, ok := s.known.Load(key); ok {
		return node.(int)
	}
	// The kernel's listing can skip a socket while others come and go, so it takes two
	// to give up. Any two begun from now will do, or nodes that dial again and again
	// would queue up listings that last long past the heal.
	enough := s.listings.Load() + 2
	for settled := false; !settled; {
		settled = s.settled(key, enough)
	}
	node, _ := s.known.LoadOrStore(key, unknown)
	return node.(int)
}

// settled says that the socket is known, or that enough listings have been made. If not, it makes one.
func (s *senders) settled(key socket, enough int64) bool {
	s.listing.Lock()
	defer s.listing.Unlock()
	if _, ok := s.known.Load(key); ok || s.listings.Load() >= enough {
		return true
	}
	s.listings.Add(1)
	s.refresh()
	return false
}

// refresh returns how many sockets of nodes it found.
func (s *senders) refresh() (found int) {
	var running, pids []int
	for node, p := range s.processes {
		if run := p.alive(); run != nil {
			running, pids = append(running, node), append(pids, run.process.Pid)
		}
	}
	trees, _ := child.Trees(pids...) // each has its root at least
	nodes := map[int32]int{}
	for i, tree := range trees {
		for _, pid := range tree {
			nodes[int32(pid)] = running[i]
		}
	}
	var sockets []net.ConnectionStat
	asNodeUser(func() { sockets, _ = net.ConnectionsWithoutUids("tcp4") }) // without them, senders stay unknown
	for _, c := range sockets {
		if node, ok := nodes[c.Pid]; ok {
			s.known.Store(socket{uint16(c.Laddr.Port), uint16(c.Raddr.Port)}, node)
			found++
		}
	}
	return found
}
