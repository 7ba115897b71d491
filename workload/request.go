package workload

import (
	"cmp"
	"context"
	"errors"
	"time"

	"lockbench/history"
	"lockbench/lock"
)

// errorBackoff keeps a worker whose server is down from spinning.
const errorBackoff = 20 * time.Millisecond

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
	if think := load.Think.draw(w.random); think > 0 && load.Rate == 0 {
		notBefore = w.pool.recorder.Now() + int64(think)
	}
	for w.ctx.Err() == nil {
		w.mu.Lock()
		if load.Rate > 0 && !w.parked {
			notBefore = w.nextDue()
		}
		early, admitted := w.until(notBefore), w.admitted
		begin := !w.frozen && (admitted != nil || !w.parked && early <= 0)
		if begin {
			w.phase, w.admitted, w.giveUp = history.Waiting, nil, nil
		}
		w.mu.Unlock()
		if begin {
			return w.newRequest(admitted), true
		}
		w.pause(early, nil)
	}
	return request{}, false
}

// nextDue takes a request from the open loop's schedule, unless it has one.
func (w *worker) nextDue() int64 {
	if schedule := w.pool.schedule.Load(); w.due == 0 || w.takenFrom != schedule {
		w.due, w.takenFrom = schedule.next(), schedule
	}
	return w.due
}

func (w *worker) newRequest(admitted *key) request {
	r := request{key: admitted, hold: w.pool.load.Hold.draw(w.random)}
	if admitted != nil {
		return r // it tests whether the lock still works, so it never gives up
	}
	if r.key = &w.pool.keys[0]; !w.pool.focused.Load() {
		r.key = &w.pool.keys[w.chooseKey()]
	}
	if r.since, r.timeout, w.due = w.due, w.pool.load.Timeout, 0; r.since != 0 {
		w.takenFrom.begun.Add(1)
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
			backoff = cmp.Or(w.pool.load.Backoff, Backoff)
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
			w.change(func() { w.phase, w.givenUp = idle, w.givenUp+1 })
			w.pool.signal()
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
	for w.ctx.Err() == nil {
		select {
		case <-lost:
			w.record(history.Holding, history.Event{Op: history.Lost, Type: history.Info, Key: r.key.name})
			lost, told = nil, true
		default:
		}
		var left time.Duration
		if length := min(int64(r.hold), w.pool.longestHold.Load()); length > 0 {
			left = w.until(granted + length)
		}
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
