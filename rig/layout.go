// Package rig sets up what a lock is tried on: its servers, its drivers, and
// clients with a link and a process each. Package trial hammers a rig, and package
// lanes plays scripts on one.
package rig

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"lockbench/cluster"
	"lockbench/cluster/docker"
	"lockbench/cluster/local"
	"lockbench/driver"
	"lockbench/internal/secret"
	"lockbench/lock"
	"lockbench/nemesis"
	"lockbench/scenario"
)

// Subject is a lock to put on trial.
type Subject struct {
	Name, Variant string
	// Backend is the --backend that chose Service, or empty where the lock did.
	Backend string
	// Service is nil for a lock without servers, or with servers of the user's
	// that lockbench does not know.
	Service cluster.Service
	// Factory opens clients in this process. If it is nil, all live in drivers.
	Factory lock.Factory
	// Drivers returns the commands to spread the workers over, and may put files
	// in the folder. Beside a Factory they serve only the workers whose
	// process is to be hit.
	Drivers func(ctx context.Context, scratch string) ([]driver.Command, error)
	// Sides names the lock that each of those commands serves, if they are a Mix.
	Sides []string
}

// Layout is a lock and what its servers will be like, before any has started.
type Layout struct {
	Scenario *scenario.Scenario
	Subject  Subject
	Topology cluster.Topology
	Secrets  *secret.Set

	runtime cluster.Runtime   // nil where no server is started
	servers *scenario.Servers // nil without --connect
}

// Building is what a user is told while an image is built.
const Building = "building the image, once; this takes a minute"

// LayOut is Sketch and then ChooseRuntime.
func LayOut(ctx context.Context, s *scenario.Scenario, subjects []Subject, onBuild func(image string)) ([]Layout, error) {
	layouts, err := Sketch(s, subjects)
	if err != nil {
		return nil, err
	}
	return layouts, ChooseRuntime(ctx, layouts, onBuild)
}

// Sketch lays out each subject of a normalized scenario, but for its runtime.
func Sketch(s *scenario.Scenario, subjects []Subject) ([]Layout, error) {
	servers, _ := s.Servers() // Normalize has checked them
	secrets := s.Secrets()
	var layouts []Layout
	for _, subject := range subjects {
		l := Layout{Scenario: s, Subject: subject, Secrets: secrets, servers: servers}
		var err error
		if l.Topology, err = l.topology(); err != nil {
			return nil, fmt.Errorf("%s: %w", subject.Name, err)
		}
		if s.ServerLatency > 0 && (len(l.Topology.Members()) < 2 || l.Topology.Independent) {
			return nil, fmt.Errorf("%s: --server-latency needs servers that talk to each other, and this is %s",
				subject.Name, l.Topology.About)
		}
		layouts = append(layouts, l)
	}
	return layouts, nil
}

func (l Layout) topology() (cluster.Topology, error) {
	operator, operated := l.Subject.Service.(cluster.Operator)
	switch {
	case l.servers != nil && operated:
		topology, err := operator.Operated(l.servers.Addrs)
		topology.Access = l.access(topology)
		return topology, err
	case l.servers != nil:
		return l.usersTopology()
	case l.Subject.Service != nil:
		return l.Subject.Service.Topology(l.Scenario.Nodes)
	case l.Scenario.Latency > 0:
		return cluster.Topology{}, errors.New("--latency cannot apply: this lock lives in one process, with no link")
	default:
		return cluster.Topology{About: "in one process", Durability: "in memory"}, nil
	}
}

// usersTopology takes the user's servers to be laid out as the backend's usually are.
func (l Layout) usersTopology() (cluster.Topology, error) {
	var usual cluster.Topology
	if l.Subject.Service != nil {
		usual, _ = l.Subject.Service.Topology(0) // a service that can start none has no usual one
	}
	access := l.access(usual)
	if _, follows := l.Subject.Service.(cluster.Announcer); access.Sentinel != "" && !follows {
		return usual, errors.New("master_name is for Redis's Sentinels, and needs --backend redis-sentinel")
	}
	if access.Topology == lock.Sentinels && access.Sentinel == "" {
		return usual, errors.New("name the Sentinels' primary, as in --connect 'HOST:26379,HOST:26379?master_name=NAME'")
	}
	return cluster.Attach(nil, l.servers.Addrs, access, nil).Topology(), nil
}

// access is how clients use the user's servers, if they are laid out like that.
func (l Layout) access(like cluster.Topology) cluster.Access {
	access := l.servers.Access
	access.Topology = cmp.Or(access.Topology, like.Access.Topology)
	return access
}

// ChooseRuntime picks one for all layouts, or their figures would not compare, and
// notes it in their scenario.
func ChooseRuntime(ctx context.Context, layouts []Layout, onBuild func(image string)) error {
	started := slices.DeleteFunc(slices.Clone(layouts), func(l Layout) bool { return l.Subject.Service == nil || !l.OwnServers() })
	if len(started) == 0 {
		return nil
	}
	s := started[0].Scenario
	var lacks error
	for _, runtime := range []cluster.Runtime{local.Runtime{}, docker.Runtime{Image: s.Image, OnBuild: onBuild}} {
		_, isLocal := runtime.(local.Runtime)
		if s.Runtime != "" && s.Runtime != runtime.Name() || isLocal && s.Image != "" {
			continue
		}
		var err error
		for i := 0; i < len(started) && err == nil; i++ {
			err = runtime.Check(ctx, started[i].Subject.Service.Software())
		}
		if err == nil {
			for i := range layouts {
				layouts[i].runtime = runtime
			}
			s.Runtime = runtime.Name()
			return nil
		}
		lacks = errors.Join(lacks, err)
	}
	return lacks
}

// OwnServers says that any servers are ours to start, and open to every fault.
func (l Layout) OwnServers() bool { return l.servers == nil }

// Setting is what scripts will have to work with, as far as can be told before the
// servers have granted a lease and the drivers have shown whether signals reach them.
func (l Layout) Setting(workers int) nemesis.Setting {
	faults, _ := nemesis.Parse(l.Scenario.Nemesis) // Normalize has checked them
	kind := l.Scenario.Kind()
	return nemesis.Setting{
		Service: l.Subject.Service, Topology: l.Topology, OwnServers: l.OwnServers(), Workers: workers, Lease: l.Scenario.Lease,
		BriefHolds: faults.LeavesOutLongHolds(), Sides: len(l.Subject.Sides), ShortestLease: l.Scenario.Lease,
		Model: kind.Ability(), Permits: kind.Permits,
	}
}
