package rig

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"strings"
	"sync"
	"time"

	"lockbench/cluster"
	"lockbench/driver"
	"lockbench/history"
	"lockbench/lock"
	"lockbench/nemesis"
)

// Site is the running servers of a layout, and how clients are to use them.
type Site struct {
	Layout
	Cluster *cluster.Cluster
	// Config has the lease that the servers really grant.
	Config lock.Config
	// Linked says that each client connects through a link of its own.
	Linked bool

	version  string
	sides    history.Sides
	unclosed unclosed
	// borrowed has the prefixes that may have been written to on the user's servers.
	borrowed []string
	mu       sync.Mutex
}

// connectTimeout bounds each question to the user's own servers.
const connectTimeout = 10 * time.Second

// Open starts the servers, with their logs in dir, or attaches to the user's. It
// returns a site to close, also with an error.
func (l Layout) Open(ctx context.Context, dir string, needs nemesis.Needs) (*Site, error) {
	topology, access := l.Topology, l.Topology.Access
	s := &Site{
		Layout:  l,
		Cluster: &cluster.Cluster{},
		Linked:  len(topology.Nodes) > 0 && (needs.Links || l.Scenario.Latency > 0 || topology.Announces()),
		Config: lock.Config{
			Lease:    l.Scenario.Lease,
			Username: access.Username, Password: access.Password, Database: access.Database, Sentinel: access.Sentinel,
			Topology: access.Topology,
		},
	}
	switch {
	case l.servers != nil:
		if err := s.attach(ctx, l.servers.Addrs, access, l.servers.TLS); err != nil {
			return s, err
		}
		if operator, ok := s.Subject.Service.(cluster.Operator); ok {
			if err := s.Cluster.Operate(ctx, operator, topology, cluster.Options{LogDir: dir}); err != nil {
				return s, fmt.Errorf("--connect: %w", err)
			}
		}
	case s.Subject.Service != nil:
		options := cluster.Options{Partitionable: needs.Mesh, Latency: l.Scenario.ServerLatency, LogDir: dir}
		started, err := cluster.Start(ctx, s.Subject.Service, topology, l.runtime, options)
		if err != nil {
			return s, err
		}
		s.Cluster = started
	}
	s.Config.Endpoints = s.Cluster.Endpoints()
	if err := s.ask(ctx); err != nil {
		return s, err
	}
	return s, s.askSides(ctx)
}

// Setting is what scripts have to work with, given processes like those that they
// would hit.
func (s *Site) Setting(workers int, processes ...*driver.Process) nemesis.Setting {
	setting := s.Layout.Setting(workers)
	setting.Lease, setting.ShortestLease = s.Config.Lease, s.ShortestLease()
	for _, process := range processes {
		if !process.Local() {
			setting.NoSignals = errors.New("the driver runs behind another program, such as ssh or docker exec, " +
				"where signals do not reach it")
		}
		setting.NoClocks = cmp.Or(setting.NoClocks, process.ClockError())
	}
	return setting
}

// NewPrefix returns one that nothing has used.
func (s *Site) NewPrefix() string {
	prefix := "lockbench_" + strings.ToLower(rand.Text()[:12])
	if !s.OwnServers() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.borrowed = append(s.borrowed, prefix)
	}
	return prefix
}

func (s *Site) attach(ctx context.Context, addrs []string, access cluster.Access, secure *lock.TLS) error {
	config, err := secure.Load()
	if err != nil {
		return err
	}
	for _, addr := range addrs {
		conn, err := (&net.Dialer{Timeout: connectTimeout}).DialContext(ctx, "tcp", addr)
		if err != nil {
			return fmt.Errorf("--connect: %w; check the address, and that the server is running", err)
		}
		_ = conn.Close()
	}
	s.Cluster, s.Config.TLS = cluster.Attach(s.Subject.Service, addrs, access, config), secure
	if err := s.discover(ctx); err != nil {
		return fmt.Errorf("--connect: %w", err)
	}
	if secure != nil && s.Linked {
		// The clients dial loopback, but must verify the server behind it.
		named := *secure
		named.ServerName, _, _ = net.SplitHostPort(addrs[0])
		s.Config.TLS = &named
		return checkSharedName(ctx, addrs[1:], &named)
	}
	return nil
}

// discover learns where else the user's servers send clients. A link must lead there
// too, or its faults would miss.
func (s *Site) discover(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	if err := s.Cluster.Discover(ctx); err != nil || !s.Cluster.Topology().Announces() {
		return err
	}
	s.Topology.Nodes = s.Cluster.Topology().Nodes
	if s.Linked && s.Config.TLS != nil {
		return errors.New("these servers tell clients other addresses, which no link can follow within TLS; " +
			"faults, scripts and --latency need a port without it")
	}
	return nil
}

// checkSharedName refuses servers that the clients would turn away, as those
// verify one name for all. The lock would be blamed for their absence.
func checkSharedName(ctx context.Context, addrs []string, secure *lock.TLS) error {
	config, err := secure.Load()
	if err != nil {
		return err
	}
	dialer := tls.Dialer{NetDialer: &net.Dialer{Timeout: connectTimeout}, Config: config}
	for _, addr := range addrs {
		// Other errors prove nothing: not every protocol begins with the handshake.
		if conn, err := dialer.DialContext(ctx, "tcp", addr); err == nil {
			_ = conn.Close()
		} else if errors.As(err, new(x509.HostnameError)) {
			return fmt.Errorf("server %s: under faults or added latency, "+
				"each certificate must also be valid for the first address: %w", addr, err)
		}
	}
	return nil
}

// ask learns the servers' version, which must not be too old, and the lease that
// they really grant.
func (s *Site) ask(ctx context.Context) (err error) {
	if s.Subject.Service == nil {
		return nil
	}
	if s.version, err = s.Cluster.Version(ctx); err != nil {
		return err
	}
	s.Config.Lease, err = s.GrantedLease(ctx)
	return err
}

// GrantedLease asks the servers, whose error may say why they admit no client.
func (s *Site) GrantedLease(ctx context.Context) (time.Duration, error) {
	return s.grantedFor(ctx, s.Config.Lease)
}

func (s *Site) grantedFor(ctx context.Context, lease time.Duration) (time.Duration, error) {
	adjuster, ok := s.Subject.Service.(cluster.LeaseAdjuster)
	if !ok {
		return lease, nil
	}
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	return adjuster.EffectiveLease(ctx, s.Cluster.Endpoint(0), lease)
}

// Close stops our servers, or removes what was stored on the user's.
func (s *Site) Close() (err error) {
	if sweeper, ok := s.Subject.Service.(cluster.Sweeper); ok {
		for node := range s.Config.Endpoints {
			err = errors.Join(err, s.sweep(sweeper, s.Cluster.Endpoint(node)))
		}
	}
	return errors.Join(err, s.Cluster.Close())
}

func (s *Site) sweep(sweeper cluster.Sweeper, at cluster.Endpoint) error {
	for i, prefix := range s.borrowed {
		ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
		err := sweeper.Sweep(ctx, at, prefix)
		if cancel(); err != nil {
			return fmt.Errorf("remove %s from %s: %w", strings.Join(s.borrowed[i:], ", "), at.Addr, err)
		}
	}
	return nil
}
