package trial

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"lockbench/history"
	"lockbench/nemesis"
	"lockbench/results"
	"lockbench/rig"
	"lockbench/workload"
)

// trial is one lock with one number of workers, once.
type trial struct {
	*Series
	layout          *rig.Layout
	workers, repeat int
	seed            int64
	number          int
	dir             string
	// draft is the plan before the servers have granted a lease and the drivers
	// have shown whether signals reach them.
	draft  *nemesis.Plan
	faults nemesis.Request
	// outage is nil unless the trial times one.
	outage *outage
}

func (t trial) name() string {
	name := t.layout.Subject.Name
	if t.layout.Subject.Variant != "" {
		name += "-" + t.layout.Subject.Variant
	}
	if t.p99 > 0 {
		return name
	}
	if t.outage != nil {
		return fmt.Sprintf("%s-%s-%s", name, t.outage.fault.Kind, t.outage.fault.Shape)
	}
	return fmt.Sprintf("%s-%dw-%d", name, t.workers, t.repeat)
}

// clientsFor is how many clients so many workers need.
func (t trial) clientsFor(workers int) int {
	return (workers + t.Scenario.WorkersPerClient - 1) / t.Scenario.WorkersPerClient
}

// parts is how many clients a script can name, beside those that keep a semaphore nearly full.
func (t trial) parts() int {
	return max(1, min(t.clientsFor(t.workers), t.workers-max(0, t.Scenario.Kind().Permits-1)))
}

func (t trial) plan(setting nemesis.Setting) (*nemesis.Plan, error) {
	if sides := len(t.layout.Subject.Sides); t.clientsFor(t.workers) < sides {
		return nil, fmt.Errorf("--mix of %d locks needs as many clients, and has %d", sides, t.clientsFor(t.workers))
	}
	plan, err := t.faults.Plan(setting, t.seed)
	if err != nil && t.parts() == 1 && t.workers > 1 {
		err = fmt.Errorf("%w; workers that share a client, or that all get a permit, count as one", err)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", t.layout.Subject.Name, err)
	}
	if t.draft != nil && t.Scenario.Duration >= t.draft.Usual() {
		plan.AskForEveryTarget()
	}
	return plan, nil
}

// run starts the servers and the drivers, uses them, and ends them. A trial that the harness,
// a server or a driver spoiled has an error and no result: the lock is not to be blamed for it.
func (t trial) run(
	ctx context.Context, use func(context.Context, *rig.Site, *hosts) (*results.Trial, error),
) (result *results.Trial, err error) {
	t.report(t.progress("starting servers"))
	if err := os.Mkdir(t.dir, 0o755); err != nil {
		return nil, err
	}
	hosts := t.newHosts(ctx)
	site, err := t.layout.Open(ctx, t.dir, t.draft.Needs())
	defer func() {
		if broken := hosts.close(); broken != nil {
			result, err = nil, broken // what else went wrong followed from it
		}
		err = errors.Join(err, site.Close())
	}()
	if err := cmp.Or(err, hosts.starting.Wait()); err != nil {
		return nil, interruptedOr(ctx, err)
	}
	return use(ctx, site, hosts)
}

// hammer tells the whole trial, on servers that are running.
func (t trial) hammer(ctx context.Context, site *rig.Site, hosts *hosts) (*results.Trial, error) {
	plan, err := t.plan(site.Setting(t.parts(), hosts.processes[:hosts.detached]...))
	if err != nil {
		return nil, err
	}
	header := t.header(site, plan)
	analysis, err := results.NewAnalysis(header)
	if err != nil {
		return nil, err
	}
	recorder, err := history.NewRecorder(filepath.Join(t.dir, results.HistoryFile), header, analysis.Feed)
	if err != nil {
		return nil, err
	}
	clients := site.NewClients(site.NewPrefix(), t.load(), hosts, recorder)
	defer clients.Unlink()
	hosts.stalls.Store(&clients.Journal)

	r := &recording{trial: t, site: site, hosts: hosts, clients: clients, plan: plan, recorder: recorder, analysis: analysis}
	spoiled := cmp.Or(r.record(ctx), recorder.Close())
	unruly := clients.Close()
	if spoiled != nil {
		return nil, spoiled
	}
	finished, err := analysis.Finish(t.dir)
	if err != nil {
		return nil, err
	}
	if finished.SetupError != "" {
		return nil, fmt.Errorf("nothing was granted, and every attempt ended in: %s", finished.SetupError)
	}
	if t.outage != nil {
		t.outage.conclude(&finished)
	}
	return &finished, unruly
}

// ErrNotBegun is the error of a trial whose servers were still starting when it was interrupted.
var ErrNotBegun = fmt.Errorf("%w before this trial began", errInterrupted)

func interruptedOr(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ErrNotBegun
	}
	return err
}

func (t trial) progress(stage string) Progress {
	return Progress{Trial: t.number, Trials: len(t.trials), Name: t.name(), Stage: stage, Duration: t.Scenario.Duration}
}

func (t trial) load() workload.Load {
	s := t.Scenario
	return workload.Load{
		Workers: t.workers, Sharing: history.ShareEvenly(t.workers, s.WorkersPerClient), Keys: s.Keys, Zipf: s.KeyChoice == "zipf",
		Hold: s.Hold, Think: s.Think, Rate: s.Rate, Timeout: s.Timeout, Seed: t.seed,
	}
}
