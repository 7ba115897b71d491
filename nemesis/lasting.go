package nemesis

import (
	"context"
	"slices"
	"time"

	"lockbench/history"
	"lockbench/internal/clock"
	"lockbench/link"
)

// cast says who plays which part in a scene.
type cast struct {
	holder, waiter int
	// victims are those of the two that a fault hits.
	victims []int
	// nodes are the ones that a server fault hits.
	nodes []int
}

func (c cast) victim(spec Spec) int {
	if spec.Shape == Waiter {
		return c.waiter
	}
	return c.holder
}

// lasting plays faults that stay in force for a while: on servers, on a holder,
// on the next waiter, or on several of them.
func (r *runner) lasting(ctx context.Context, s scene) error {
	c, err := r.cast(ctx, s)
	if err != nil {
		return err
	}
	if s.held || len(c.victims) > 0 {
		if err := r.stage(ctx, c); err != nil {
			return err
		}
	}
	var cuts []*link.Cut
	for _, spec := range s.faults {
		switch victim := c.victim(spec); spec.Kind {
		case CutClient:
			cuts = append(cuts, r.cutClient(s, spec, victim))
		case PauseClient:
			err = r.pauseClient(ctx, spec, victim)
		case KillClient:
			err = r.killClient(spec, victim)
		default:
			err = r.hitServers(ctx, s, spec, c.nodes)
		}
		if err != nil {
			return err
		}
	}
	if len(r.killed) > 0 {
		return r.recover(ctx, c.victims...) // nothing is left to heal
	}

	r.dwell(ctx, s, c)
	if silent := func() bool { return slices.ContainsFunc(cuts, func(cut *link.Cut) bool { return !cut.Held() }) }; silent() {
		// A client with no heartbeat feels a cut only once the lock moves.
		r.keepAll(false)
		clock.Await(ctx, r.lease/2, func() bool { return !silent() })
	}
	if err := r.heal(ctx); err != nil {
		return err
	}
	r.linger(ctx, s, c.victims...)
	return r.recover(ctx, c.victims...)
}

func (r *runner) cast(ctx context.Context, s scene) (c cast, err error) {
	eligible := r.clients.Count()
	if slices.ContainsFunc(s.faults, func(spec Spec) bool { return spec.Kind.hitsProcesses() }) {
		eligible = Detached
	}
	c.holder = s.pick % eligible
	if lead := s.faults[0]; lead.Kind.hitsServers() {
		if c.nodes, err = r.chooseNodes(ctx, s, lead); err != nil {
			return c, err
		}
		// A holder has most to fear from the node that it talks to.
		for i := range eligible {
			if worker := (s.pick + i) % eligible; r.clients.Link(worker).Traffic().Route == c.nodes[0] {
				c.holder = worker
				break
			}
		}
	}
	c.waiter = (c.holder + 1) % eligible
	for _, spec := range s.faults {
		if !spec.Kind.hitsServers() {
			c.victims = append(c.victims, c.victim(spec))
		}
	}
	return c, nil
}

// stage seats the holder, with the waiter next in line and a crowd behind.
func (r *runner) stage(ctx context.Context, c cast) error {
	if err := r.clients.Drain(ctx); err != nil {
		return err
	}
	if err := r.seat(ctx, c.holder); err != nil {
		return err
	}
	if !slices.Contains(c.victims, c.waiter) {
		r.crowd(ctx, c.holder)
		return nil
	}
	settled := r.settling(c.waiter)
	r.clients.Admit(c.waiter)
	clock.Await(ctx, settleLimit, settled)
	r.crowd(ctx, c.holder, c.waiter)
	return nil
}

// dwell lets the faults take their effect.
func (r *runner) dwell(ctx context.Context, s scene, c cast) {
	since := time.Now()
	switch {
	case len(c.nodes) > 0:
		failover, rest := r.outage(s)
		if s.keeps {
			// The grant to keep is one that the other nodes have not heard of.
			clock.Sleep(ctx, failover/20)
			r.keepAll(true)
			if s.faults[0] == (Spec{Partition, Leader}) && r.setting.watched() {
				r.strandHolder(ctx, c.nodes[0])
			}
		}
		r.awaitFailover(ctx, s, c.nodes[0], failover)
		// In running traffic it shows who is served; then long holds show if two are.
		clock.Sleep(ctx, rest*2/3)
		r.keepAll(true)
		clock.Sleep(ctx, rest/3)
		if len(c.victims) > 0 {
			clock.Sleep(ctx, time.Until(since.Add(r.lease*11/10)))
		}
	case slices.Contains(c.victims, c.holder):
		r.outlastLease(ctx, since, c.victims...)
	case s.held:
		clock.Sleep(ctx, r.lease*5/4)
	default:
		// The lock passes to a waiter that cannot take it, and has to pass on.
		r.clients.Keep(c.holder, false)
		clock.Await(ctx, settleLimit, func() bool { return r.idle(c.holder) })
		r.clients.Keep(c.holder, true)
		r.clients.Admit(c.holder)
		r.outlastLease(ctx, since, c.victims...)
	}
}

func (r *runner) beginOn(spec Spec, victim int, step string) *strike {
	var phases []history.Phase
	if phase := r.phase(victim); phase != "" {
		phases = append(phases, phase)
	}
	return r.begin(spec, workerName(victim), step, phases...)
}

func (r *runner) cutClient(s scene, spec Spec, victim int) *link.Cut {
	direction, step := link.Both, ""
	if spec.Shape == OneWay {
		direction, step = link.Requests, "requests only"
		if s.pick&(1<<8) != 0 {
			direction, step = link.Replies, "replies only"
		}
	}
	fault := r.beginOn(spec, victim, step)
	cut := r.clients.Link(victim).Cut(direction)
	fault.undo = func(context.Context) (bool, error) {
		cut.Heal()
		return cut.Held(), nil
	}
	return cut
}

func (r *runner) pauseClient(ctx context.Context, spec Spec, victim int) error {
	fault := r.beginOn(spec, victim, "")
	err := r.clients.Freeze(ctx, victim)
	fault.undo = func(context.Context) (bool, error) { return err == nil, r.clients.Thaw(victim) }
	return err
}

func (r *runner) killClient(spec Spec, victim int) error {
	fault := r.beginOn(spec, victim, "")
	err := r.clients.Kill(victim)
	fault.confirmed, r.killed = err == nil, append(r.killed, victim)
	return err
}
