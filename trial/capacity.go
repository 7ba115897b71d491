package trial

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"lockbench/capacity"
	"lockbench/checker"
	"lockbench/results"
	"lockbench/rig"
	"lockbench/scenario"
	"lockbench/workload"
)

const (
	// UsualP99 is the default of CapacityRequest.P99.
	UsualP99 = 50 * time.Millisecond
	// UsualCapacitySearch leaves the servers the rest of a minute to start and to stop.
	UsualCapacitySearch = 48 * time.Second

	// stepsInSearch sets the length of a step. Most searches need a dozen, and each costs a little more than it measures.
	stepsInSearch = 16
	shortestStep  = 100 * time.Millisecond
	// stepWarmup is enough for new clients on warm servers.
	stepWarmup = 200 * time.Millisecond
	// fewestRequests is the least that makes a step worth its time.
	fewestRequests = 10
)

// CapacityRequest asks for the highest rate at which locks meet a target.
type CapacityRequest struct {
	// Scenario gives the load, with its most workers. Its duration is the time to search each
	// lock, and its rate, if any, is one that each must be able to take. It has no faults.
	Scenario scenario.Scenario
	P99      time.Duration
}

// PrepareCapacity lays out a trial for each lock.
func PrepareCapacity(ctx context.Context, request CapacityRequest, subjects []rig.Subject) (*Series, error) {
	s := request.Scenario
	s.Nemesis, s.Think, s.Repeat = nil, workload.Span{}, 1
	if err := errors.Join(s.Normalize(), scenario.Within("p99", request.P99, time.Microsecond, time.Minute)); err != nil {
		return nil, err
	}
	s.Workers, s.Duration = []int{slices.Max(s.Workers)}, cmp.Or(s.Duration, UsualCapacitySearch)
	series, err := Prepare(ctx, s, subjects)
	if err != nil {
		return nil, err
	}
	series.p99, series.Command = request.P99, series.Scenario.WithFlags("bench", "capacity", "--p99", request.P99.String())
	return series, nil
}

// searchCapacity makes one step after another on the same servers. The first is a closed loop,
// which warms them and shows where to begin.
func (t trial) searchCapacity(ctx context.Context, site *rig.Site, hosts *hosts) (*results.Trial, error) {
	s := t.Scenario
	deadline, length := time.Now().Add(s.Warmup+s.Duration), max(s.Duration/stepsInSearch, shortestStep)
	last, err := t.step(0, 0, length, s.Warmup).hammerIn(ctx, site, hosts)
	if err != nil {
		return nil, err
	}
	sweep := results.Sweep{P99: t.p99, Needed: s.Rate, Closed: *last}
	least := fewestRequests / length.Seconds()
	search := &capacity.Search{Guess: last.Throughput, Floor: min(least, last.Throughput/4)}
	for usual := length; last.Verdict != checker.Fail && ctx.Err() == nil && search.Guess >= least; {
		rate, more := search.Next()
		if !more || time.Until(deadline) < usual {
			break
		}
		began := time.Now()
		if last, err = t.step(len(sweep.Steps)+1, rate, length, min(stepWarmup, length/4)).hammerIn(ctx, site, hosts); err != nil {
			return nil, err
		}
		if ctx.Err() != nil && last.Verdict != checker.Fail {
			break // half a step tells nothing
		}
		usual, sweep.Steps = time.Since(began), append(sweep.Steps, *last)
		search.Steps = append(search.Steps, capacity.Step{Rate: rate, Served: last.Served(), Met: last.Meets(t.p99), Behind: last.FellBehind()})
	}
	sweep.Estimate = search.Estimate()
	switch {
	case ctx.Err() != nil:
		sweep.Doubt = "the search for its capacity was interrupted"
	case search.Guess < least:
		sweep.Doubt = fmt.Sprintf("it granted too little in a step of %v to be measured: give a longer --duration", length)
	}
	return new(sweep.Judge()), nil
}

// step is the trial at one rate, or in a closed loop at 0, with a folder within its own.
func (t trial) step(n int, rate float64, length, warmup time.Duration) trial {
	whole, series := t, *t.Series
	series.Scenario.Rate, series.Scenario.Duration, series.Scenario.Warmup = rate, length, warmup
	stage := fmt.Sprintf("step %d, at %g requests a second", n, rate)
	if rate == 0 {
		stage = "warming up, as fast as it goes"
	}
	series.OnProgress = func(Progress) { whole.report(whole.progress(stage)) }
	t.Series, t.seed, t.dir = &series, t.seed+int64(n), filepath.Join(t.dir, fmt.Sprintf("%s-%d", t.name(), n))
	return t
}

// hammerIn is hammer for a step, whose folder is a level down.
func (t trial) hammerIn(ctx context.Context, site *rig.Site, hosts *hosts) (*results.Trial, error) {
	if err := os.Mkdir(t.dir, 0o755); err != nil {
		return nil, err
	}
	result, err := t.hammer(ctx, site, hosts)
	if err == nil {
		result.Dir = path.Join(t.name(), result.Dir)
	}
	return result, err
}
