// Package workload runs workers that hammer a lock and record what they see.
// It also has the probe that ends a trial, and the stall meter.
package workload

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"lockbench/history"
	"lockbench/lock"
)

// Recorder stamps events on the clock that Now reads.
type Recorder interface {
	Record(history.Event) int64
	Now() int64
}

// Opener opens a client, given its first worker.
type Opener func(ctx context.Context, worker int) (lock.Locker, error)

const (
	// openAtOnce keeps thousands of workers from overrunning a listen queue.
	openAtOnce  = 32
	openTimeout = 20 * time.Second
	// A recipe has cancelGrace to obey its context, and then stopTimeout to close.
	cancelGrace = time.Second
	stopTimeout = 10 * time.Second
)

// Pool is a set of workers. Its methods are for one goroutine at a time, but any
// may ask for a worker's State or Cancel its request.
type Pool struct {
	load     Load
	model    model
	open     Opener
	recorder Recorder
	keys     []key
	schedule atomic.Pointer[schedule] // nil until the first Resume
	workers  []*worker                // the load's, followed by the probe's
	focused  atomic.Bool
	// longestHold cuts short the holds of the load, but not those that are kept.
	longestHold atomic.Int64
	changed     chan struct{}

	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup
	failed  chan error
}

// NewPool makes the workers, which have no clients yet. The caller must Close it.
func NewPool(load Load, open Opener, recorder Recorder) *Pool {
	p := &Pool{load: load, model: models[load.Model], open: open, recorder: recorder, keys: load.newKeys()}
	p.failed, p.changed = make(chan error, 1), make(chan struct{}, 1)
	p.longestHold.Store(int64(Unlimited))
	p.ctx, p.cancel = context.WithCancel(context.Background())
	for range load.Workers {
		p.addWorker()
	}
	p.share()
	return p
}

// share tells the workers of one client of each other.
func (p *Pool) share() {
	threads := make([][]int, len(p.load.Sharing))
	for worker, client := range p.load.Sharing {
		threads[client] = append(threads[client], worker)
	}
	for worker, client := range p.load.Sharing {
		p.workers[worker].threads = threads[client]
	}
}

// Start opens the clients, and leaves all workers parked.
func (p *Pool) Start(ctx context.Context) error {
	if err := p.connect(ctx, p.workers); err != nil {
		return err
	}
	for _, w := range p.workers {
		p.Park(w.id, true)
		p.spawn(w.loop)
	}
	return nil
}

// Resume sets all workers going. An open loop starts afresh: requests that were
// due before now, and have not begun, are dropped.
func (p *Pool) Resume() {
	p.schedule.Store(&schedule{start: p.recorder.Now(), rate: p.load.Rate})
	for worker := range p.Count() {
		p.Park(worker, false)
	}
}

func (p *Pool) connect(ctx context.Context, workers []*worker) error {
	opening, openCtx := errgroup.WithContext(ctx)
	opening.SetLimit(openAtOnce)
	done := make(chan error, 1)
	p.running.Go(func() {
		for _, w := range workers {
			if w.threads[0] != w.id {
				continue
			}
			opening.Go(func() (err error) {
				defer recoverAs(&err)
				return w.connect(openCtx)
			})
		}
		done <- opening.Wait()
	})
	select {
	case err := <-done:
		return err
	case <-ctx.Done(): // the recipe may ignore its context
		return context.Cause(ctx)
	}
}

func (p *Pool) spawn(run func()) { p.running.Go(func() { p.guard(run) }) }

// guard runs code that calls the recipe, and reports a panic in it.
func (p *Pool) guard(run func()) {
	err := func() (err error) {
		defer recoverAs(&err)
		run()
		return nil
	}()
	if err != nil {
		p.fail(err)
	}
}

func (p *Pool) fail(err error) {
	select {
	case p.failed <- err:
	default: // the first failure is the one to tell
	}
}

func recoverAs(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("the recipe panicked: %v\n%s", cause, debug.Stack())
	}
}

// Failed yields an error if the recipe panics, or answers with nonsense.
func (p *Pool) Failed() <-chan error { return p.failed }

// Silence stops all recording, so that nothing which the shutdown causes is
// taken for the lock's doing.
func (p *Pool) Silence() {
	for _, w := range p.workers {
		w.change(func() { w.silenced = true })
	}
}

// UnclosedError says that some calls or clients have been left running.
type UnclosedError struct {
	// Ended closes if they end after all.
	Ended <-chan struct{}
	after time.Duration
}

func (e *UnclosedError) Error() string {
	return fmt.Sprintf("calls were still running %v after they were cancelled: "+
		"the recipe ignores its context, its Close hangs, or its driver leaves close unanswered", e.after)
}

// Close cancels every call and closes every client.
func (p *Pool) Close() error { return p.CloseWithin(stopTimeout) }

// CloseWithin is Close with another limit on how long the clients may take.
func (p *Pool) CloseWithin(limit time.Duration) error {
	p.Silence()
	p.cancel()
	// Left open then are the clients that had no loop, and those whose calls end
	// only with the client, as a driver's may.
	within(cancelGrace, p.running.Wait)
	var closing sync.WaitGroup
	for _, w := range p.workers {
		closing.Go(func() { p.guard(w.disconnect) })
	}
	ended, inTime := within(limit, func() { closing.Wait(); p.running.Wait() })
	select {
	case err := <-p.failed:
		return err
	default:
	}
	if !inTime {
		return &UnclosedError{ended, limit}
	}
	return nil
}

// within says whether wait returned in time. If not, it is left to a recipe that
// may never let it.
func within(limit time.Duration, wait func()) (returned <-chan struct{}, inTime bool) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		wait()
	}()
	select {
	case <-done:
		return done, true
	case <-time.After(limit):
		return done, false
	}
}
