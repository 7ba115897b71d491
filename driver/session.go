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

// session is one client inside a driver, or one thread of a client. One goroutine makes its calls in
// order, and watches its hold for a loss in between.
type session struct {
	server  *server
	label   stacks.Label
	ctx     context.Context
	end     context.CancelFunc
	jobs    *queue[job]
	closeID atomic.Uint64
	// parent is nil unless this is a thread. opened closes once locker is set, if it is to be.
	parent *session
	opened chan struct{}

	// latest belongs to the goroutine that reads requests.
	latest job

	// These belong to the goroutine that makes the calls.
	locker lock.Locker
	held   []*grant
	lost   <-chan struct{} // of the first of those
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

func (s *server) startSession(ctx context.Context, open request, parent *session) *session {
	c := &session{server: s, label: stacks.NewLabel(), jobs: newQueue[job](), parent: parent, opened: make(chan struct{})}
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
	err := c.open(first[0])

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
	if c.locker != nil && c.parent == nil {
		err = c.locker.Close()
	}
	if id := c.closeID.Load(); id != 0 {
		c.answer(id, err)
	}
	<-idle
}

// open answers with the abilities, which only an open client can show.
func (c *session) open(j job) (err error) {
	defer close(c.opened)
	defer j.cancel()
	var locker lock.Locker
	if c.parent == nil {
		locker, err = c.server.factory(j.ctx, j.Config.config())
	} else {
		<-c.parent.opened
		if err = permits(c.parent.locker, j.Op); err == nil {
			locker = c.parent.locker.(lock.Sharer).Thread()
		}
	}
	if err != nil {
		c.answer(j.ID, err)
		return err
	}
	c.locker = locker
	c.server.replies.add(reply{ID: j.ID, Type: typeOK, Abilities: lock.AbilitiesOf(locker)})
	return nil
}

func (c *session) work(jobs []job) {
	defer c.forgetAll()
	for ; c.ctx.Err() == nil; jobs, _ = c.jobs.take() {
		for _, j := range jobs {
			c.do(j)
			j.cancel()
		}
		select {
		case <-c.jobs.ready:
		case <-c.lost:
			c.lost = nil
			c.server.reportLosses(c.held[0].key)
		case <-c.ctx.Done():
		}
	}
}

func (c *session) do(j job) {
	switch lacks := permits(c.locker, j.Op); {
	case c.locker == nil:
		c.answer(j.ID, errors.New("the client is not open"))
	case lacks != nil:
		c.answer(j.ID, lacks)
	case j.Op == opRelease:
		c.release(j)
	case j.Op == opLeader:
		c.tellLeader(j)
	default:
		c.acquire(j)
	}
}

// release gives up the hold that is named, or else the latest.
func (c *session) release(j job) {
	i := len(c.held) - 1
	if j.Hold != 0 {
		i = slices.IndexFunc(c.held, func(g *grant) bool { return g.id == j.Hold })
	}
	if i < 0 {
		c.answer(j.ID, errHoldsNothing)
		return
	}
	hold := c.held[i].hold
	c.forget(i)
	defer c.watchMeanwhile()()
	c.answer(j.ID, hold.Release(j.ctx))
}

// watchMeanwhile tells of the loss of a hold that stays while a call blocks, until stop is called.
func (c *session) watchMeanwhile() (stop func()) {
	if len(c.held) == 0 {
		return func() {}
	}
	lost, key, stopped := c.lost, c.held[0].key, make(chan struct{})
	go func() {
		select {
		case <-lost:
			c.server.reportLosses(key)
		case <-stopped:
		}
	}()
	return func() { close(stopped) }
}

func (c *session) acquire(j job) {
	s := c.server
	stop := c.watchMeanwhile()
	hold, err := c.call(j)
	stop()
	if errors.Is(err, lock.ErrBusy) {
		s.replies.add(reply{ID: j.ID, Type: typeBusy})
		return
	}
	if err != nil {
		c.answer(j.ID, err)
		return
	}
	if !j.Op.nests() {
		c.forgetAll()
		c.lost = hold.Lost()
	}
	g := &grant{id: j.ID, key: *j.Key, hold: hold}
	c.held = append(c.held, g)
	s.mu.Lock()
	s.granted[*j.Key] = append(s.granted[*j.Key], g)
	s.mu.Unlock()
	// Any loss that came before this grant, its own included, is told before it.
	s.reportLosses(*j.Key)
	s.replies.add(reply{ID: j.ID, Type: typeOK, Token: json.Number(strconv.FormatUint(hold.Token(), 10))})
}

// forget stops watching a hold, after a last look.
func (c *session) forget(i int) {
	gone := c.held[i]
	c.server.reportLosses(gone.key)
	c.server.drop(gone.key, func(g *grant) bool { return g == gone })
	if c.held, c.lost = slices.Delete(c.held, i, i+1), nil; len(c.held) > 0 {
		c.lost = c.held[0].hold.Lost()
	}
}

func (c *session) forgetAll() {
	for len(c.held) > 0 {
		c.forget(0)
	}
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
