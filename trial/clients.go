package trial

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"lockbench/checker"
	"lockbench/cluster"
	"lockbench/driver"
	"lockbench/internal/scratch"
	"lockbench/link"
	"lockbench/lock"
	"lockbench/nemesis"
	"lockbench/workload"
)

// clients gives each worker its link and its process, and is what the nemesis
// steers. Workers that may be frozen or killed have a process each. The rest
// run in this one or, if the lock has only drivers, share those.
type clients struct {
	*workload.Pool
	journal journal
	// patience outlasts the progress bound, which an election may restart once.
	patience time.Duration
	broken   chan error

	trial    trial
	site     *site
	scratch  string
	commands []driver.Command
	detached int
	stalls   atomic.Pointer[journal]
	delays   atomic.Int64 // how often a driver has been late
	starting errgroup.Group
	watching sync.WaitGroup

	mu        sync.Mutex
	links     map[int]*cluster.Client
	processes []*driver.Process // the detached workers', then the shared ones
}

// newClients starts the drivers in the background, so that they get ready while
// the servers do. The caller waits for starting, and then calls dismantle.
func (t trial) newClients(ctx context.Context) *clients {
	c := &clients{trial: t, broken: make(chan error, 1), links: map[int]*cluster.Client{}}
	if t.draft.Uses(nemesis.PauseClient) || t.draft.Uses(nemesis.KillClient) {
		c.detached = nemesis.Detached
	}
	if c.detached > 0 || t.subject.Factory == nil {
		c.starting.Go(func() error { return c.startDrivers(ctx) })
	}
	return c
}

func (c *clients) startDrivers(ctx context.Context) (err error) {
	if c.scratch, err = scratch.Dir(); err != nil {
		return err
	}
	if c.commands, err = c.trial.subject.Drivers(ctx, c.scratch); err != nil {
		return err
	}
	slots := c.detached
	if c.trial.subject.Factory == nil {
		slots += len(c.commands)
	}
	c.processes = make([]*driver.Process, slots)
	for slot := range slots {
		c.starting.Go(func() error { return c.startDriver(ctx, slot) })
	}
	return nil
}

func (c *clients) startDriver(ctx context.Context, slot int) error {
	log, err := os.OpenFile(filepath.Join(c.trial.dir, fmt.Sprintf("driver%d.log", slot+1)), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	process, err := driver.Start(ctx, c.commands[slot%len(c.commands)], driver.Options{Log: log, Password: c.trial.topology.Access.Password, OnDelay: func(late time.Duration) {
		c.delays.Add(1)
		if journal := c.stalls.Load(); journal != nil {
			workload.RecordStall(journal, late)
		}
	}})
	if err != nil {
		return errors.Join(err, log.Close())
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.processes[slot] = process
	c.watching.Go(func() {
		defer log.Close()
		if <-process.Done(); process.Err() != nil {
			select {
			case c.broken <- process.Err():
			default: // the first is the one to tell
			}
		}
	})
	return nil
}

// signalsReach says whether the detached workers can really be frozen and killed.
func (c *clients) signalsReach() bool {
	for _, process := range c.processes[:c.detached] {
		if !process.Local() {
			return false
		}
	}
	return c.detached > 0
}

// attach makes the workers, once there are servers, and a history for them to record in.
func (c *clients) attach(site *site, load workload.Load, j journal) {
	c.site, c.patience = site, 2*checker.ProgressBound(site.config.Lease)
	c.journal, c.Pool = j, workload.NewPool(load, c.open, j)
	c.stalls.Store(&j)
}

func (c *clients) open(ctx context.Context, worker int) (lock.Locker, error) {
	config := c.site.config
	if c.site.linked {
		client, err := c.connect(worker)
		if err != nil {
			return nil, err
		}
		config.Endpoints = client.Endpoints
	}
	if worker >= c.detached && c.trial.subject.Factory != nil {
		return c.trial.subject.Factory(ctx, config)
	}
	return c.process(worker).Open(ctx, config)
}

func (c *clients) connect(worker int) (*cluster.Client, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.links[worker] == nil {
		client, err := c.site.cluster.Connect()
		if err != nil {
			return nil, err
		}
		client.AddDelay(c.trial.Scenario.Latency)
		c.links[worker] = client
	}
	return c.links[worker], nil
}

func (c *clients) process(worker int) *driver.Process {
	c.mu.Lock()
	defer c.mu.Unlock()
	if worker < c.detached {
		return c.processes[worker]
	}
	return c.processes[c.detached+worker%len(c.commands)]
}

func (c *clients) Link(worker int) *link.Link {
	c.mu.Lock()
	defer c.mu.Unlock()
	if client := c.links[worker]; client != nil {
		return client.Link
	}
	return nil
}

func (c *clients) Drain(ctx context.Context) error { return c.Pool.Drain(ctx, c.patience) }

func (c *clients) Freeze(ctx context.Context, worker int) error {
	c.MarkFrozen(worker, true)
	return c.process(worker).Freeze(ctx)
}

func (c *clients) Thaw(worker int) error {
	c.MarkFrozen(worker, false)
	return c.process(worker).Thaw()
}

func (c *clients) Kill(worker int) error { return c.Crash(worker, c.process(worker).Kill) }

func (c *clients) Revive(ctx context.Context, worker int) error {
	if err := c.startDriver(ctx, worker); err != nil {
		return err
	}
	return c.Pool.Revive(ctx, worker)
}

// dismantle ends the drivers and the links. Its error is that of a broken driver.
func (c *clients) dismantle() error {
	c.stalls.Store(nil)
	var closing errgroup.Group
	for _, process := range c.processes {
		if process != nil {
			closing.Go(process.Close)
		}
	}
	err := closing.Wait()
	c.watching.Wait()
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, client := range c.links {
		client.Close()
	}
	if c.scratch != "" {
		_ = os.RemoveAll(c.scratch) // or else the next run removes it
	}
	return err
}
