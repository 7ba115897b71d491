package nemesis

import (
	"context"
	"slices"
	"time"

	"lockbench/history"
	"lockbench/script"
)

// Detached is how many of a run's first clients need a process of their own if
// processes are to be hit: enough for a holder and a waiter, and one of each side.
func (s Setting) Detached() int { return max(2, s.Sides) }

const (
	// longestWalk ends the walk of a client that polls and so never runs out of messages.
	longestWalk = 5
	// patientRounds is how often a run tries a fault that is not being confirmed,
	// once its time is up.
	patientRounds = 3
)

// Workload is what a run's scripts take the workers away from.
type Workload interface {
	// Steer has all requests go to one key and keeps the load's holds short, or ends that.
	Steer(on bool)
	// Calm returns after that long, in which the workers run undisturbed.
	Calm(context.Context, time.Duration)
}

// run is a plan being played.
type run struct {
	*Plan
	stage    Stage
	workload Workload
	// owed are the faults that were asked for and have not been confirmed.
	owed  []Spec
	plays int
}

// Run plays the scripts that fit before the deadline, and at least those that confirm
// each fault asked for. It gives the stage its setting, cast and wave. Whatever it
// returns, it has healed every fault. It stops with Drain's error when the lock does
// not recover from one.
func (p *Plan) Run(ctx context.Context, stage Stage, workload Workload, deadline time.Time) error {
	stage.Setting = p.setting
	r := &run{Plan: p, stage: stage, workload: workload, owed: slices.Clone(p.asked)}
	calm := 300 * time.Millisecond // the report needs some to set the faults against
	for round, next := range p.series() {
		if round > patientRounds {
			r.owed = nil // the trial will be inconclusive, unless they are yet confirmed
		}
		spare := time.Until(deadline) - calm - p.timeFor(r.owed, pattern.shows)
		switch {
		case round == 1 && next.isDue(r.owed), next.shows(r.owed) && !next.rare, spare >= p.estimate(next):
		case len(r.owed) == 0:
			return nil
		default:
			continue
		}
		if calm > 0 {
			workload.Calm(ctx, calm)
		}
		if err := r.playPattern(ctx, next); err != nil {
			return err
		}
		calm = p.calm(next)
	}
	return nil
}

func (r *run) playPattern(ctx context.Context, next pattern) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	defer r.takeOver()()
	nth := 1
	if next.tail != "" { // a rehearsal counts the messages
		seen, err := r.play(ctx, next.script(script.MaxNth, false))
		if err != nil {
			return err
		}
		nth = min(max(seen, 1), longestWalk)
	}
	for ; ; nth++ {
		seen, err := r.play(ctx, next.script(nth, true))
		if err != nil || !next.walks() || seen < nth || nth == longestWalk {
			return err
		}
	}
}

// takeOver sets the load aside for scripts, and returns what brings it back.
func (r *run) takeOver() (handBack func()) {
	mark := func(edge history.Type) {
		r.stage.Recorder.Record(history.Event{Worker: history.NoWorker, Op: history.Steer, Type: edge})
	}
	mark(history.Invoke)
	r.workload.Steer(true)
	return func() {
		r.workload.Steer(false)
		for worker := range r.stage.Clients.Count() {
			r.stage.Clients.Park(worker, false)
		}
		mark(history.OK)
	}
}

// play returns how many messages the script's first aim saw.
func (r *run) play(ctx context.Context, s script.Script) (seen int, err error) {
	if err := r.stage.Clients.Drain(ctx); err != nil {
		return 0, err
	}
	if err := r.cast(ctx, s); err != nil {
		return 0, err
	}
	if r.setting.Model == readWrite && r.plays%2 == 1 {
		s = withReader(s)
	}
	r.stage.Wave = NewWave(1)
	p := newPlayer(r.stage)
	err = p.play(ctx, s)
	for _, f := range p.faults {
		if f.felt() {
			r.owed = without(r.owed, []Spec{f.spec})
		}
	}
	r.plays, r.stage.faultsBefore = r.plays+1, r.stage.faultsBefore+len(p.faults)
	if len(p.aims) > 0 {
		seen = p.aims[0].trap.Seen()
	}
	return seen, err
}

// cast gives the script's parts to clients in turn, and makes the other workers its crowd.
func (r *run) cast(ctx context.Context, s script.Script) error {
	free := make([]int, r.stage.Clients.Count())
	for i := range free {
		free[i] = (i + r.plays + int(uint64(r.seed)%uint64(len(free)))) % len(free)
	}
	free = r.stage.byThread(free)
	perClient := len(r.stage.Clients.Threads(0))
	suitsA, err := r.nearTarget(ctx, s)
	detached := Detached(s)
	r.stage.Cast = map[script.Actor]int{}
	for _, client := range slices.Concat(detached, s.Clients()) {
		if _, done := r.stage.Cast[client]; done {
			continue
		}
		fits := func(worker int) bool {
			return worker < r.setting.Detached()*perClient || !slices.Contains(detached, client)
		}
		i := slices.IndexFunc(free, func(worker int) bool {
			return fits(worker) && worker%perClient == 0 && (client != "a" || suitsA(worker))
		})
		if i < 0 {
			i = slices.IndexFunc(free, fits)
		}
		r.stage.Cast[client] = free[i]
		free = slices.Delete(free, i, i+1)
	}
	// With all permits but one taken, a semaphore is the mutex that the script was written for.
	crowd := max(0, len(free)-max(0, r.setting.Permits-1))
	r.stage.Crowd, r.stage.ballast = free[:crowd], free[crowd:]
	withA := func(worker int) bool { return r.stage.first(worker) == r.stage.first(r.stage.Cast["a"]) }
	if s.Has(script.Stall) && perClient > 1 { // it aims at the last message of a's own call, so a's other threads keep quiet
		r.stage.Crowd = slices.DeleteFunc(r.stage.Crowd, withA)
	} else if i := slices.IndexFunc(r.stage.Crowd, withA); i > 1 && perClient > 1 {
		free[1], free[i] = free[i], free[1] // or it might be too far back to ask at all
	}
	return err
}

// nearTarget says which workers talk to the kind of node that the script hits, since
// a holder has most to fear from that one.
func (r *run) nearTarget(ctx context.Context, s script.Script) (near func(worker int) bool, err error) {
	i := slices.IndexFunc(s.Steps, func(step script.Step) bool { return step.Who == script.Leader || step.Who == script.Follower })
	if i < 0 {
		return func(int) bool { return true }, nil
	}
	leader, err := r.stage.Servers.AwaitLeader(ctx)
	return func(worker int) bool {
		return (r.stage.Clients.Link(worker).Traffic().Route == leader) == (s.Steps[i].Who == script.Leader)
	}, err
}
