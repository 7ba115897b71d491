package backendfile

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"lockbench/cluster"
)

// server is one of the user's.
type server struct{ name, addr string }

// fault is the user's command for one, and the command that undoes it. Both are nil if the file has none.
type fault struct {
	key, undoKey string
	do, undo     command
}

// operator is a file that names the user's servers, and may have commands to fault them.
type operator struct {
	*service
	pause, kill, cut fault
	isCut            probes
}

// These values hold nothing that a shell would read as code, as ssh hands its arguments to one.
var (
	serverName = shape{regexp.MustCompile(`^\w[\w.-]{0,99}$`), "a name of letters, digits, dots, dashes and underscores"}
	hostPort   = shape{regexp.MustCompile(`^(\w[\w.-]*|\[[\da-fA-F:.]+\]):\d{1,5}$`), "HOST:PORT"}
)

func (s *service) readOperator(top section, known values) *operator {
	for _, e := range top.get("servers").entries() {
		// This comes first, as the next error would quote the password.
		e.value.require(!strings.Contains(e.value.text(), "@"), "give HOST:PORT alone; a login goes with --connect")
		next := server{e.name.word(serverName), e.value.word(hostPort)}
		e.value.require(s.serverAt(next.addr) < 0, next.addr+" is there twice")
		s.servers = append(s.servers, next)
	}
	top.get("servers").require(len(s.servers) <= maxNodes, fmt.Sprintf("there can be at most %d", maxNodes))
	readFault := func(key, undoKey string) fault {
		do, undo := top.get(key), top.get(undoKey)
		do.require(!do.present() || undo.present(), "it needs "+undoKey+", which undoes it")
		undo.require(!undo.present() || do.present(), "it undoes "+key+", which is missing")
		return fault{key, undoKey, do.command(known), undo.command(known)}
	}
	return &operator{
		service: s, pause: readFault("pause", "resume"), kill: readFault("kill", "restart"), cut: readFault("cut", "heal"),
		isCut: readProbes(top.get("is-cut"), known),
	}
}

func (s *service) serverAt(addr string) int {
	return slices.IndexFunc(s.servers, func(known server) bool { return known.addr == addr })
}

func (s *service) addrs() (addrs []string) {
	for _, known := range s.servers {
		addrs = append(addrs, known.addr)
	}
	return addrs
}

func (s *service) connectFlag() string { return "--connect " + strings.Join(s.addrs(), ",") }

// Commands says which the file has.
func (o *operator) Commands() cluster.Commands {
	return cluster.Commands{Pause: o.pause.do != nil, Kill: o.kill.do != nil, Cut: o.cut.do != nil}
}

// Operated insists on the file's own servers, or a test of one cluster would fault another.
func (o *operator) Operated(addrs []string) (cluster.Topology, error) {
	if !slices.Equal(slices.Sorted(slices.Values(addrs)), slices.Sorted(slices.Values(o.addrs()))) {
		return cluster.Topology{}, fmt.Errorf("the commands of %s are for other servers: %s", o.path, o.connectFlag())
	}
	var nodes []cluster.Node
	for _, addr := range addrs {
		nodes = append(nodes, cluster.Node{Name: o.servers[o.serverAt(addr)].name})
	}
	topology := o.topology(nodes)
	topology.About = "your own " + topology.About
	return topology, nil
}

// Control keeps what is to be healed on one cluster.
func (o *operator) Control(c *cluster.Cluster, options cluster.Options) cluster.Control {
	return &control{operator: o, cluster: c, options: options}
}
