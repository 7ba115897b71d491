package rig

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"lockbench/driver"
	"lockbench/internal/child"
	"lockbench/internal/scratch"
)

// Drivers starts and owns the processes that serve a lock. It is safe for concurrent use.
type Drivers struct {
	layout  Layout
	dir     string
	onDelay func(late time.Duration)
	broken  chan error

	prepared sync.Once
	commands []driver.Command
	scratch  string
	cleanup  *child.Cleanup
	err      error

	watching sync.WaitGroup
	mu       sync.Mutex
	running  map[*driver.Process]bool
}

// Drivers keeps their logs in dir, and calls onDelay when one has been late. The
// caller must Close it.
func (l Layout) Drivers(dir string, onDelay func(late time.Duration)) *Drivers {
	return &Drivers{layout: l, dir: dir, onDelay: onDelay, broken: make(chan error, 1), running: map[*driver.Process]bool{}}
}

// Prepare finds the commands, and builds what they need. Only the first call does anything.
func (d *Drivers) Prepare(ctx context.Context) error {
	d.prepared.Do(func() {
		if d.scratch, d.err = scratch.Dir(); d.err != nil {
			return
		}
		if d.cleanup, d.err = child.StartCleanup(scratch.Removal, d.scratch); d.err == nil {
			d.commands, d.err = d.layout.Subject.Drivers(ctx, d.scratch)
		}
	})
	return d.err
}

// Commands is how many different ones Prepare has found.
func (d *Drivers) Commands() int { return len(d.commands) }

// Start runs the command whose turn that slot is, with the slot's log.
func (d *Drivers) Start(ctx context.Context, slot int) (*driver.Process, error) {
	path := filepath.Join(d.dir, fmt.Sprintf("driver%d.log", slot+1))
	log, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return nil, err
	}
	options := driver.Options{Log: log, Password: d.layout.Topology.Access.Password, OnDelay: d.onDelay}
	process, err := driver.Start(ctx, d.commands[slot%len(d.commands)], options)
	if err != nil {
		return nil, errors.Join(err, log.Close())
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.running[process] = true
	d.watching.Go(func() {
		defer log.Close()
		if <-process.Done(); process.Err() == nil {
			d.mu.Lock()
			defer d.mu.Unlock()
			delete(d.running, process)
			return
		}
		select {
		case d.broken <- process.Err():
		default: // the first is the one to tell
		}
	})
	return process, nil
}

// Broken yields an error when a driver crashes, hangs or breaks the protocol.
func (d *Drivers) Broken() <-chan error { return d.broken }

// Close ends all processes. Its error is that of a broken one.
func (d *Drivers) Close() error {
	var closing errgroup.Group
	d.mu.Lock()
	for process := range d.running {
		closing.Go(process.Close)
	}
	d.mu.Unlock()
	err := closing.Wait()
	d.watching.Wait()
	if d.scratch != "" {
		_ = os.RemoveAll(d.scratch) // or else the next run removes it
	}
	d.cleanup.Cancel()
	return err
}
