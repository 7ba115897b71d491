// Package cluster joins a Service, which describes servers once, to a Runtime,
// which starts them somewhere and can pause, kill and cut them.
package cluster

import (
	"context"
	"crypto/tls"
	"io"
	"net"
	"net/netip"
	"os"
	"time"
)

// Service describes one kind of server for every runtime. It keeps no state.
type Service interface {
	// Software says what must be installed.
	Software() Software
	// Topology lays out a cluster of that many nodes, or of the usual number
	// for 0. It refuses a number that makes no sense, with the reason.
	Topology(nodes int) (Topology, error)
	// Launch says how to run one node.
	Launch(Placement) (Launch, error)
	// Status asks one node how it is. It returns an error unless the node
	// serves clients, and obeys the context even if the node is frozen. The error
	// wraps errors.ErrUnsupported for a server that no trial can use.
	Status(context.Context, Endpoint) (Status, error)
	// Counters reads one node's running totals.
	Counters(context.Context, Endpoint) (Counters, error)
}

// Software is what a service runs.
type Software struct {
	// Backend is the name that users know, such as zookeeper.
	Backend string
	// Packages are Debian's, and are also what the service's image holds.
	Packages []string
	// Image, if set, takes the place of Packages, and only containers can run it.
	Image string
	// Locate finds the programs on this machine, or says what is missing. Its
	// result reaches Launch as Placement.Programs.
	Locate func() (Programs, error)
	// InImage is where the image has those programs.
	InImage Programs
	// Least is the oldest server on which Launch and the recipes work, and Version
	// finds out whether the programs are older.
	Least   Least
	Version VersionQuery
}

// Programs maps a service's own names for its programs and files to paths.
type Programs map[string]string

// Topology is the shape of a cluster and what it promises.
type Topology struct {
	// About and Durability are short phrases for every result, such as
	// "3 nodes, majority quorum" and "fsync before each reply".
	About, Durability string
	// Settings are the server settings that bear on speed or safety.
	Settings map[string]string
	Nodes    []Node
	// Independent nodes never talk to each other and have no leader. Otherwise
	// a cluster is healthy when every node serves and exactly one leads.
	Independent bool
	// Unannounced says that nothing tells a deposed leader's clients of its heir. They
	// find that only when they connect anew.
	Unannounced bool
	// Failover is about how long the loss of the leader takes to mend.
	Failover time.Duration
	// Startup, if set, is the longest wait for the servers to be healthy at first, and
	// Answer that for one node's Status.
	Startup, Answer time.Duration
	// Warmup is how long the servers take under load to reach their full speed.
	Warmup time.Duration
	// Least, if set, is what this shape needs beyond Software.Least.
	Least Least
	// Access is how clients log in.
	Access Access
}

// Node is one server process.
type Node struct {
	Name string
	// Ports name what the node listens on. The first is the one for clients.
	Ports []string
	// Beside names the node whose machine this helper would share, as a
	// Sentinel shares one with a Redis server. It stays on that node's side of
	// a partition, and is never paused or killed.
	Beside string
	// Witness nodes only vote. They are on no member's site, so they stay with whoever
	// is not cut off, and are never paused or killed.
	Witness bool
	// Hidden nodes are not among a client's endpoints: other nodes announce them.
	Hidden bool
	// Announces says that its replies may have the addresses of other nodes.
	Announces bool
}

// Access is what a client needs besides addresses. See lock.Config, which also has the values of Topology.
type Access struct {
	Username, Password, Database, Sentinel, Topology string
}

// Placement is where a runtime has put one node.
type Placement struct {
	Topology Topology
	// Index is this node's place in Topology.Nodes.
	Index    int
	Programs Programs
	// Dir is the node's own folder. It is empty at first, belongs to the user
	// that the node runs as, who is never root, and survives a kill. Its path
	// may hold any character, so prefer paths relative to it.
	Dir string
	// Listen is the address to bind for each of the node's ports.
	Listen map[string]Addr
	// Peers holds, for every node including this one, the address by which
	// other nodes reach each port. A node must announce these and never its
	// Listen addresses, or traffic would slip around a partition.
	Peers []map[string]Addr
}

// Launch is how to run one node.
type Launch struct {
	// Files are written once, before the first start, by path within Dir.
	Files map[string]string
	// Prepare is a command to run once, before the first start, or nil.
	Prepare []string
	// Command runs the server in the foreground, in Dir, logging to standard
	// output or error. It is run again after a kill.
	Command []string
	// Env holds NAME=value pairs for both commands.
	Env []string
	// Quit, if set, is a signal on which the server ends at once but first frees
	// what would outlive it, such as shared memory. Otherwise it is killed.
	Quit os.Signal
}

// Endpoint is how the harness itself reaches one node.
type Endpoint struct {
	Node Node
	// Addr is the host:port for clients.
	Addr   string
	Access Access
	// TLS is nil for plain connections.
	TLS *tls.Config
	// Host is nil for a server of the user's.
	Host *Host
}

// Host is where a runtime runs a node.
type Host struct {
	Placement
	nodes Nodes
}

// Exec is Nodes.Exec for this node.
func (h *Host) Exec(ctx context.Context, command []string) ([]byte, error) {
	return h.nodes.Exec(ctx, h.Index, command)
}

// Dial connects to the node.
func (e Endpoint) Dial(ctx context.Context) (net.Conn, error) {
	if e.TLS != nil {
		return (&tls.Dialer{Config: e.TLS}).DialContext(ctx, "tcp", e.Addr)
	}
	return (&net.Dialer{}).DialContext(ctx, "tcp", e.Addr)
}

// Status is what a serving node says of itself.
type Status struct {
	// Leader is also true for the only node of a cluster.
	Leader bool
	// Version is the product, a space and its number, such as "etcd 3.4.23".
	Version string
}

// Counters are one node's totals since it started. A total that the server
// does not keep is nil.
type Counters struct {
	// Requests came from clients, Wakeups are notices sent to waiting clients,
	// and Bytes is all that was sent to clients.
	Requests, Wakeups, Bytes *uint64
}

// LeaseAdjuster is a Service whose servers change the lease that is asked for.
type LeaseAdjuster interface {
	// EffectiveLease is the lease that a client asking for one would get.
	EffectiveLease(ctx context.Context, at Endpoint, asked time.Duration) (time.Duration, error)
}

// Announcer is a Service whose nodes may tell clients the addresses of other
// nodes. On a link those are rewritten, so that no client slips around it.
type Announcer interface {
	// Readdress filters what a node that Announces sends to one client. The routes map
	// each node's announced host:port to the address at which that client reaches it.
	Readdress(replies io.Reader, routes map[string]Addr) io.Reader
	// Discover asks a server of the user's for the nodes that clients may learn of, each
	// named by its announced host:port. There are none if it announces nothing.
	Discover(context.Context, Endpoint) ([]Node, error)
}

// Introducer is a Service whose nodes cannot help telling each other the
// address that they bind, which would lead around a runtime's proxies.
type Introducer interface {
	// Reintroduce filters what a node sends to another's port. The fronts map
	// each bound address to the one that should be told in its place.
	Reintroduce(port string, requests io.Reader, fronts map[Addr]Addr) io.Reader
}

// Supervisor is a Service whose servers may need someone else to fail them over.
type Supervisor interface {
	// Supervise returns the Control of our own healthy cluster, which sees each fault
	// come and go, and passes it on.
	Supervise(*Cluster, Control) Control
}

// Sweeper is a Service that can tidy up servers which belong to the user.
type Sweeper interface {
	// Sweep removes what recipes stored under the prefix, and nothing else.
	Sweep(ctx context.Context, at Endpoint, prefix string) error
}

// Saboteur is a Service that has faults of its own.
type Saboteur interface {
	// Faults names them: flush-scripts, compact, wrap-sequence.
	Faults() []string
	// Inflict applies one to our own healthy cluster, for clients whose data lies
	// under the prefixes (lock.Config.Prefix; there may be hundreds). It returns
	// with the cluster healthy, and says whether the effect was seen. Nothing is
	// left to heal.
	Inflict(ctx context.Context, c *Cluster, fault string, prefixes []string) (confirmed bool, err error)
}

// Namer is a Service that can tell what a message on a client's link is.
type Namer interface {
	// Name returns such as EVALSHA or create, or "". A message is one read: it may
	// be a part of a request, several, or TLS. The name is from a fixed list and
	// never from the wire, which may hold a password.
	Name(message []byte, reply bool) string
}

// Addr is an IP address and a port. Nodes never need a name resolved.
type Addr = netip.AddrPort
