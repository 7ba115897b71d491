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
)

// recording is a trial while its history is being written.
type recording struct {
	trial
	site     *site
	clients  *clients
	plan     *nemesis.Plan
	recorder *history.Recorder
	analysis *results.Analysis
	traffic  *traffic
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
	background.Go(func() { r.traffic.run(metering) })
	background.Go(func() { stop(r.watch(ctx, interrupt)) })

	cause := r.drive(ctx)
	if ctx.Err() != nil {
		cause = context.Cause(ctx)
	}
	stop(nil)
	r.clients.Silence()
	stopMeter()
	background.Wait()

	if cause == nil {
		r.note(history.End, history.OK, nil)
		return nil
	}
	r.note(history.End, history.Info, &history.Detail{Error: cause.Error()})
	if errors.Is(cause, errInterrupted) || errors.Is(cause, errViolation) || errors.Is(cause, workload.ErrStuck) {
		return nil
	}
	return cause
}

// drive takes the workers from their first contest to their last.
func (r *recording) drive(ctx context.Context) error {
	if err := r.clients.Start(ctx); err != nil {
		// The service may know why, as when its servers admit no more clients.
		_, why := r.site.grantedLease(ctx)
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
	if err := r.clients.Drain(ctx); err != nil {
		return err
	}
	r.enter("probing")
	if err := r.clients.Probe(ctx, r.clients.patience); err != nil {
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
	return r.steer(func() error { return r.clients.Drain(ctx) })
}

// steer marks a time in which the workers do as they are told.
func (r *recording) steer(do func() error) error {
	r.note(history.Steer, history.Invoke, nil)
	defer r.note(history.Steer, history.OK, nil)
	return do()
}

func (r *recording) measure(ctx context.Context) error {
	sampler := &sampler{recording: r, journal: r.clients.journal}
	sampler.sample(ctx)
	cpu := startCPUMeter()
	r.note(history.Measure, history.Invoke, nil)
	r.clients.Resume()
	deadline := time.Now().Add(r.Scenario.Duration)
	r.update(func() { r.stage, r.began = "", time.Now() })

	sampling, stopSampling := context.WithCancel(ctx)
	var background sync.WaitGroup
	background.Go(func() { sampler.run(sampling) })
	err := r.plan.Run(ctx, r.site.cluster, r.clients, sampler, deadline)
	if err == nil {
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
		case err := <-r.site.cluster.Died():
			return err
		case err := <-r.clients.Failed():
			return err
		case err := <-r.clients.broken:
			return err
		}
		var progress Progress
		var overdue bool
		r.update(func() {
			progress = r.progress(r.stage)
			if !r.began.IsZero() {
				progress.Elapsed = time.Since(r.began)
			}
			overdue = progress.Elapsed > r.Scenario.Duration+lastChance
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

// note records an event that concerns the whole trial.
func (r *recording) note(op history.Op, edge history.Type, detail *history.Detail) {
	r.clients.journal.Record(history.Event{Worker: history.NoWorker, Op: op, Type: edge, Detail: detail})
}
