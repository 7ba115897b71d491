package trial

import (
	"context"
	"errors"
	"sync"
	"time"

	"lockbench/history"
	"lockbench/internal/clock"
	"lockbench/nemesis"
	"lockbench/results"
	"lockbench/rig"
	"lockbench/workload"
)

// Reasons to cut a trial short that still leave it a verdict.
var (
	errInterrupted = errors.New("the run was interrupted")
	errViolation   = errors.New("the trial was stopped after a violation")
)

const (
	watchEvery = 100 * time.Millisecond
	// lastChance is how long a trial that has already failed gets to drain.
	lastChance = time.Second
	// briefHold is the longest that the load may hold when it is in the way.
	briefHold = 10 * time.Millisecond
)

// recording is a trial while its history is being written.
type recording struct {
	trial
	site     *rig.Site
	hosts    *hosts
	clients  *rig.Clients
	plan     *nemesis.Plan
	recorder *history.Recorder
	analysis *results.Analysis
	// pace is the longest that a worker took to acquire and release a free key.
	pace time.Duration

	mu           sync.Mutex
	stage        string
	began, ended time.Time // the measured part
}

// record writes the whole history, and returns what spoiled it, if anything.
func (r *recording) record(interrupt context.Context) error {
	ctx, stop := context.WithCancelCause(context.WithoutCancel(interrupt))
	defer stop(nil)
	r.enter("opening clients")
	metering, stopMeter := context.WithCancel(context.Background())
	var background sync.WaitGroup
	background.Go(func() { workload.MeterStalls(metering, r.recorder) })
	background.Go(func() { r.clients.Traffic.Run(metering) })
	background.Go(func() { stop(r.watch(ctx, interrupt)) })

	cause := r.drive(ctx)
	if ctx.Err() != nil {
		cause = context.Cause(ctx)
	}
	stop(nil)
	r.clients.Silence()
	stopMeter()
	background.Wait()

	r.clients.Journal.End(cause)
	if errors.Is(cause, errInterrupted) || errors.Is(cause, errViolation) || errors.Is(cause, workload.ErrStuck) {
		return nil
	}
	return cause
}

// drive takes the workers from their first contest to their last.
func (r *recording) drive(ctx context.Context) error {
	if err := r.clients.Start(ctx); err != nil {
		// The service may know why, as when its servers admit no more clients.
		_, why := r.site.GrantedLease(ctx)
		return errors.Join(err, why)
	}
	r.enter("warming up")
	began := time.Now()
	if err := r.contendFirst(ctx); err != nil {
		return err
	}
	if err := r.warmUp(ctx, time.Since(began)); err != nil {
		return err
	}
	if err := r.measure(ctx); err != nil {
		return err
	}
	r.enter("draining")
	r.clients.CatchUp(ctx, r.Scenario.Duration)
	if err := r.drain(ctx); err != nil {
		return err
	}
	r.enter("probing")
	if err := r.clients.Probe(ctx, r.clients.Patience); err != nil {
		return err
	}
	return r.contendLast(ctx)
}

// warmUp counts the first contest, which met the servers cold, as up to half of
// its time. It leaves a closed loop running. An open one is stopped and served, or
// its backlog would be measured as if it had fallen due later.
func (r *recording) warmUp(ctx context.Context, spent time.Duration) error {
	r.clients.Resume()
	clock.Sleep(ctx, max(r.Scenario.Warmup-spent, r.Scenario.Warmup/2))
	if r.Scenario.Rate == 0 {
		return nil
	}
	return r.steer(func() error { return r.drain(ctx) })
}

// drain serves the workers that still wait. It cuts their holds short if those would
// take longer than the whole trial.
func (r *recording) drain(ctx context.Context) error {
	s := r.Scenario
	if queue := (r.workers + s.Keys - 1) / s.Keys; time.Duration(queue)*max(s.Hold.Min, s.Hold.Max) > s.Duration {
		r.clients.LimitHolds(briefHold)
		defer r.clients.LimitHolds(workload.Unlimited)
	}
	return r.clients.Drain(ctx)
}

// Steer sets the load's keys and holds aside for a script, or brings them back.
func (r *recording) Steer(on bool) {
	r.clients.Focus(on)
	if on {
		r.clients.LimitHolds(briefHold)
	} else {
		r.clients.LimitHolds(workload.Unlimited)
	}
}

// steer marks a time in which the workers do as they are told.
func (r *recording) steer(do func() error) error {
	r.note(history.Steer, history.Invoke, nil)
	defer r.note(history.Steer, history.OK, nil)
	return do()
}

func (r *recording) measure(ctx context.Context) error {
	sampler := &sampler{recording: r}
	sampler.sample(ctx)
	cpu := startCPUMeter()
	r.note(history.Measure, history.Invoke, nil)
	r.clients.Resume()
	deadline := time.Now().Add(r.Scenario.Duration)
	r.update(func() { r.stage, r.began = "", time.Now() })

	sampling, stopSampling := context.WithCancel(ctx)
	var background sync.WaitGroup
	background.Go(func() { sampler.run(sampling) })
	var err error
	if r.outage != nil {
		err = r.outage.run(ctx, r, sampler)
	} else if err = r.plan.Run(ctx, r.clients.Stage(), sampler, deadline); err == nil {
		clock.Sleep(ctx, time.Until(deadline))
	}
	stopSampling()
	background.Wait()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	r.note(history.Measure, history.OK, &history.Detail{CPU: cpu.read()})
	r.update(func() { r.ended = time.Now() })
	sampler.sample(ctx)
	return err
}

// watch reports progress, and returns the first reason to stop the trial.
func (r *recording) watch(ctx, interrupt context.Context) error {
	ticker := time.NewTicker(watchEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return nil
		case <-interrupt.Done():
			return errInterrupted
		case <-r.recorder.Failed():
			return r.recorder.Close()
		case err := <-r.site.Cluster.Died():
			return err
		case err := <-r.clients.Failed():
			return err
		case err := <-r.hosts.Broken():
			return err
		}
		var progress Progress
		var overdue bool
		r.update(func() {
			progress = r.progress(r.stage)
			if !r.began.IsZero() {
				progress.Elapsed = time.Since(r.began)
			}
			overdue = r.outage == nil && progress.Elapsed > r.Scenario.Duration+lastChance
			if !r.ended.IsZero() {
				progress.Elapsed = r.ended.Sub(r.began)
			}
		})
		progress.Live = r.analysis.Live()
		r.report(progress)
		if r.analysis.Failed() && (r.Scenario.FailFast || overdue) {
			return errViolation
		}
	}
}

func (r *recording) enter(stage string) { r.update(func() { r.stage = stage }) }

func (r *recording) update(edit func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	edit()
}

func (r *recording) note(op history.Op, edge history.Type, detail *history.Detail) {
	r.clients.Journal.Note(op, edge, detail)
}
