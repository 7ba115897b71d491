package driver

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"lockbench/internal/stacks"
	"lockbench/lock"
)

// session is one client inside a driver. One goroutine makes its calls in
// order, and watches its hold for a loss in between.
type session struct {
	server  *server
	label   stacks.Label
	ctx     context.Context
	end     context.CancelFunc
	jobs    *queue[job]
	closeID atomic.Uint64

	// latest belongs to the goroutine that reads requests.
	latest job

	// These belong to the goroutine that makes the calls.
	locker lock.Locker
	held   *grant
	lost   <-chan struct{}
}

type job struct {
	request
	ctx    context.Context
	cancel context.CancelFunc
}

// grant is a hold, with the acquire that it answered.
type grant struct {
	id   uint64
	key  string
	hold lock.Hold
}

func (s *server) startSession(ctx context.Context, open request) *session {
	c := &session{server: s, label: stacks.NewLabel(), jobs: newQueue[job]()}
	c.ctx, c.end = context.WithCancel(ctx)
	c.submit(open)
	s.mu.Lock()
	defer s.mu.Unlock()
	if ctx.Err() == nil {
		s.sessions.Go(c.run)
	}
	return c
}

func (c *session) submit(r request) {
	c.latest = job{request: r}
	c.latest.ctx, c.latest.cancel = context.WithCancel(c.ctx)
	c.jobs.add(c.latest)
}

func (c *session) cancel(id uint64) {
	if c.latest.ID == id {
		c.latest.cancel()
	}
}

func (c *session) close(id uint64) {
	c.closeID.Store(id)
	c.end()
}

func (c *session) run() {
	c.label.Mark()
	first, _ := c.jobs.take()
	open := first[0]
	locker, err := c.server.factory(open.ctx, open.Config.config())
	open.cancel()
	if err == nil {
		c.locker = locker
	}
	c.answer(open.ID, err)

	idle := make(chan struct{})
	go func() {
		defer close(idle)
		c.work(first[1:])
	}()
	<-c.ctx.Done()
	select {
	case <-idle:
	case <-time.After(closeGrace / 2): // only Close can end a call that ignores its context
	}
	if c.locker != nil {
		err = c.locker.Close()
	}
	if id := c.closeID.Load(); id != 0 {
		c.answer(id, err)
	}
	<-idle
}

func (c *session) work(jobs []job) {
	defer c.forget()
	for ; c.ctx.Err() == nil; jobs, _ = c.jobs.take() {
		for _, j := range jobs {
			c.do(j)
			j.cancel()
		}
		select {
		case <-c.jobs.ready:
		case <-c.lost:
			c.lost = nil
			c.server.reportLosses(c.held.key)
		case <-c.ctx.Done():
		}
	}
}

func (c *session) do(j job) {
	switch {
	case c.locker == nil:
		c.answer(j.ID, errors.New("the client is not open"))
	case j.Op == opAcquire:
		c.acquire(j)
	case c.held == nil:
		c.answer(j.ID, errors.New("the client holds nothing"))
	default:
		hold := c.held.hold
		c.forget()
		c.answer(j.ID, hold.Release(j.ctx))
	}
}

func (c *session) acquire(j job) {
	s := c.server
	hold, err := c.locker.Acquire(j.ctx, *j.Key)
	if errors.Is(err, lock.ErrBusy) {
		s.replies.add(reply{ID: j.ID, Type: typeBusy})
		return
	}
	if err != nil {
		c.answer(j.ID, err)
		return
	}
	c.forget()
	c.held, c.lost = &grant{id: j.ID, key: *j.Key, hold: hold}, hold.Lost()
	s.mu.Lock()
	s.granted[*j.Key] = append(s.granted[*j.Key], c.held)
	s.mu.Unlock()
	// Any loss that came before this grant, its own included, is told before it.
	s.reportLosses(*j.Key)
	s.replies.add(reply{ID: j.ID, Type: typeOK, Token: json.Number(strconv.FormatUint(hold.Token(), 10))})
}

// forget stops watching the hold, after a last look.
func (c *session) forget() {
	if c.held == nil {
		return
	}
	c.server.reportLosses(c.held.key)
	c.server.drop(c.held.key, func(g *grant) bool { return g == c.held })
	c.held, c.lost = nil, nil
}

func (c *session) answer(id uint64, err error) {
	if err != nil {
		c.server.replies.add(reply{ID: id, Type: typeError, Error: err.Error()})
		return
	}
	c.server.replies.add(reply{ID: id, Type: typeOK})
}

// reportLosses tells the harness, once, of each lost hold of the key.
func (s *server) reportLosses(key string) {
	s.drop(key, func(g *grant) bool {
		select {
		case <-g.hold.Lost():
			s.replies.add(reply{ID: g.id, Type: typeLost})
			return true
		default:
			return false
		}
	})
}

func (s *server) drop(key string, gone func(*grant) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.granted[key] = slices.DeleteFunc(s.granted[key], gone); len(s.granted[key]) == 0 {
		delete(s.granted, key)
	}
}
