package rig

import (
	"cmp"
	"context"
	"sync"
	"time"

	"lockbench/checker"
	"lockbench/cluster"
	"lockbench/history"
	"lockbench/link"
	"lockbench/lock"
	"lockbench/nemesis"
	"lockbench/workload"
)

// Hosts says where clients live.
type Hosts interface {
	// Open opens a client, also after its process was killed.
	Open(ctx context.Context, client int, config lock.Config) (lock.Locker, error)
	// Process is that of a client which lives apart from the rest.
	Process(client int) nemesis.Process
}

// Clients are workers whose clients have a link and a host each, as the nemesis steers them.
type Clients struct {
	*workload.Pool
	Journal Journal
	Traffic *Traffic
	// Patience outlasts the progress bound, which an election may restart once.
	Patience time.Duration
	// OnLink, if set before Start, sees each link, with its first worker, before it carries anything.
	OnLink func(worker int, l *link.Link)

	site    *Site
	prefix  string
	hosts   Hosts
	sharing history.Sharing

	mu    sync.Mutex
	links map[int]*cluster.Client // by first worker
}

// NewClients makes workers that keep their data under the prefix. The caller must
// Dismiss them, or Close and then Unlink them.
func (s *Site) NewClients(prefix string, load workload.Load, hosts Hosts, recorder workload.Recorder) *Clients {
	c := &Clients{
		Journal: Journal{recorder, s.Secrets}, Patience: 2 * checker.ProgressBound(s.Config.Lease),
		site: s, prefix: prefix, hosts: hosts, sharing: load.Sharing, links: map[int]*cluster.Client{},
	}
	kind := s.Scenario.Kind()
	load.Model, load.Permits = lock.Ability(kind.Ability()), kind.Permits
	c.Pool, c.Traffic = workload.NewPool(load, c.open, c.Journal), &Traffic{clients: c, every: s.TrafficEvery()}
	return c
}

// Stage has what the clients and their servers bring to a script.
func (c *Clients) Stage() nemesis.Stage {
	return nemesis.Stage{Servers: c.site.Cluster, Prefix: c.prefix, Clients: c, Recorder: c.Journal}
}

func (c *Clients) open(ctx context.Context, worker int) (lock.Locker, error) {
	config, number := c.site.Config, c.sharing.Client(worker)
	config.Prefix, config.Lease = c.prefix, cmp.Or(time.Duration(c.site.sides.Of(number).LeaseNS), config.Lease)
	if c.site.Linked {
		client, err := c.connect(worker)
		if err != nil {
			return nil, err
		}
		config.Endpoints = client.Endpoints
	}
	return c.hosts.Open(ctx, number, config)
}

func (c *Clients) connect(worker int) (*cluster.Client, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.links[worker] == nil {
		client, err := c.site.Cluster.Connect()
		if err != nil {
			return nil, err
		}
		client.AddDelay(c.site.Scenario.Latency)
		if c.OnLink != nil {
			c.OnLink(worker, client.Link)
		}
		c.links[worker] = client
	}
	return c.links[worker], nil
}

// Link is a worker's path to the servers, or nil if it has none.
func (c *Clients) Link(worker int) *link.Link {
	c.mu.Lock()
	defer c.mu.Unlock()
	if client := c.links[c.Threads(worker)[0]]; client != nil {
		return client.Link
	}
	return nil
}

// Process is that of a worker which lives apart from the rest.
func (c *Clients) Process(worker int) nemesis.Process {
	return c.hosts.Process(c.sharing.Client(worker))
}

// Drain parks all workers, and waits with Patience until they have been served.
func (c *Clients) Drain(ctx context.Context) error { return c.Pool.Drain(ctx, c.Patience) }

// Close cancels every call and closes every client.
func (c *Clients) Close() error {
	c.retire()
	return c.Pool.Close()
}

func (c *Clients) retire() {
	for _, l := range c.allLinks() {
		if l != nil {
			l.Retire()
		}
	}
}

// Unlink closes the links.
func (c *Clients) Unlink() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, client := range c.links {
		client.Close()
	}
}
