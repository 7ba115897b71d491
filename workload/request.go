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
	mode          history.Mode
	// then is a move that the holder makes by itself.
	then move
	// observes says that the worker then asks who leads, or onlyObserves that it does no more.
	observes, onlyObserves bool
}

// halve parts the time inside the lock in two, for a move.
func (r request) halve(then move) request {
	r.then, r.hold = then, r.hold/2
	return r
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

func (w *worker) newRequest(admitted *request) (r request) {
	hold := w.pool.load.Hold.draw(w.random)
	if admitted != nil {
		r = *admitted
		r.hold = hold
		return r // it tests whether the lock still works, so it never gives up
	}
	r.hold, r.mode = hold, w.pool.model.writes
	if vary := w.pool.model.vary; vary != nil {
		r = vary(w, r)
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
	if !r.onlyObserves {
		if hold, granted := w.acquire(r); hold != nil {
			w.inside(hold, r, granted)
		}
	}
	if r.observes && w.ctx.Err() == nil {
		w.observe(r.key)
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
		invoke := history.Event{Op: history.Acquire, Type: history.Invoke, Key: r.key.name, Mode: r.mode}
		if r.since != 0 {
			invoke.Waited = max(0, w.pool.recorder.Now()-r.since)
		}
		if invoked := w.record(history.Waiting, invoke); r.since == 0 {
			r.since = invoked
		}
		hold, err := w.pool.model.ask(ctx, w, r)
		outcome := history.Event{Op: history.Acquire, Key: r.key.name, Mode: r.mode}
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
