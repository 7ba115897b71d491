package nemesis

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"lockbench/history"
)

// fault is one that has begun.
type fault struct {
	step   step
	spec   Spec
	detail history.FaultDetail
	// undo heals a fault on this play's own links or workers. A fault on servers or
	// on a process has a shared effect, which the wave undoes.
	undo   func()
	shared *effect
	// felt says whether its effect has been seen, and unfelt what to say if not.
	felt   func() bool
	unfelt string

	healed, ended bool
}

func always() bool { return true }

// begin records a fault on a client, which the caller then applies.
func (p *player) begin(s step, detail string, felt func() bool) *fault {
	spec, phase, target := s.spec, p.clientPhase(s.worker), p.first(s.worker)
	if spec.hitsOneCall() {
		phase, target = p.phase(s.worker), s.worker
	}
	if phase == history.Waiting && !p.someone(history.Holding, p.others(s.worker)) {
		phase = history.Granting
	}
	var phases []history.Phase
	if phase != "" {
		phases = append(phases, phase)
		if spec.Shape == "" && spec.Kind != LongHold {
			spec.Shape = map[bool]Shape{true: Holder, false: Waiter}[phase == history.Holding || phase == history.Releasing]
		}
	}
	return p.enter(&fault{step: s, spec: spec, felt: felt, detail: history.FaultDetail{
		Target: fmt.Sprintf("worker %d", target), Step: detail, Phases: phases,
	}})
}

// beginOn records a fault on servers, or on many clients.
func (p *player) beginOn(s step, target, detail string, felt func() bool) *fault {
	return p.enter(&fault{step: s, spec: s.spec, felt: felt, detail: history.FaultDetail{
		Target: target, Step: detail, Phases: p.phases(),
	}})
}

func (p *player) enter(f *fault) *fault {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.faults = append(p.faults, f)
	f.detail.ID, f.detail.Kind, f.detail.Shape = p.faultsBefore+len(p.faults), string(f.spec.Kind), string(f.spec.Shape)
	for _, worker := range p.hitBy(f) {
		if !slices.Contains(p.victims, worker) {
			p.victims = append(p.victims, worker)
		}
	}
	p.record(history.Fault, history.Invoke, &history.Detail{Fault: &f.detail})
	return f
}

// hitsOneCall says that the fault leaves the other threads of a client alone.
func (s Spec) hitsOneCall() bool { return s.Kind == Cancel || s.Kind == LongHold }

// hitBy lists the workers of a fault on one client.
func (p *player) hitBy(f *fault) []int {
	switch {
	case f.step.worker == history.NoWorker:
		return nil
	case f.spec.hitsOneCall():
		return []int{f.step.worker}
	}
	return p.Clients.Threads(f.step.worker)
}

// inForce lists the faults that match and have not ended, the latest first.
func (p *player) inForce(matches func(*fault) bool) (faults []*fault) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, f := range slices.Backward(p.faults) {
		if !f.ended && matches(f) {
			faults = append(faults, f)
		}
	}
	return faults
}

func anyFault(*fault) bool { return true }

func onServers(f *fault) bool { return f.spec.hitsServers() }

// heal undoes faults. They are not over until finish says so.
func (p *player) heal(ctx context.Context, faults []*fault) (err error) {
	for _, f := range faults {
		if f.healed {
			continue
		}
		f.healed = true
		if f.shared != nil && f.shared.undo != nil {
			p.Wave.meet(nil) // so that undo records nothing long before it happens
		}
		if f.undo != nil {
			f.undo()
		}
		if f.shared != nil && f.shared.undo != nil {
			p.Wave.meet(func() *effect { return f.shared.heal(ctx) })
			err = errors.Join(err, f.shared.err)
		}
	}
	return err
}

// finish records healed faults as over, once the servers are healthy: the progress
// bound starts from there.
func (p *player) finish(ctx context.Context, faults []*fault) (err error) {
	if slices.ContainsFunc(faults, onServers) {
		err = p.Wave.meet(func() *effect { return &effect{err: p.Servers.AwaitHealthy(ctx)} }).err
	}
	p.recordEnds(faults)
	return err
}

func (p *player) recordEnds(faults []*fault) {
	for _, f := range slices.Backward(faults) {
		f.ended = true
		felt := f.felt()
		f.felt = func() bool { return felt } // what comes later is not its effect
		if felt {
			p.record(history.Fault, history.OK, &history.Detail{Fault: &f.detail})
			continue
		}
		why := cmp.Or(f.unfelt, cmp.Or(f.shared, &effect{}).missed, "its effect was not seen")
		p.record(history.Fault, history.Fail, &history.Detail{Fault: &f.detail, Error: why})
		p.miss(f.step, why)
	}
}

// mend heals the faults that match, and ends them.
func (p *player) mend(ctx context.Context, matches func(*fault) bool) error {
	faults := p.inForce(matches)
	if err := p.heal(ctx, faults); err != nil {
		return err
	}
	err := p.finish(ctx, faults)
	p.settle(ctx)
	return err
}

func (p *player) healClient(ctx context.Context, s step) error {
	p.disarm(func(a *aim) bool { return a.step.Who.Client() == s.Who })
	for _, cut := range p.strands[s.worker] {
		cut.Heal()
	}
	return p.mend(ctx, func(f *fault) bool { return f.step.Who.Client() == s.Who })
}

func (p *player) healServers(ctx context.Context, _ step) error { return p.mend(ctx, onServers) }

// uninterrupted is for calls that must not be left half done by an interruption.
func uninterrupted(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
}
