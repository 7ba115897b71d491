package random

import (
	"slices"

	"lockbench/script"
)

type client struct {
	name  script.Actor
	phase phase
	// asked is set by its first acquire, and hit by a fault on its link.
	asked, hit     bool
	frozen, killed bool
}

// A phase is where a client is with every correct lock.
type phase int

const (
	idle phase = iota
	waiting
	holding
	// unsure is for good: it depends on the lock whether the client holds, or has left a claim behind.
	unsure
)

func (d *draft) isHeld() bool {
	return slices.ContainsFunc(d.clients, func(c *client) bool { return c.phase == holding })
}

// isAlone says whether nobody else can be in the client's way.
func (d *draft) isAlone(c *client) bool {
	return !slices.ContainsFunc(d.clients, func(other *client) bool { return other != c && other.phase != idle })
}

func (d *draft) acquire(c *client) {
	d.do(c, script.Step{Verb: script.Acquire})
	c.asked = true
	if d.isAlone(c) {
		c.enter(holding)
	} else {
		c.enter(waiting)
	}
}

func (d *draft) release(c *client) {
	d.do(c, script.Step{Verb: script.Release})
	c.enter(idle)
}

func (d *draft) cancel(c *client) {
	d.fault(c, script.Step{Verb: script.Cancel})
	c.enter(idle)
}

// wait gives the lock time to reach a waiter. Which of two it would reach depends on the lock.
func (d *draft) wait(leases float64) {
	d.steps = append(d.steps, script.Step{Verb: script.Wait, Leases: leases})
	d.waited += leases
	for _, c := range d.clients {
		if c.phase == waiting && d.isAlone(c) {
			c.enter(holding)
		}
	}
}

func (c *client) enter(next phase) {
	if c.hit {
		next = unsure
	}
	c.phase = next
}
