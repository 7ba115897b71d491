// Package docker runs nodes as containers. The host reaches them only through
// ports published on loopback.
package docker

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"sync"
	"time"

	"github.com/moby/moby/client"

	"lockbench/cluster"
	"lockbench/internal/child"
	"lockbench/internal/freeport"
	"lockbench/internal/parallel"
)

// Runtime is the docker runtime.
type Runtime struct {
	// Image replaces the one built from Debian's packages. It must keep the
	// programs where Debian does, and have nft for partitions, and perl too for delays.
	Image string
	// OnBuild, if set, is told before an image is built, which takes a while.
	OnBuild func(image string)
}

// Name is "docker".
func (Runtime) Name() string { return "docker" }

// Check says whether an engine answers, and whether the server in the user's
// Image is new enough.
func (r Runtime) Check(ctx context.Context, software cluster.Software) error {
	engine, err := connect(ctx)
	if err != nil {
		return err
	}
	defer engine.Close()
	if r.Image == "" {
		return nil
	}
	if err := pull(ctx, engine, r.Image); err != nil {
		return err
	}
	_, err = software.CheckVersion(software.InImage, func(command []string) ([]byte, error) {
		return runOnce(ctx, engine, r.Image, command)
	})
	if err != nil {
		return fmt.Errorf("image %s: %w", r.Image, err)
	}
	return nil
}

// nodes is one running cluster.
type nodes struct {
	engine *client.Client
	// owner is the label of this cluster alone; it begins with scratch.Owner.
	owner      string
	options    cluster.Options
	cleanup    *child.Cleanup
	network    string
	ports      freeport.Set
	containers []*node
	filtered   []*node       // those with a packet filter in force
	slow       time.Duration // what Slow has set
	died       chan error

	watchCtx  context.Context
	stopWatch context.CancelFunc
	watching  sync.WaitGroup
}

// firstPort is where the numbering of a node's ports starts.
const firstPort = 7001

// Start launches a container for every node, on a network of their own.
func (r Runtime) Start(ctx context.Context, service cluster.Service, topology cluster.Topology, options cluster.Options) (_ cluster.Nodes, err error) {
	software := service.Software()
	engine, err := connect(ctx)
	if err != nil {
		return nil, err
	}
	image, err := r.ensureImage(ctx, engine, software)
	if err != nil {
		return nil, errors.Join(err, engine.Close())
	}
	sweepAbandoned(ctx, engine)
	n := &nodes{engine: engine, owner: newOwner(), options: options, died: make(chan error, len(topology.Nodes))}
	n.watchCtx, n.stopWatch = context.WithCancel(context.Background())
	defer func() {
		if err != nil {
			err = errors.Join(err, n.Close())
		}
	}()
	if n.cleanup, err = startCleanup(engine, n.owner); err != nil {
		return nil, err
	}
	starting, cancel := uninterrupted(ctx)
	defer cancel()

	ip, err := n.createNetwork(starting)
	if err != nil {
		return nil, err
	}
	peers := make([]map[string]cluster.Addr, len(topology.Nodes))
	for i, spec := range topology.Nodes {
		ip = ip.Next()
		peers[i] = map[string]cluster.Addr{}
		for p, port := range spec.Ports {
			peers[i][port] = netip.AddrPortFrom(ip, uint16(firstPort+p))
		}
		published, err := n.ports.Reserve()
		if err != nil {
			return nil, err
		}
		n.containers = append(n.containers, &node{spec: spec, inside: peers[i][spec.Ports[0]], published: published, log: options.LogFile(spec)})
	}
	if options.Linked() {
		if err := n.link(starting, image); err != nil {
			return nil, err
		}
	}
	return n, parallel.Each(n.containers, func(i int) error {
		n.containers[i].placement = cluster.Placement{
			Topology: topology, Index: i, Programs: software.InImage, Dir: nodeDir, Listen: peers[i], Peers: peers,
		}
		launch, err := service.Launch(n.Placement(i))
		if err != nil {
			return err
		}
		return n.create(starting, n.containers[i], image, launch)
	})
}

// link prepares the nodes' networks, so that Options.Latency holds from their first packet.
func (n *nodes) link(ctx context.Context, image string) error {
	err := parallel.Each(n.containers, func(i int) error { return n.holdNetwork(ctx, n.containers[i], image) })
	if err == nil {
		_, err = n.Slow(ctx, 0)
	}
	return err
}

// uninterrupted is for creating things. The engine goes on with a request that
// was given up, and would create a container behind the sweep.
func uninterrupted(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), 5*time.Minute)
}

func (n *nodes) Addr(node int) cluster.Addr      { return n.containers[node].published }
func (n *nodes) Announced(node int) cluster.Addr { return n.containers[node].inside }

func (n *nodes) Placement(node int) cluster.Placement { return n.containers[node].placement }

// Pause is confirmed by the engine, which answers once the kernel shows the container frozen.
func (n *nodes) Pause(ctx context.Context, node int) error {
	_, err := n.engine.ContainerPause(ctx, n.containers[node].id, client.ContainerPauseOptions{})
	return err
}

func (n *nodes) Resume(ctx context.Context, node int) error {
	_, err := n.engine.ContainerUnpause(ctx, n.containers[node].id, client.ContainerUnpauseOptions{})
	return err
}

// Kill waits for the container's first process, which the kernel lets end only after all others.
func (n *nodes) Kill(ctx context.Context, node int) error {
	c := n.containers[node]
	select {
	case <-c.ended:
		return nil
	default:
	}
	c.doomed.Store(true)
	if _, err := n.engine.ContainerKill(ctx, c.id, client.ContainerKillOptions{Signal: "KILL"}); err != nil {
		return err
	}
	select {
	case <-c.ended:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (n *nodes) Restart(ctx context.Context, node int) error {
	c := n.containers[node]
	if _, err := n.engine.ContainerStart(ctx, c.id, client.ContainerStartOptions{}); err != nil {
		return err
	}
	n.watch(c)
	return nil
}

func (n *nodes) Died() <-chan error { return n.died }

func (n *nodes) Close() error {
	n.stopWatch()
	n.watching.Wait()
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	defer cancel()
	defer n.ports.Close()
	defer n.cleanup.Cancel()
	return errors.Join(
		parallel.Each(n.containers, func(i int) error { return n.saveLog(ctx, n.containers[i]) }),
		sweep(ctx, n.engine, func(owner string) bool { return owner == n.owner }),
		n.engine.Close(),
	)
}
