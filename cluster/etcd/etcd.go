// Package etcd describes an etcd cluster for every runtime.
package etcd

import (
	"fmt"
	"maps"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"lockbench/cluster"
)

// Service is a cluster of 1, 3 or 5 nodes.
type Service struct{}

// anyArch lets 3.4 run on arm64.
const anyArch = "ETCD_UNSUPPORTED_ARCH=" + runtime.GOARCH

// Software is the etcd on PATH.
func (Service) Software() cluster.Software {
	return cluster.Software{
		Backend:  "etcd",
		Packages: []string{"etcd-server"},
		Locate: func() (cluster.Programs, error) {
			server, err := exec.LookPath("etcd")
			return cluster.Programs{"etcd": server}, err
		},
		InImage: cluster.Programs{"etcd": "etcd"},
		Least:   cluster.Least{"etcd": "3.4"}, // for --logger and --pre-vote
		Version: cluster.VersionQuery{
			Command:  func(p cluster.Programs) []string { return []string{"env", anyArch, p["etcd"], "--version"} },
			Products: map[string]*regexp.Regexp{"etcd": regexp.MustCompile(`etcd Version: (\S+)`)},
		},
	}
}

// settings halve the election timeout, which also admits leases of 1 s. With
// pre-vote, the default since 3.5, a node that returns forces no election.
var settings = map[string]string{
	"heartbeat-interval": "50",
	"election-timeout":   "500",
	"pre-vote":           "true",
}

// Topology is a majority quorum.
func (Service) Topology(nodes int) (cluster.Topology, error) {
	if nodes == 0 {
		nodes = 3
	}
	if nodes != 1 && nodes != 3 && nodes != 5 {
		return cluster.Topology{}, fmt.Errorf("an etcd cluster has 1, 3 or 5 nodes, not %d", nodes)
	}
	about := fmt.Sprintf("%d etcd nodes, majority quorum", nodes)
	if nodes == 1 {
		about = "1 etcd node"
	}
	return cluster.Topology{
		About:      about,
		Durability: "fsync before each reply",
		Settings:   maps.Clone(settings),
		Nodes:      cluster.Numbered("etcd", nodes, "client", "peer"),
		Failover:   time.Second,
	}, nil
}

// Launch gives the same command for a restart: a node that has data ignores the
// initial cluster.
func (Service) Launch(at cluster.Placement) (cluster.Launch, error) {
	var members []string
	for i, node := range at.Topology.Nodes {
		members = append(members, fmt.Sprintf("%s=http://%s", node.Name, at.Peers[i]["peer"]))
	}
	announced := at.Peers[at.Index]
	command := []string{
		at.Programs["etcd"], "--name=" + at.Topology.Nodes[at.Index].Name, "--data-dir=data", "--logger=zap",
		"--listen-client-urls=http://" + at.Listen["client"].String(),
		"--listen-peer-urls=http://" + at.Listen["peer"].String(),
		"--advertise-client-urls=http://" + announced["client"].String(),
		"--initial-advertise-peer-urls=http://" + announced["peer"].String(),
		"--initial-cluster=" + strings.Join(members, ","),
	}
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		command = append(command, "--"+name+"="+settings[name])
	}
	return cluster.Launch{
		// New nodes that start together wait a second for each other's member list.
		Prepare: []string{"sleep", fmt.Sprint(float64(at.Index) / 10)},
		Command: command,
		Env:     []string{anyArch},
	}, nil
}
