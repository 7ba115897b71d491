package workload

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"lockbench/history"
	"lockbench/internal/clock"
	"lockbench/internal/stacks"
	"lockbench/lock"
)

// idle is the phase of a worker that wants nothing.
const idle history.Phase = ""

// worker is one client of the lock, or one thread of a client, across its crashes.
type worker struct {
	pool      *Pool
	id        int
	threads   []int // the workers of its client
	label     stacks.Label
	random    *rand.Rand
	chooseKey func() int
	timer     *time.Timer
	wake      chan struct{} // the orders have changed
	// due is the time of the open loop's request that it has taken, or 0, and
	// takenFrom the schedule that it came from.
	due       int64
	takenFrom *schedule

	// tenure and holds are of the latest grant, and kept to be used again.
	tenure tenure
	holds  []lock.Hold

	// These belong to one life, from connect to disconnect.
	locker     lock.Locker
	downgrades bool
	ctx        context.Context
	ended      chan struct{}

	// mu is held while recording, so that an event is never on the wrong side of
	// a freeze or a crash.
	mu           sync.Mutex
	phase        history.Phase
	asks, grants int
	givenUp      int // requests that ended with no grant
	observations int
	depth        int  // how many holds it has
	order        move // the next that it is to make as a holder
	moving       bool
	endLife      context.CancelFunc
	closeClient  func()             // of this life; it closes only once
	giveUp       context.CancelFunc // of the request under way
	parked       bool               // begins no request of its own
	admitted     *request           // begins this one all the same
	keeping      bool               // does not release unless told of a loss
	frozen       bool
	silenced     bool // crashed, or the trial is over
}

func (p *Pool) addWorker() {
	id := len(p.workers)
	random := rand.New(rand.NewPCG(uint64(p.load.Seed), uint64(id)))
	w := &worker{pool: p, id: id, random: random, chooseKey: p.load.keyChooser(random), timer: time.NewTimer(0), wake: make(chan struct{}, 1)}
	w.label, w.threads = stacks.NewLabel(), []int{id}
	p.workers = append(p.workers, w)
}

// connect opens the client of which this is the first worker.
func (w *worker) connect(ctx context.Context) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	w.label.Mark()
	ctx, cancel := context.WithTimeout(ctx, openTimeout)
	defer cancel()
	locker, err := w.pool.open(ctx, w.id)
	if err != nil {
		return fmt.Errorf("open a client for worker %d: %w", w.id, err)
	}
	// After a crash Close has to fail, and at the end it no longer matters.
	w.change(func() { w.closeClient = sync.OnceFunc(func() { _ = locker.Close() }) })
	if len(w.threads) > 1 {
		err = lock.Require(locker, lock.CanShare)
	}
	for i := 0; i < len(w.threads) && err == nil; i++ {
		thread := locker
		if i > 0 {
			thread = locker.(lock.Sharer).Thread()
		}
		err = w.pool.workers[w.threads[i]].beginLife(thread)
	}
	return err
}

func (w *worker) beginLife(locker lock.Locker) error {
	downgrades := w.pool.load.Model == lock.CanReadWrite && lock.Require(locker, lock.CanDowngrade) == nil
	w.change(func() {
		w.locker, w.downgrades, w.ended, w.phase = locker, downgrades, make(chan struct{}), idle
		w.ctx, w.endLife = context.WithCancel(w.pool.ctx)
		w.silenced, w.depth, w.order, w.moving = w.ctx.Err() != nil, 0, stay, false
	})
	return lock.Require(locker, w.pool.load.needs()...)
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
	w.label.Mark()
	for {
		request, ok := w.arrive()
		if !ok {
			return
		}
		w.serve(request)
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
		defer clock.Expect(limit).Forget()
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
	if event.Op == history.Acquire {
		switch event.Type {
		case history.Invoke:
			w.asks++
		case history.OK:
			w.grants, w.depth = w.grants+1, w.depth+1
		}
	}
	if next == idle {
		w.depth, w.order, w.moving = 0, stay, false
	}
	w.phase, event.Worker = next, w.id
	w.pool.signal()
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
