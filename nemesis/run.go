package nemesis

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"lockbench/cluster"
	"lockbench/history"
	"lockbench/link"
)

// Clients is what the nemesis needs of the workers.
type Clients interface {
	Count() int
	// State says what a worker is doing, which is empty if it wants nothing, and
	// how often it has been granted a key.
	State(worker int) (phase history.Phase, grants int)
	// Link is the worker's path to the servers, or nil if there are none.
	Link(worker int) *link.Link

	// Focus sends all new requests to one key.
	Focus(on bool)
	// Park stops a worker from beginning requests, and Admit has it make one.
	Park(worker int, on bool)
	Admit(worker int)
	// Keep has a worker go on holding unless it is told of a loss.
	Keep(worker int, on bool)
	// Cancel gives up a worker's request, and says whether one was waiting.
	Cancel(worker int) bool
	// Drain parks all workers and waits until they have been served.
	Drain(ctx context.Context) error

	// These act on the process of a Detached worker, and return once the effect
	// has been seen.
	Freeze(ctx context.Context, worker int) error
	Thaw(worker int) error
	Kill(worker int) error
	Revive(ctx context.Context, worker int) error
}

// Recorder stamps events.
type Recorder interface {
	Record(history.Event) int64
	// Calm returns after that long, in which the workers run undisturbed.
	Calm(context.Context, time.Duration)
}

// runner plays scenes, on one goroutine.
type runner struct {
	*Plan
	servers  *cluster.Cluster
	clients  Clients
	recorder Recorder
	lease    time.Duration

	faults  int       // begun so far
	inForce []*strike // of the present scene
	killed  []int     // workers to revive after the present scene
}

// Run plays the scenes that fit before the deadline, and at least those that
// try each fault asked for. Whatever it returns, it has healed every fault.
// It stops with Drain's error when the lock does not recover from one.
func (p *Plan) Run(ctx context.Context, servers *cluster.Cluster, clients Clients, recorder Recorder, deadline time.Time) error {
	r := &runner{Plan: p, servers: servers, clients: clients, recorder: recorder, lease: p.setting.Lease}
	// The report needs some calm to set the faults against.
	calm := 300 * time.Millisecond
	for s, required := range p.scenes() {
		if !required && time.Until(deadline) < calm+p.estimate(s) {
			return nil
		}
		if calm > 0 {
			recorder.Calm(ctx, calm)
		}
		if err := r.play(ctx, s); err != nil {
			return err
		}
		calm = p.calm(s)
	}
	return nil
}

func (r *runner) play(ctx context.Context, s scene) (err error) {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	r.mark(history.Invoke)
	defer func() {
		err = errors.Join(err, r.endFaults(ctx))
		r.letGo()
		r.mark(history.OK)
	}()
	r.clients.Focus(true)
	switch lead := s.faults[0]; {
	case s.walks():
		return r.walk(ctx, s)
	case lead.Shape == Links:
		return r.slowLinks(ctx, s)
	case lead.Kind == Delay:
		return r.lateMessage(ctx, s)
	case lead.Kind == DropReply:
		return r.dropRenewal(ctx, s)
	default:
		return r.lasting(ctx, s)
	}
}

func (r *runner) mark(edge history.Type) {
	r.recorder.Record(history.Event{Worker: history.NoWorker, Op: history.Steer, Type: edge})
}

// strike is one fault in force.
type strike struct {
	detail history.FaultDetail
	// undo heals it, and says whether its effect was seen.
	undo              func(context.Context) (confirmed bool, err error)
	healed, confirmed bool
}

// begin records a fault, which the caller then applies and gives its undo.
func (r *runner) begin(spec Spec, target, step string, phases ...history.Phase) *strike {
	r.faults++
	s := &strike{detail: history.FaultDetail{ID: r.faults, Kind: string(spec.Kind), Shape: string(spec.Shape), Target: target, Step: step, Phases: phases}}
	r.inForce = append(r.inForce, s)
	r.recordFault(s, history.Invoke)
	return s
}

func (r *runner) recordFault(s *strike, edge history.Type) {
	r.recorder.Record(history.Event{Worker: history.NoWorker, Op: history.Fault, Type: edge, Detail: &history.Detail{Fault: &s.detail}})
}

// heal undoes the faults in force, also after an interruption.
func (r *runner) heal(ctx context.Context) (err error) {
	ctx, cancel := steadfast(ctx)
	defer cancel()
	for _, s := range slices.Backward(r.inForce) {
		if s.undo != nil && !s.healed {
			var undoErr error
			if s.confirmed, undoErr = s.undo(ctx); undoErr != nil {
				err = errors.Join(err, fmt.Errorf("heal %s of %s: %w", s.detail.Kind, s.detail.Target, undoErr))
			}
			s.healed = true
		}
	}
	return err
}

// endFaults heals, lets kept holders go, and records the faults as over once
// the servers are healthy: the progress bound starts from there.
func (r *runner) endFaults(ctx context.Context) error {
	err := r.heal(ctx)
	r.keepAll(false)
	hitServers := slices.ContainsFunc(r.inForce, func(s *strike) bool { return Kind(s.detail.Kind).hitsServers() })
	if err == nil && hitServers {
		err = r.servers.AwaitHealthy(ctx)
	}
	for _, s := range r.inForce {
		edge := history.Fail
		if s.confirmed {
			edge = history.OK
		}
		r.recordFault(s, edge)
	}
	r.inForce = nil
	return err
}

// recover ends the faults and makes sure that the lock works again. Any other
// activity could clear away an orphan or wake a forgotten waiter, so those who
// wait are served with no new arrivals. Then a bystander has to get the lock
// while the victims stay quiet, and then each victim.
func (r *runner) recover(ctx context.Context, victims ...int) error {
	r.parkAll()
	if err := r.endFaults(ctx); err != nil {
		return err
	}
	if err := r.clients.Drain(ctx); err != nil {
		return err
	}
	if err := r.solo(ctx, r.bystander(victims...)); err != nil {
		return err
	}
	for _, victim := range victims {
		if slices.Contains(r.killed, victim) {
			if err := r.clients.Revive(ctx, victim); err != nil {
				return err
			}
		}
		if err := r.solo(ctx, victim); err != nil {
			return err
		}
	}
	r.killed = nil
	return nil
}

// steadfast is for calls that must not be left half done by an interruption.
func steadfast(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
}
