package workload

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"lockbench/history"
	"lockbench/lock"
)

// idle is the phase of a worker that wants nothing.
const idle history.Phase = ""

// errorBackoff keeps a worker whose server is down from spinning.
const errorBackoff = 20 * time.Millisecond

// worker is one client of the lock, across its crashes.
type worker struct {
	pool      *Pool
	id        int
	random    *rand.Rand
	chooseKey func() int
	timer     *time.Timer
	wake      chan struct{} // the orders have changed
	due       int64         // of the open loop's request that it has taken, or 0

	// These three belong to one life, from connect to disconnect.
	locker lock.Locker
	ctx    context.Context
	ended  chan struct{}

	// mu is held while recording, so that an event is never on the wrong side of
	// a freeze or a crash.
	mu          sync.Mutex
	phase       history.Phase
	grants      int
	endLife     context.CancelFunc
	closeClient func()             // of this life; it closes only once
	giveUp      context.CancelFunc // of the request under way
	parked      bool               // begins no request of its own
	admitted    bool               // begins one request all the same
	keeping     bool               // does not release unless told of a loss
	frozen      bool
	silenced    bool // crashed, or the trial is over
}

func (p *Pool) addWorker() *worker {
	id := len(p.workers)
	random := rand.New(rand.NewPCG(uint64(p.load.Seed), uint64(id)))
	w := &worker{pool: p, id: id, random: random, chooseKey: p.load.keyChooser(random), timer: time.NewTimer(0), wake: make(chan struct{}, 1)}
	p.workers = append(p.workers, w)
	return w
}

func (w *worker) connect(ctx context.Context) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	ctx, cancel := context.WithTimeout(ctx, openTimeout)
	defer cancel()
	locker, err := w.pool.open(ctx, w.id)
	if err != nil {
		return fmt.Errorf("open a client for worker %d: %w", w.id, err)
	}
	w.change(func() {
		w.locker, w.ended, w.phase = locker, make(chan struct{}), idle
		w.ctx, w.endLife = context.WithCancel(w.pool.ctx)
		w.silenced = w.ctx.Err() != nil
		// After a crash Close has to fail, and at the end it no longer matters.
		w.closeClient = sync.OnceFunc(func() { _ = locker.Close() })
	})
	return nil
}

func (w *worker) disconnect() {
	w.mu.Lock()
	closeClient := w.closeClient
	w.mu.Unlock()
	if closeClient != nil {
		closeClient()
	}
}

func (w *worker) loop() {
	defer close(w.ended)
	defer w.disconnect()
	for {
		request, ok := w.arrive()
		if !ok {
			return
		}
		w.serve(request)
	}
}

// request is one wish for a key, however many attempts it takes.
type request struct {
	key *key
	// since is when it fell due, or 0 for now.
	since         int64
	timeout, hold time.Duration
}

// arrive waits until the next request is due and allowed.
func (w *worker) arrive() (request, bool) {
	load := &w.pool.load
	var notBefore int64
	if load.Rate > 0 {
		if w.due == 0 {
			w.due = w.pool.schedule.next()
		}
		notBefore = w.due
	} else if think := load.Think.draw(w.random); think > 0 {
		notBefore = w.pool.recorder.Now() + int64(think)
	}
	for w.ctx.Err() == nil {
		early := w.until(notBefore)
		w.mu.Lock()
		admitted := w.admitted
		begin := !w.frozen && (admitted || !w.parked && early <= 0)
		if begin {
			w.phase, w.admitted = history.Waiting, false
		}
		w.mu.Unlock()
		if begin {
			return w.newRequest(admitted), true
		}
		w.pause(early, nil)
	}
	return request{}, false
}

func (w *worker) newRequest(admitted bool) request {
	r := request{key: &w.pool.keys[0], hold: w.pool.load.Hold.draw(w.random)}
	if !w.pool.focused.Load() {
		r.key = &w.pool.keys[w.chooseKey()]
	}
	// An admitted request tests whether the lock still works, so it never gives up.
	if !admitted {
		if r.since, r.timeout, w.due = w.due, w.pool.load.Timeout, 0; r.since != 0 {
			w.pool.schedule.begun.Add(1)
		}
	}
	return r
}

func (w *worker) serve(r request) {
	if !r.key.used.Load() {
		r.key.used.Store(true)
	}
	if hold, granted := w.acquire(r); hold != nil {
		w.hold(hold, r, granted)
		w.outcome(idle, history.Event{Op: history.Release, Key: r.key.name}, hold.Release(w.ctx))
	}
}

// acquire asks until the key is granted, or returns nil if the request is given up.
func (w *worker) acquire(r request) (lock.Hold, int64) {
	ctx, giveUp := w.requestContext(r)
	defer giveUp()
	w.mu.Lock()
	w.giveUp = giveUp
	w.mu.Unlock()

	for {
		invoke := history.Event{Op: history.Acquire, Type: history.Invoke, Key: r.key.name}
		if r.since != 0 {
			invoke.Waited = max(0, w.pool.recorder.Now()-r.since)
		}
		if invoked := w.record(history.Waiting, invoke); r.since == 0 {
			r.since = invoked
		}
		hold, err := w.locker.Acquire(ctx, r.key.name)
		outcome := history.Event{Op: history.Acquire, Key: r.key.name}
		if err == nil {
			outcome.Token = hold.Token()
			return hold, w.outcome(history.Holding, outcome, nil)
		}
		w.outcome(history.Waiting, outcome, err)

		backoff := errorBackoff
		if errors.Is(err, lock.ErrBusy) {
			backoff = Backoff
		}
		w.timer.Reset(Span{backoff / 2, backoff * 3 / 2}.draw(w.random))
		select {
		case <-w.timer.C:
		case <-ctx.Done():
		}
		for w.isFrozen() && w.ctx.Err() == nil {
			w.pause(0, nil)
		}
		if ctx.Err() != nil {
			w.change(func() { w.phase = idle })
			return nil, 0
		}
	}
}

func (w *worker) requestContext(r request) (context.Context, context.CancelFunc) {
	if r.timeout > 0 {
		return context.WithTimeout(w.ctx, r.timeout)
	}
	return context.WithCancel(w.ctx)
}

// hold stays inside the lock for its time, or until told of a loss, and ends by
// recording the start of the release.
func (w *worker) hold(hold lock.Hold, r request, granted int64) {
	lost, told := hold.Lost(), false
	var end int64
	if r.hold > 0 {
		end = granted + int64(r.hold)
	}
	for w.ctx.Err() == nil {
		select {
		case <-lost:
			w.record(history.Holding, history.Event{Op: history.Lost, Type: history.Info, Key: r.key.name})
			lost, told = nil, true
		default:
		}
		left := w.until(end)
		w.mu.Lock()
		if !w.frozen && (told || !w.keeping && left <= 0) {
			w.recordLocked(history.Releasing, history.Event{Op: history.Release, Type: history.Invoke, Key: r.key.name})
			w.mu.Unlock()
			return
		}
		w.mu.Unlock()
		w.pause(left, lost)
	}
}

// until is the time left before a moment. It reads no clock for moment 0.
func (w *worker) until(moment int64) time.Duration {
	if moment == 0 {
		return 0
	}
	return time.Duration(moment - w.pool.recorder.Now())
}

// pause waits for new orders, the end of life, the channel or, if positive, the limit.
func (w *worker) pause(limit time.Duration, also <-chan struct{}) {
	var expired <-chan time.Time
	if limit > 0 {
		w.timer.Reset(limit)
		expired = w.timer.C
	}
	select {
	case <-expired:
	case <-also:
	case <-w.wake:
	case <-w.ctx.Done():
	}
}

// outcome records how a call ended. Only a refusal certainly had no effect.
func (w *worker) outcome(next history.Phase, event history.Event, err error) int64 {
	switch {
	case err == nil:
		event.Type = history.OK
	case event.Op == history.Acquire && errors.Is(err, lock.ErrBusy):
		event.Type = history.Fail
	default:
		event.Type, event.Detail = history.Info, &history.Detail{Error: err.Error()}
	}
	return w.record(next, event)
}

func (w *worker) record(next history.Phase, event history.Event) int64 {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.recordLocked(next, event)
}

func (w *worker) recordLocked(next history.Phase, event history.Event) int64 {
	if w.silenced {
		return 0
	}
	if event.Op == history.Acquire && event.Type == history.OK {
		w.grants++
	}
	w.phase, event.Worker = next, w.id
	return w.pool.recorder.Record(event)
}

func (w *worker) isFrozen() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.frozen
}

// change edits the worker's state, and has it look at its orders again.
func (w *worker) change(edit func()) {
	w.mu.Lock()
	edit()
	w.mu.Unlock()
	select {
	case w.wake <- struct{}{}:
	default:
	}
}
