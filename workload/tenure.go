package workload

import (
	"context"
	"errors"
	"slices"
	"time"

	"lockbench/history"
	"lockbench/lock"
)

// move is what a holder does next.
type move uint8

const (
	stay move = iota
	// leave releases the latest hold.
	leave
	reenter
	downgrade
)

// tenure is a worker's time inside the lock, from a grant to its last release.
type tenure struct {
	*worker
	request
	// since is the time of the grant, or of the last move.
	since int64
	// lost is that of the first hold, until its loss has been told.
	lost <-chan struct{}
	told bool
}

var errLostMeanwhile = errors.New("the hold was lost before the call returned")

// inside makes the moves of a holder until it holds nothing.
func (w *worker) inside(first lock.Hold, r request, granted int64) {
	t := &w.tenure
	*t = tenure{worker: w, request: r, since: granted, lost: first.Lost()}
	w.holds = append(w.holds[:0], first)
	for {
		next := t.await()
		last := len(w.holds) - 1
		switch {
		case next == leave && last == 0:
			w.outcome(idle, t.release(0), w.holds[0].Release(w.ctx))
			return
		case next == leave:
			t.letGo(w.holds[last], t.mode)
			w.holds = w.holds[:last]
		default:
			t.enter(next)
		}
		t.since = w.pool.recorder.Now()
		w.change(func() {
			if !w.silenced {
				w.phase, w.depth, w.moving = history.Holding, len(w.holds), false
			}
		})
		w.pool.signal()
	}
}

// await stays inside the lock until it is time for a move, and records its start.
func (t *tenure) await() move {
	for t.ctx.Err() == nil {
		t.heed()
		var left time.Duration
		if length := min(int64(t.hold), t.pool.longestHold.Load()); length > 0 {
			left = t.until(t.since + length)
		}
		t.mu.Lock()
		next := t.choose(left <= 0)
		if next != stay {
			t.begin(next)
		}
		t.mu.Unlock()
		if next != stay {
			return next
		}
		t.pause(left, t.lost)
	}
	return leave
}

// choose needs t.mu.
func (t *tenure) choose(timeIsUp bool) (next move) {
	switch {
	case t.frozen:
		return stay
	case t.told:
		return leave
	case t.order != stay:
		next, t.order = t.order, stay
	case t.keeping || !timeIsUp && t.then != reenter:
		return stay
	case t.then != stay:
		next, t.then = t.then, stay
	default:
		return leave
	}
	return next
}

// begin needs t.mu.
func (t *tenure) begin(next move) {
	if t.moving = true; next == leave {
		t.recordLocked(history.Releasing, t.release(history.Invoke))
	} else {
		t.recordLocked(history.Waiting, t.entry(next, history.Invoke))
	}
}

func (t *tenure) release(edge history.Type) history.Event {
	return history.Event{Op: history.Release, Type: edge, Key: t.key.name, Mode: t.mode}
}

func (t *tenure) entry(how move, edge history.Type) history.Event {
	event := history.Event{Op: history.Acquire, Type: edge, Key: t.key.name}
	if how == downgrade {
		event.Mode = history.Read
	}
	return event
}

// heed records a loss, if there is word of one.
func (t *tenure) heed() {
	select {
	case <-t.lost:
		t.mu.Lock()
		defer t.mu.Unlock()
		t.recordLocked(t.phase, history.Event{Op: history.Lost, Type: history.Info, Key: t.key.name})
		t.lost, t.told = nil, true
	default:
	}
}

// heeding makes a call that may block, while the worker still holds and so must hear of
// a loss in time. That also calls onLoss.
func (t *tenure) heeding(call, onLoss func()) {
	returned, over := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(over)
		select {
		case <-t.lost:
			t.heed()
			onLoss()
		case <-returned:
			t.heed()
		}
	}()
	defer func() { close(returned); <-over }()
	call()
}

// letGo ends a release that has begun, of a hold that is not the only one.
func (t *tenure) letGo(hold lock.Hold, mode history.Mode) {
	var err error
	t.heeding(func() { err = hold.Release(t.ctx) }, func() {})
	t.outcome(history.Releasing, history.Event{Op: history.Release, Key: t.key.name, Mode: mode}, err)
}

// enter makes one attempt at a further hold. If it fails, the worker holds as before.
func (t *tenure) enter(how move) {
	ctx, giveUp := context.WithCancel(t.ctx)
	defer giveUp()
	t.change(func() { t.giveUp = giveUp })
	var hold lock.Hold
	var err error
	t.heeding(func() {
		if how == downgrade {
			hold, err = t.locker.(lock.Downgrader).Downgrade(ctx, t.key.tagged, t.holds[0])
		} else {
			hold, err = t.locker.(lock.Reentrant).Reenter(ctx, t.key.tagged, t.holds[0])
		}
	}, giveUp)
	if err == nil && t.told { // stamped now, it would seem a grant of a key that may have passed on
		_, err = hold.Release(t.ctx), errLostMeanwhile
	}
	outcome := t.entry(how, 0)
	if err != nil {
		t.outcome(history.Waiting, outcome, err)
		t.change(func() { t.givenUp++ })
		return
	}
	outcome.Token, t.holds = hold.Token(), append(t.holds, hold)
	if t.outcome(history.Releasing, outcome, nil); how == downgrade {
		t.stopWriting()
	}
}

// stopWriting leaves a writer that has been granted the read side with that alone.
func (t *tenure) stopWriting() {
	write := t.holds[0]
	t.holds = slices.Delete(t.holds, 0, 1)
	t.lost = t.holds[0].Lost()
	t.record(history.Releasing, t.release(history.Invoke))
	t.mode = history.Read
	t.letGo(write, history.Write)
}

// Reenter has a holder enter the lock again.
func (p *Pool) Reenter(worker int) { p.order(worker, reenter) }

// Leave has a holder release its latest hold, and keep any others.
func (p *Pool) Leave(worker int) { p.order(worker, leave) }

// Downgrade has a writer become a reader. It says whether the lock has that ability.
func (p *Pool) Downgrade(worker int) (able bool) {
	if able = p.workers[worker].downgrades; able {
		p.order(worker, downgrade)
	}
	return able
}

func (p *Pool) order(worker int, next move) {
	w := p.workers[worker]
	w.change(func() {
		if w.depth > 0 {
			w.order = next
		}
	})
}

// Depth says how many holds a worker has, and whether it has yet to finish one of those moves.
func (p *Pool) Depth(worker int) (holds int, moving bool) {
	w := p.workers[worker]
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.depth, w.moving || w.order != stay
}
