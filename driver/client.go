package driver

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"lockbench/lock"
)

var errClosed = errors.New("the client is closed")

// Open is a lock.Factory whose clients live in the driver.
func (p *Process) Open(ctx context.Context, config lock.Config) (lock.Locker, error) {
	p.stderr.secrets.Add(config.Password)
	c := p.newClient()
	answer, err := c.exchange(ctx, request{Op: opOpen, Config: toWire(config)})
	if err != nil {
		_, _ = c.send(request{Op: opClose}, nil) // nobody else can have closed it
		return nil, err
	}
	c.abilities = slices.Concat(p.abilities, answer.Abilities)
	return c, nil
}

func (p *Process) newClient() *client {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.clients++
	c := &client{process: p, id: p.clients}
	c.open, c.markClosed = context.WithCancel(context.Background())
	return c
}

// client is the harness's end of one Locker in a driver.
type client struct {
	process    *Process
	id         uint64
	abilities  []lock.Ability
	open       context.Context
	markClosed context.CancelFunc
	// sending keeps every request ahead of the close. One that followed it would
	// name a client that the driver no longer knows.
	sending sync.Mutex
	threads []*client
}

// send queues a request, unless the client has been closed.
func (c *client) send(r request, h *hold) (call, error) {
	c.sending.Lock()
	defer c.sending.Unlock()
	if c.open.Err() != nil {
		return call{}, errClosed
	}
	if r.Op == opClose {
		c.markClosed()
		for _, thread := range c.threads {
			_, _ = thread.send(r, nil) // the client's own answer stands for theirs
		}
	}
	r.Client = c.id
	return c.process.send(r, h), nil
}

func (c *client) Acquire(ctx context.Context, key string) (lock.Hold, error) {
	return c.ask(ctx, request{Op: opAcquire, Key: &key})
}

// ask passes a cancellation on and still waits for the outcome, which may
// be a grant: only the lock knows what became of the attempt. Closing the
// client or the process ends that wait.
func (c *client) ask(ctx context.Context, r request) (lock.Hold, error) {
	h := &hold{client: c, lost: make(chan struct{})}
	acquire, err := c.send(r, h)
	if err != nil {
		return nil, err
	}
	answer, err := c.await(ctx, acquire)
	if err != nil && ctx.Err() != nil {
		answer, err = c.await(context.WithoutCancel(ctx), acquire)
	}
	if err == nil {
		err = c.outcome(ctx, answer)
	}
	if err == nil {
		h.token, err = answer.token()
	}
	if err != nil {
		h.forget()
		return nil, err
	}
	return h, nil
}

// mostUnclosed bounds the threads and descriptors that a stuck lock can pile up in a driver.
const mostUnclosed = 2000

// Close gives up after a while on a driver that is frozen or a lock that is stuck.
func (c *client) Close() error {
	p := c.process
	closing, err := c.send(request{Op: opClose}, nil)
	if errors.Is(err, errClosed) {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), p.limits.exit)
	defer cancel()
	answer, err := p.await(ctx, closing)
	if errors.Is(err, ErrStopped) {
		return nil
	}
	if err != nil {
		if p.unanswered(opClose) > mostUnclosed {
			p.fail(fmt.Sprintf("it has left the close of over %d clients unanswered", mostUnclosed))
		}
		return fmt.Errorf("close the client: %w", err)
	}
	return c.outcome(ctx, answer)
}

func (c *client) exchange(ctx context.Context, r request) (reply, error) {
	pending, err := c.send(r, nil)
	if err != nil {
		return reply{}, err
	}
	answer, err := c.await(ctx, pending)
	if err != nil {
		return reply{}, err
	}
	return answer, c.outcome(ctx, answer)
}

// await tells the driver if the context ends first.
func (c *client) await(ctx context.Context, pending call) (reply, error) {
	p := c.process
	select {
	case answer := <-pending.answer:
		return answer, nil
	case <-ctx.Done():
		p.requests.add(request{ID: pending.id, Op: opCancel, Client: c.id})
		return reply{}, ctx.Err()
	case <-c.open.Done():
		return reply{}, errClosed
	case <-p.done:
		return reply{}, p.ended()
	}
}

func (c *client) outcome(ctx context.Context, answer reply) error {
	switch answer.Type {
	case typeOK:
		return nil
	case typeBusy:
		return lock.ErrBusy
	}
	text := printable(c.process.stderr.secrets.Blank(answer.Error))
	if text == "" {
		text = "the driver gave no reason"
	}
	if ctx.Err() != nil {
		return fmt.Errorf("%w: %s", ctx.Err(), text)
	}
	return errors.New(text)
}

// hold is a grant in a driver. Its Lost closes only when the driver says so:
// the death of a driver is not a warning from its lock.
type hold struct {
	client    *client
	id, token uint64
	lost      chan struct{}
}

func (h *hold) Token() uint64         { return h.token }
func (h *hold) Lost() <-chan struct{} { return h.lost }

func (h *hold) Release(ctx context.Context) error {
	defer h.forget()
	_, err := h.client.exchange(ctx, request{Op: opRelease, Hold: h.id})
	return err
}

func (h *hold) forget() {
	p := h.client.process
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.holds, h.id)
}
