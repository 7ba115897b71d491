// Package local runs nodes as child processes on loopback. It needs no root.
package local

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"

	"lockbench/cluster"
	"lockbench/internal/freeport"
	"lockbench/internal/parallel"
	"lockbench/internal/scratch"
)

// Runtime is the local runtime.
type Runtime struct{}

// Name is "local".
func (Runtime) Name() string { return "local" }

// nodes is one running cluster.
type nodes struct {
	topology  cluster.Topology
	programs  cluster.Programs
	dir       string
	cleanup   *cleanup
	ports     freeport.Set
	listen    []map[string]cluster.Addr
	peers     []map[string]cluster.Addr
	processes []*process
	mesh      *mesh // nil unless the options are Linked
	died      chan error
}

// Start launches every node in a folder of its own.
func (Runtime) Start(ctx context.Context, service cluster.Service, topology cluster.Topology, options cluster.Options) (_ cluster.Nodes, err error) {
	programs, err := locate(service.Software())
	if err != nil {
		return nil, err
	}
	n := &nodes{topology: topology, programs: programs, died: make(chan error, len(topology.Nodes))}
	defer func() {
		if err != nil {
			err = errors.Join(err, n.Close())
		}
	}()
	if n.dir, err = scratch.Dir(); err != nil {
		return nil, err
	}
	if n.cleanup, err = startCleanup(n.dir); err != nil {
		return nil, err
	}
	// The nodes may run as another user, who has to pass through.
	if err := os.Chmod(n.dir, 0o711); err != nil {
		return nil, err
	}
	for _, node := range topology.Nodes {
		n.processes = append(n.processes, &process{
			node: node, dir: filepath.Join(n.dir, node.Name), log: options.LogFile(node), died: n.died, cleanup: n.cleanup,
		})
	}
	if options.Linked() {
		n.mesh = newMesh(service, n.processes, options.Latency)
	}
	if err := n.assignAddresses(); err != nil {
		return nil, err
	}
	var starting errgroup.Group
	for i, p := range n.processes {
		starting.Go(func() (err error) {
			p.launch, err = service.Launch(n.Placement(i))
			if err != nil {
				return err
			}
			if err := p.prepare(ctx); err != nil {
				return err
			}
			return p.start()
		})
	}
	return n, starting.Wait()
}

func (n *nodes) assignAddresses() (err error) {
	for i, node := range n.topology.Nodes {
		listen, peers := map[string]cluster.Addr{}, map[string]cluster.Addr{}
		for _, port := range node.Ports {
			if listen[port], err = n.ports.Reserve(); err != nil {
				return err
			}
			peers[port] = listen[port]
			if n.mesh != nil {
				if peers[port], err = n.mesh.front(i, port, listen[port]); err != nil {
					return err
				}
			}
		}
		n.listen, n.peers = append(n.listen, listen), append(n.peers, peers)
	}
	return nil
}

func (n *nodes) Addr(node int) cluster.Addr { return n.listen[node][n.topology.Nodes[node].Ports[0]] }

func (n *nodes) Announced(node int) cluster.Addr {
	return n.peers[node][n.topology.Nodes[node].Ports[0]]
}

func (n *nodes) Placement(node int) cluster.Placement {
	return cluster.Placement{
		Topology: n.topology, Index: node, Programs: n.programs,
		Dir: n.processes[node].dir, Listen: n.listen[node], Peers: n.peers,
	}
}

func (n *nodes) Pause(ctx context.Context, node int) error {
	_, err := n.processes[node].pause(ctx)
	return err
}

func (n *nodes) Resume(_ context.Context, node int) error { return n.processes[node].resume() }

func (n *nodes) Kill(ctx context.Context, node int) error { return n.processes[node].kill(ctx) }

func (n *nodes) Restart(_ context.Context, node int) error { return n.processes[node].start() }

func (n *nodes) Partition(_ context.Context, edges []cluster.Edge) error {
	if n.mesh == nil {
		return cluster.ErrNotPartitionable
	}
	return n.mesh.partition(edges)
}

func (n *nodes) Heal(context.Context) (bool, error) { return n.mesh != nil && n.mesh.heal(), nil }

func (n *nodes) Slow(_ context.Context, delay time.Duration) (bool, error) {
	if n.mesh == nil {
		return false, cluster.ErrNotPartitionable
	}
	return n.mesh.slow(delay), nil
}

func (n *nodes) Died() <-chan error { return n.died }

func (n *nodes) Close() error {
	defer n.cleanup.cancel()
	err := parallel.Each(n.processes, func(i int) error { return n.processes[i].stop() })
	if n.mesh != nil {
		n.mesh.link.Close()
	}
	n.ports.Close()
	return errors.Join(err, os.RemoveAll(n.dir))
}
