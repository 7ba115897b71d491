// Package backendfile makes a cluster.Service of a YAML file, so that a store which
// needs only a command line needs no Go. docs/backends.md has the format.
//
// read.go turns a file into a service, values.go fills in its {{values}}, probe.go asks
// a node how it is, and operator.go and control.go fault servers that the user runs.
package backendfile

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"lockbench/cluster"
)

//go:embed nats.yaml
var natsFile string

// NATS is the built-in backend nats: three nodes with JetStream.
func NATS() cluster.Service { return nats() }

var nats = sync.OnceValue(func() cluster.Service {
	service, err := parse("nats.yaml", strings.NewReader(natsFile))
	if err != nil {
		panic(err) // the file is part of the program
	}
	return service
})

// service is one file. Nothing in it changes once it is read, so it can serve many clusters at once.
type service struct {
	// path is as the user gave it, and dir is the file's folder.
	path, dir               string
	name, about, durability string
	failover, startup       time.Duration
	independent             bool
	ready, leader           probes

	// These are for nodes that a runtime starts.
	packages         []string
	image            string
	least            least
	sizes            []int
	ports            []string
	command, prepare command
	files, env       map[string]template
	lists            map[string]list

	// servers are the user's, where the file names any.
	servers []server
}

// least is the oldest server that works, and how to ask the program which it is.
type least struct {
	version string
	run     command
	expect  *regexp.Regexp
}

// Software looks for every program that the file runs.
func (s *service) Software() cluster.Software {
	inImage := cluster.Programs{}
	for _, c := range slices.Concat([]command{s.command, s.prepare, s.least.run}, s.ready.commands(), s.leader.commands()) {
		if c != nil {
			inImage[c.program()] = c.program()
		}
	}
	software := cluster.Software{
		Backend: s.name, Packages: s.packages, Image: s.image, InImage: inImage,
		Locate: func() (cluster.Programs, error) {
			found := cluster.Programs{}
			for program := range inImage {
				path, err := locate(program)
				if err != nil {
					return nil, err
				}
				found[program] = path
			}
			return found, nil
		},
	}
	if s.least.run != nil {
		software.Least = cluster.Least{s.name: s.least.version}
		software.Version = cluster.VersionQuery{
			Command:  func(programs cluster.Programs) []string { return s.least.run.located(nil, programs) },
			Products: map[string]*regexp.Regexp{s.name: s.least.expect},
		}
	}
	return software
}

// locate also looks where Debian puts servers, which is on root's PATH alone.
func locate(program string) (string, error) {
	path, err := exec.LookPath(program)
	if err != nil {
		if path, err := exec.LookPath("/usr/sbin/" + program); err == nil {
			return path, nil
		}
	}
	return path, err
}

// Topology takes any of the file's numbers of nodes, by default the first.
func (s *service) Topology(nodes int) (cluster.Topology, error) {
	if s.command == nil {
		return cluster.Topology{}, fmt.Errorf("%s has no command to start servers with; to use those that it names, add %s",
			s.path, s.connectFlag())
	}
	nodes = cmp.Or(nodes, s.sizes[0])
	if !slices.Contains(s.sizes, nodes) {
		return cluster.Topology{}, fmt.Errorf("%s has nodes: %v, and not %d", s.path, s.sizes, nodes)
	}
	return s.topology(cluster.Numbered(s.name, nodes, s.ports...)), nil
}

func (s *service) topology(nodes []cluster.Node) cluster.Topology {
	independent := s.independent && len(nodes) > 1
	about := fmt.Sprintf("%d %s nodes", len(nodes), s.name)
	if len(nodes) == 1 {
		about = fmt.Sprintf("1 %s node", s.name)
	} else if independent {
		about = fmt.Sprintf("%d independent %s nodes", len(nodes), s.name)
	}
	if s.about != "" {
		about += ", " + s.about
	}
	var access cluster.Access
	if independent {
		access.Topology = "independent"
	}
	return cluster.Topology{
		Access: access,
		About:  about, Durability: s.durability, Nodes: nodes,
		Independent: independent, Failover: s.failover, Startup: s.startup, Answer: answerTimeout,
	}
}

// Launch fills in the node's values.
func (s *service) Launch(at cluster.Placement) (cluster.Launch, error) {
	v := s.placed(at)
	launch := cluster.Launch{
		Command: s.command.located(v, at.Programs),
		Prepare: s.prepare.located(v, at.Programs),
		Files:   map[string]string{},
	}
	for path, content := range s.files {
		launch.Files[path] = content.fill(v)
	}
	for name, value := range s.env {
		launch.Env = append(launch.Env, name+"="+value.fill(v))
	}
	return launch, nil
}

// Status runs the file's probes.
func (s *service) Status(ctx context.Context, at cluster.Endpoint) (cluster.Status, error) {
	node := s.target(at)
	version, err := s.ready.ask(ctx, node)
	if err != nil {
		return cluster.Status{}, err
	}
	status := cluster.Status{Leader: true}
	if version != "" {
		status.Version = s.name + " " + version
	}
	if s.leader != nil {
		_, err := s.leader.ask(ctx, node)
		status.Leader = err == nil
	}
	return status, nil
}

// Counters are none: a file cannot tell how to read them.
func (*service) Counters(context.Context, cluster.Endpoint) (cluster.Counters, error) {
	return cluster.Counters{}, nil
}
