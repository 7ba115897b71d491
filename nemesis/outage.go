package nemesis

import (
	"context"
	"fmt"
	"slices"
	"time"

	"lockbench/script"
)

// lasts says that a fault takes servers or a client away until it is healed.
func (s Spec) lasts() bool {
	return slices.Contains([]Kind{Pause, Partition, Kill, CutClient, PauseClient, KillClient}, s.Kind)
}

// Outages lists each target of the request's faults that has an outage to time. A fault
// that is named must have one.
func (r Request) Outages(setting Setting) ([]Spec, error) {
	for _, spec := range r.named {
		if !spec.lasts() {
			return nil, fmt.Errorf("the fault %s takes no server or client away, so it has no outage to time: "+
				"use pause, partition, kill, cut-client, pause-client or kill-client", spec)
		}
	}
	_, shaped, err := r.resolve(setting)
	return slices.DeleteFunc(shaped, func(spec Spec) bool { return !spec.lasts() }), err
}

// UsualOutages are the leader killed, the leader cut off and the holder killed, as far as the
// request includes them, and then any other that it names with a target. Among independent
// nodes, one stands for the leader. It says why each that cannot apply is left out.
func (r Request) UsualOutages(setting Setting) (specs []Spec, leftOut []string) {
	chief := Leader
	if setting.Topology.Independent {
		chief = Minority
	}
	for _, spec := range slices.Concat([]Spec{{Kill, chief}, {Partition, chief}, {KillClient, Holder}}, r.named) {
		if !r.includes(spec) || !spec.lasts() || spec.Shape == "" || slices.Contains(specs, spec) {
			continue
		}
		if err := setting.refusal(spec); err != nil {
			leftOut = append(leftOut, fmt.Sprintf("%s was not tried: %v.", spec, err))
		} else {
			specs = append(specs, spec)
		}
	}
	return specs, leftOut
}

// Outage applies one fault again and again. Unlike a run, it keeps the workers asking for the
// lock for as long as the fault lasts, so that any time with no grant is the lock's own.
type Outage struct {
	run
	pattern pattern
}

// Try is one fault of an Outage.
type Try struct {
	// Fault is its ID in the history.
	Fault int
	// UntilHealed says that the lock did not recover while the fault was in force.
	UntilHealed bool
}

// Outage takes a plan of one fault from Outages or UsualOutages.
func (p *Plan) Outage(stage Stage, workload Workload) *Outage {
	stage.Setting = p.setting
	return &Outage{run{Plan: p, stage: stage, workload: workload}, pattern{steps: p.setting.onset(p.shaped[0])}}
}

// onset applies a fault, and waits until all that it sets off has begun: a failover,
// and the end of the leases that ran before.
func (s Setting) onset(spec Spec) string {
	fault := string(spec.Shape) + " " + string(spec.Kind)
	switch {
	case spec == Spec{Partition, OneWay} && s.Topology.Independent:
		fault = "minority partition out"
	case spec == Spec{Partition, OneWay}:
		fault = "leader partition out"
	case spec.Shape == Bridge:
		fault = "servers bridge"
	case spec.Shape == OneWay:
		fault = "a cut requests"
	case !spec.hitsServers():
		fault = "a " + string(map[Kind]script.Verb{CutClient: script.Cut, PauseClient: script.Freeze, KillClient: script.Kill}[spec.Kind])
	}
	switch {
	case spec.hitsServers():
		return join("crowd hammer; wait 0.1", fault, "wait failover; wait 1.1")
	case spec.Shape == Waiter:
		return join("b acquire; a acquire; crowd hammer; wait 0.02", fault, "b release; wait 1.1")
	default:
		return join("a acquire; crowd hammer; wait 0.02", fault, "wait 1.1")
	}
}

// Try keeps the fault in force until the lock is being granted again, or has not been for as long
// as patience. Whatever it returns, it has healed the fault. If that does not help either, it
// returns the try with Drain's error.
func (o *Outage) Try(ctx context.Context, patience time.Duration) (Try, error) {
	const calm = 500 * time.Millisecond
	o.workload.Calm(ctx, calm)
	defer o.takeOver()()
	try := Try{Fault: o.stage.faultsBefore + 1}
	o.stage.lastly = func(ctx context.Context, p *player) error {
		try.UntilHealed = !p.awaitGrants(ctx, patience)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		p.provokeCuts(ctx)
		return p.mend(ctx, anyFault) // the ending would stop the crowd first
	}
	if _, err := o.play(ctx, o.pattern.script(0, true)); err != nil || o.stage.faultsBefore >= try.Fault {
		return try, err
	}
	return Try{}, nil // there was no such server
}

// awaitGrants wants more than one, since a queue may move until it comes to an orphan.
func (p *player) awaitGrants(ctx context.Context, patience time.Duration) bool {
	const most = 32
	total := func() (grants int) {
		for worker := range p.Clients.Count() {
			grants += p.grants(worker)
		}
		return grants
	}
	for range min(2*p.Clients.Count(), most) {
		before := total()
		if !p.await(ctx, patience, func() bool { return total() > before }) {
			return false
		}
	}
	return true
}
