// Package random makes short scripts with faults on links and clients, for benchmarks and property tests.
package random

import (
	"math/rand/v2"
	"slices"

	"lockbench/script"
)

const (
	minSteps, maxSteps = 3, 8
	// maxWaited bounds the sum of the waits, in leases.
	maxWaited = 2
)

var waits = []float64{0.2, 0.5, 1.2}

// Random returns a valid script of 3 to 8 steps, in which two or three clients acquire and at least one
// meets a fault. Its waits add up to at most two leases. Only one client is frozen, killed or has its
// clock stepped. Most steps can happen on any correct lock, but one may aim at a message that never comes.
func Random(random *rand.Rand) script.Script {
	for {
		d := draft{random: random, size: minSteps + random.IntN(maxSteps-minSteps+1)}
		for _, name := range []script.Actor{"a", "b", "c"}[:2+random.IntN(2)] {
			d.clients = append(d.clients, &client{name: name})
		}
		for d.room() > 0 {
			pick(random, d.moves())()
		}
		d.steps = append(d.steps, d.owed...)
		if d.faults > 0 && d.clients[1].asked {
			return script.Script{Steps: d.steps}
		}
	}
}

// A draft is a script so far, and where it leaves the clients of a correct lock.
type draft struct {
	random  *rand.Rand
	size    int
	clients []*client
	steps   []script.Step
	// owed has a deliver for each stall, and a thaw for each freeze.
	owed   []script.Step
	waited float64
	faults int
	// victim is the one client whose process has faults.
	victim *client
}

func (d *draft) room() int { return d.size - len(d.steps) - len(d.owed) }

// moves lists what may come next. The more often a move is listed, the likelier it is.
func (d *draft) moves() []func() {
	var moves []func()
	offer := func(weight int, allowed bool, move func()) {
		if allowed {
			moves = append(moves, slices.Repeat([]func(){move}, weight)...)
		}
	}
	if len(d.steps) > 0 && d.steps[len(d.steps)-1].Verb != script.Wait {
		for _, leases := range waits {
			offer(4, d.waited+leases <= maxWaited, func() { d.wait(leases) })
		}
	}
	offer(3, len(d.owed) > 0, d.repay)
	for _, c := range d.clients {
		if c.killed || c.frozen {
			continue
		}
		offer(10, c.phase == idle, func() { d.acquire(c) })
		offer(4, c.phase == holding, func() { d.release(c) })
		offer(2, c.phase == waiting && d.isHeld(), func() { d.cancel(c) })
		offer(5, (c.phase == idle || c.phase == holding) && !c.hit && d.room() >= 2, func() { d.aim(c) })
		offer(3, c.phase != idle && !c.hit, func() { d.hitLink(c) })
		offer(2, c.phase != idle && (d.victim == nil || d.victim == c), func() { d.hitProcess(c) })
		if !c.asked {
			break // clients come in alphabetical order
		}
	}
	offer(1, len(moves) == 0, func() { d.size = len(d.steps) + len(d.owed) })
	return moves
}

func (d *draft) do(c *client, step script.Step) {
	step.Who = c.name
	d.steps = append(d.steps, step)
}

// fault also notes the step that the fault calls for later.
func (d *draft) fault(c *client, step script.Step) {
	d.do(c, step)
	d.faults++
	switch step.Verb {
	case script.Stall:
		d.owed = append(d.owed, script.Step{Who: c.name, Verb: script.Deliver})
	case script.Freeze:
		d.owed = append(d.owed, script.Step{Who: c.name, Verb: script.Thaw})
	}
}

// aim arms a fault, and follows it with the call that causes its message.
func (d *draft) aim(c *client) {
	verbs := []script.Verb{script.Drop, script.Slow, script.Blackhole}
	if d.room() >= 3 {
		verbs = append(verbs, script.Stall, script.Stall)
	}
	nth, call := 1, d.release
	if c.phase == idle {
		// A release is often one message, and cannot be cancelled.
		verbs, nth, call = append(verbs, script.Cancel), pick(d.random, []int{1, 1, 1, 2}), d.acquire
	}
	step := script.Step{Verb: pick(d.random, verbs), Way: pick(d.random, []script.Way{script.Out, script.In}), Nth: nth}
	if step.Verb == script.Slow {
		step.Leases = pick(d.random, waits)
	}
	d.fault(c, step)
	c.hit = true
	call(c)
}

func (d *draft) hitLink(c *client) {
	step := pick(d.random, []script.Step{
		{Verb: script.Cut},
		{Verb: script.Cut, Way: script.Out},
		{Verb: script.Cut, Way: script.In},
		{Verb: script.Reset},
		{Verb: script.Reset},
		{Verb: script.Slow, Leases: 0.1},
	})
	d.fault(c, step)
	c.hit, c.phase = true, unsure
}

func (d *draft) hitProcess(c *client) {
	steps := []script.Step{{Verb: script.Clock, Leases: pick(d.random, []float64{-10, -2, 2, 10})}}
	if d.room() >= 2 {
		steps = append(steps, script.Step{Verb: script.Freeze}, script.Step{Verb: script.Freeze})
	}
	if !slices.ContainsFunc(d.owed, func(step script.Step) bool { return step.Who == c.name }) {
		steps = append(steps, script.Step{Verb: script.Kill})
	}
	step := pick(d.random, steps)
	d.fault(c, step)
	d.victim, c.frozen, c.killed = c, step.Verb == script.Freeze, step.Verb == script.Kill
	if step.Verb != script.Clock {
		c.phase = unsure
	}
}

func (d *draft) repay() {
	step := d.owed[0]
	d.steps, d.owed = append(d.steps, step), d.owed[1:]
	if step.Verb == script.Thaw {
		d.victim.frozen = false
	}
}

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }
