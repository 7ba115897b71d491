package lanes

import (
	"context"
	"sync"
	"time"

	"lockbench/driver"
	"lockbench/lock"
	"lockbench/nemesis"
	"lockbench/rig"
)

const (
	// clientsPerProcess keeps a driver within the usual 1,024 descriptors, and an
	// interpreter's threads from queueing for its lock.
	clientsPerProcess = 128
	// mostApart bounds the processes that waves use at once, and so their memory.
	mostApart = 20
)

// hosts has the processes that lanes share, and spare ones for waves to hit.
type hosts struct {
	*rig.Drivers
	factory lock.Factory

	mu     sync.Mutex
	shared map[int][]*host // by command
	// A crew goes by its first process.
	crews map[*driver.Process]crew
	spare []*driver.Process
	slots int
}

type host struct {
	*driver.Process
	clients int
}

func newHosts(layout rig.Layout, dir string, onDelay func(time.Duration)) *hosts {
	return &hosts{
		Drivers: layout.Drivers(dir, onDelay), factory: layout.Subject.Factory,
		shared: map[int][]*host{}, crews: map[*driver.Process]crew{},
	}
}

// warm starts the first processes, which shows whether they work.
func (h *hosts) warm(ctx context.Context, spare bool) error {
	if h.factory != nil && !spare {
		return nil
	}
	if err := h.Prepare(ctx); err != nil {
		return err
	}
	for command := 0; h.factory == nil && command < h.Commands(); command++ {
		host, err := h.lodge(ctx, command)
		if err != nil {
			return err
		}
		h.vacate(host)
	}
	if !spare {
		return nil
	}
	process, err := h.start(ctx)
	if err == nil {
		h.giveBack(process)
	}
	return err
}

// lodge makes room for a client of one command.
func (h *hosts) lodge(ctx context.Context, command int) (*host, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, host := range h.shared[command] {
		if host.clients < clientsPerProcess {
			host.clients++
			return host, nil
		}
	}
	process, err := h.Start(ctx, command+h.Commands()*(mostApart+len(h.shared[command])))
	if err != nil {
		return nil, err
	}
	host := &host{Process: process, clients: 1}
	h.shared[command] = append(h.shared[command], host)
	return host, nil
}

func (h *hosts) vacate(host *host) {
	h.mu.Lock()
	defer h.mu.Unlock()
	host.clients--
}

// borrow returns the first process of a crew that only the caller uses.
func (h *hosts) borrow(ctx context.Context) (*driver.Process, error) {
	h.mu.Lock()
	if len(h.spare) > 0 {
		process := h.spare[0]
		h.spare = h.spare[1:]
		h.mu.Unlock()
		return process, nil
	}
	h.mu.Unlock()
	return h.start(ctx)
}

func (h *hosts) start(ctx context.Context) (*driver.Process, error) {
	h.mu.Lock()
	slot := h.slots % mostApart * h.Commands() // the logs of killed ones are used again
	h.slots++
	h.mu.Unlock()
	started := make(crew, h.Commands())
	for command := range started {
		var err error
		if started[command], err = h.Start(ctx, slot+command); err != nil {
			return nil, err
		}
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.crews[started[0]] = started
	return started[0], nil
}

func (h *hosts) crewOf(first *driver.Process) crew {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.crews[first]
}

// anyCrew is like all that waves will hit, or nil if there is to be none.
func (h *hosts) anyCrew() crew {
	if len(h.spare) == 0 {
		return nil
	}
	return h.crewOf(h.spare[0])
}

func (h *hosts) giveBack(first *driver.Process) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if first.Stopped() {
		delete(h.crews, first)
	} else {
		h.spare = append(h.spare, first)
	}
}

// homes says where one lane's clients live.
type homes struct {
	*hosts
	apart map[int]crew
	// lodgings need hosts.mu.
	lodgings []*host
}

func (h *homes) Process(client int) nemesis.Process { return h.apart[client] }

func (h *homes) Open(ctx context.Context, client int, config lock.Config) (lock.Locker, error) {
	if crew := h.apart[client]; crew != nil && !crew[0].Stopped() {
		return crew[client%len(crew)].Open(ctx, config)
	}
	if h.factory != nil {
		return h.factory(ctx, config)
	}
	host, err := h.lodge(ctx, client%h.Commands())
	if err != nil {
		return nil, err
	}
	h.mu.Lock()
	h.lodgings = append(h.lodgings, host)
	h.mu.Unlock()
	return host.Open(ctx, config)
}

func (h *homes) vacateAll() {
	h.mu.Lock()
	lodgings := h.lodgings
	h.mu.Unlock()
	for _, host := range lodgings {
		h.vacate(host)
	}
}
