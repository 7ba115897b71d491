package driver

import (
	"context"
	"errors"
	"fmt"

	"lockbench/lock"
)

var errClosed = errors.New("the client is closed")

// Open is a lock.Factory whose clients live in the driver.
func (p *Process) Open(ctx context.Context, config lock.Config) (lock.Locker, error) {
	p.stderr.hide(config.Password)
	p.mu.Lock()
	p.clients++
	c := &client{process: p, id: p.clients}
	p.mu.Unlock()
	c.open, c.markClosed = context.WithCancel(context.Background())
	if err := c.do(ctx, request{Op: opOpen, Config: toWire(config)}); err != nil {
		c.markClosed()
		p.send(request{Op: opClose, Client: c.id}, nil)
		return nil, err
	}
	return c, nil
}

// client is the harness's end of one Locker in a driver.
type client struct {
	process    *Process
	id         uint64
	open       context.Context
	markClosed context.CancelFunc
}

// Acquire passes a cancellation on and still waits for the outcome, which may
// be a grant: only the lock knows what became of the attempt. Closing the
// client or the process ends that wait.
func (c *client) Acquire(ctx context.Context, key string) (lock.Hold, error) {
	if c.open.Err() != nil {
		return nil, errClosed
	}
	p := c.process
	h := &hold{client: c, lost: make(chan struct{})}
	acquire := p.send(request{Op: opAcquire, Client: c.id, Key: &key}, h)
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

// Close gives up after a while on a driver that is frozen or a lock that is stuck.
func (c *client) Close() error {
	p := c.process
	if c.open.Err() != nil {
		return nil
	}
	c.markClosed()
	ctx, cancel := context.WithTimeout(context.Background(), p.limits.exit)
	defer cancel()
	answer, err := p.await(ctx, p.send(request{Op: opClose, Client: c.id}, nil))
	if errors.Is(err, ErrStopped) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("close the client: %w", err)
	}
	return c.outcome(ctx, answer)
}

func (c *client) do(ctx context.Context, r request) error {
	if c.open.Err() != nil {
		return errClosed
	}
	r.Client = c.id
	answer, err := c.await(ctx, c.process.send(r, nil))
	if err != nil {
		return err
	}
	return c.outcome(ctx, answer)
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
	text := printable(c.process.stderr.blank(answer.Error))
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
	return h.client.do(ctx, request{Op: opRelease})
}

func (h *hold) forget() {
	p := h.client.process
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.holds, h.id)
}
