package trial

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"

	"lockbench/cluster"
	"lockbench/lock"
	"lockbench/nemesis"
)

// site is the servers of one trial, and how its clients are to use them.
type site struct {
	cluster *cluster.Cluster
	service cluster.Service
	config  lock.Config
	version string
	// linked says that each client connects through a link of its own.
	linked bool
	// borrowed says that the servers are the user's, and may have been written to.
	borrowed bool
}

// connectTimeout bounds each question to the user's own servers.
const connectTimeout = 10 * time.Second

// layOut says what the servers will be like, without starting any.
func (t trial) layOut() (cluster.Topology, error) {
	switch {
	case t.servers != nil:
		return cluster.Attach(nil, t.servers.Addrs, t.servers.Access, nil).Topology(), nil
	case t.subject.Service != nil:
		return t.subject.Service.Topology(t.Scenario.Nodes)
	case t.Scenario.Latency > 0:
		return cluster.Topology{}, errors.New("--latency cannot apply: this lock lives in one process, with no link")
	default:
		return cluster.Topology{About: "in one process", Durability: "in memory"}, nil
	}
}

// openSite returns a site to close, also with an error.
func (t trial) openSite(ctx context.Context) (*site, error) {
	topology, access := t.topology, t.topology.Access
	s := &site{
		cluster: &cluster.Cluster{},
		service: t.subject.Service,
		linked:  len(topology.Nodes) > 0 && (!t.draft.Empty() || t.Scenario.Latency > 0 || topology.Announces()),
		config: lock.Config{
			Lease: t.Scenario.Lease, Prefix: "lockbench_" + strings.ToLower(rand.Text()[:12]),
			Username: access.Username, Password: access.Password, Database: access.Database, Sentinel: access.Sentinel,
		},
	}
	switch {
	case t.servers != nil:
		if err := s.attach(ctx, t.servers.Addrs, access, t.servers.TLS); err != nil {
			return s, err
		}
	case s.service != nil:
		started, err := cluster.Start(ctx, s.service, topology, t.runtime, cluster.Options{Partitionable: t.draft.Uses(nemesis.Partition), LogDir: t.dir})
		if err != nil {
			return s, err
		}
		s.cluster = started
	}
	s.config.Endpoints = s.cluster.Endpoints()
	err := s.ask(ctx)
	s.borrowed = err == nil && t.servers != nil
	return s, err
}

func (s *site) attach(ctx context.Context, addrs []string, access cluster.Access, secure *lock.TLS) error {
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
	s.cluster, s.config.TLS = cluster.Attach(s.service, addrs, access, config), secure
	if secure != nil && s.linked {
		// The clients dial loopback, but must verify the server behind it.
		named := *secure
		named.ServerName, _, _ = net.SplitHostPort(addrs[0])
		s.config.TLS = &named
		return checkSharedName(ctx, addrs[1:], &named)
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
func (s *site) ask(ctx context.Context) (err error) {
	if s.service == nil {
		return nil
	}
	if s.version, err = s.cluster.Version(ctx); err != nil {
		return err
	}
	s.config.Lease, err = s.grantedLease(ctx)
	return err
}

func (s *site) grantedLease(ctx context.Context) (time.Duration, error) {
	adjuster, ok := s.service.(cluster.LeaseAdjuster)
	if !ok {
		return s.config.Lease, nil
	}
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	return adjuster.EffectiveLease(ctx, s.cluster.Endpoint(0), s.config.Lease)
}

// close stops our servers, or removes what the trial stored on the user's.
func (s *site) close() (err error) {
	if sweeper, ok := s.service.(cluster.Sweeper); ok && s.borrowed {
		for node, addr := range s.config.Endpoints {
			ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
			if cause := sweeper.Sweep(ctx, s.cluster.Endpoint(node), s.config.Prefix); cause != nil {
				err = errors.Join(err, fmt.Errorf("remove %s from %s: %w", s.config.Prefix, addr, cause))
			}
			cancel()
		}
	}
	return errors.Join(err, s.cluster.Close())
}
