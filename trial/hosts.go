package trial

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"lockbench/driver"
	"lockbench/lock"
	"lockbench/nemesis"
	"lockbench/rig"
	"lockbench/workload"
)

// hosts gives a process of its own to each client whose process may be hit. The
// rest run in this one or, if the lock has only drivers, share those.
type hosts struct {
	*rig.Drivers
	factory  lock.Factory
	detached int
	starting errgroup.Group
	stalls   atomic.Pointer[rig.Journal]
	delays   atomic.Int64 // how often a driver has been late

	mu        sync.Mutex
	processes []*driver.Process // the detached clients', then the shared ones
}

// newHosts starts the drivers in the background, so that they get ready while the
// servers do. The caller waits for starting, and then calls close.
func (t trial) newHosts(ctx context.Context) *hosts {
	h := &hosts{factory: t.layout.Subject.Factory}
	h.Drivers = t.layout.Drivers(t.dir, func(late time.Duration) {
		h.delays.Add(1)
		if journal := h.stalls.Load(); journal != nil {
			workload.RecordStall(journal, late)
		}
	})
	if t.draft.Needs().Processes {
		h.detached = t.layout.Setting(t.workers).Detached()
	}
	if h.detached > 0 || h.factory == nil {
		h.starting.Go(func() error { return h.startAll(ctx) })
	}
	return h
}

func (h *hosts) startAll(ctx context.Context) error {
	if err := h.Prepare(ctx); err != nil {
		return err
	}
	slots := h.detached
	if h.factory == nil {
		slots += h.Commands()
	}
	h.processes = make([]*driver.Process, slots)
	for slot := range slots {
		h.starting.Go(func() error { return h.start(ctx, slot) })
	}
	return nil
}

func (h *hosts) start(ctx context.Context, slot int) error {
	process, err := h.Start(ctx, slot)
	if err == nil {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.processes[slot] = process
	}
	return err
}

func (h *hosts) Open(ctx context.Context, client int, config lock.Config) (lock.Locker, error) {
	if client >= h.detached && h.factory != nil {
		return h.factory(ctx, config)
	}
	if client < h.detached && h.process(client).Stopped() {
		if err := h.start(ctx, client); err != nil {
			return nil, err
		}
	}
	return h.process(client).Open(ctx, config)
}

func (h *hosts) Process(client int) nemesis.Process { return h.process(client) }

func (h *hosts) process(client int) *driver.Process {
	h.mu.Lock()
	defer h.mu.Unlock()
	if client < h.detached {
		return h.processes[client]
	}
	// Detached or not, clients are dealt out to the commands in turn, as the slots are.
	return h.processes[h.detached+(client-h.detached)%h.Commands()]
}

func (h *hosts) close() error {
	h.stalls.Store(nil)
	return h.Close()
}
