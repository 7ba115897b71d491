// Package script holds faults as data: a few steps by a few named clients, with
// times in leases, which a person can read and write. A script leaves no choice
// to chance and knows no recipe. The package is pure; package nemesis plays it.
package script

import (
	"cmp"
	"slices"
)

// The limits of a script.
const (
	MaxSteps = 100
	// MaxClients counts the named ones, without the crowd.
	MaxClients = 8
	// MaxCrowd is the largest size that a script can give its crowd.
	MaxCrowd = 100
	// MaxNth is the furthest message that a step can aim at.
	MaxNth = 100
	// MaxLeases bounds all the waits and holds of a script together, and the
	// lateness of one message.
	MaxLeases = 100
	// MaxClockStep bounds the step of a clock, in leases.
	MaxClockStep = 100_000
	MaxKeyBytes  = 1000
)

// Script is a series of steps.
type Script struct{ Steps []Step }

// Step is one line of a script. A field that its verb does not take is zero.
type Step struct {
	// Who is empty in a Wait.
	Who  Actor
	Verb Verb
	// Key is what the step asks for. It is empty for the usual key.
	Key string
	// Way and Nth aim at one message, counted from 1. With no Nth, a Way makes a
	// Cut or a Partition one-way.
	Way Way
	Nth int
	// Leases is a length of time, or the step of a clock, which may be negative.
	Leases float64
	// Until is what a Wait with no Leases waits for.
	Until Event
	// Count is how many clients a Size gives the crowd.
	Count int
}

// Actor is whom a step is about: a client, named by one letter; a further thread
// of one, such as a2; or one of these.
type Actor string

// The actors that are not one client.
const (
	// Crowd is all the clients that the script does not name.
	Crowd    Actor = "crowd"
	Leader   Actor = "leader"
	Follower Actor = "follower"
	// Minority is one of several independent nodes.
	Minority Actor = "minority"
	Majority Actor = "majority"
	Servers  Actor = "servers"
)

// IsClient says whether the actor is one named client, or a thread of one.
func (a Actor) IsClient() bool { return len(a) == 1 || a.IsThread() }

// IsThread says whether the actor is a further thread of a client, which is its own first.
func (a Actor) IsThread() bool { return len(a) == 2 }

// Client is that of a thread, or else the actor itself.
func (a Actor) Client() Actor {
	if a.IsThread() {
		return a[:1]
	}
	return a
}

// IsServer says whether the actor is one or more servers.
func (a Actor) IsServer() bool { return len(a) > 2 && a != Crowd }

// Verb is what a step does.
type Verb string

// The verbs.
const (
	Wait Verb = "wait"

	Acquire Verb = "acquire"
	Release Verb = "release"
	Cancel  Verb = "cancel"
	Hold    Verb = "hold"
	Hammer  Verb = "hammer"
	Size    Verb = "size"

	Read      Verb = "read"
	Write     Verb = "write"
	Downgrade Verb = "downgrade"
	Campaign  Verb = "campaign"
	Resign    Verb = "resign"
	Observe   Verb = "observe"

	Freeze Verb = "freeze"
	Thaw   Verb = "thaw"
	Kill   Verb = "kill"
	Clock  Verb = "clock"

	Cut       Verb = "cut"
	Strand    Verb = "strand"
	Reset     Verb = "reset"
	Drop      Verb = "drop"
	Stall     Verb = "stall"
	Deliver   Verb = "deliver"
	Slow      Verb = "slow"
	Blackhole Verb = "blackhole"
	Heal      Verb = "heal"

	Pause        Verb = "pause"
	Partition    Verb = "partition"
	Bridge       Verb = "bridge"
	FlushScripts Verb = "flush-scripts"
	Compact      Verb = "compact"
	WrapSequence Verb = "wrap-sequence"
)

// asking are the verbs that ask for the lock.
var asking = []Verb{Acquire, Read, Write, Campaign}

// Asks says whether the verb asks for the lock.
func (v Verb) Asks() bool { return slices.Contains(asking, v) }

// Releases says whether the verb gives it up.
func (v Verb) Releases() bool { return v == Release || v == Resign }

// Way is one direction of a link.
type Way uint8

// The ways, as a client or a partitioned node sees them. The zero Way is both.
const (
	// Out is what it sends: a client's requests.
	Out Way = iota + 1
	// In is what it receives: a client's replies.
	In
)

// Event is something that a Wait can wait for.
type Event string

// The events.
const (
	// Grant is a hold by a client that no fault has hit.
	Grant Event = "grant"
	// Message is the coming of every message that a step has aimed at.
	Message Event = "message"
	// Failover is a new leader, or the time that one would take.
	Failover Event = "failover"
)

// Clients lists the named clients in alphabetical order, each followed by its threads.
func (s Script) Clients() []Actor {
	var clients []Actor
	for _, step := range s.Steps {
		if step.Who.IsClient() {
			clients = append(clients, step.Who.Client(), step.Who)
		}
	}
	slices.Sort(clients)
	return slices.Compact(clients)
}

// HitsServers says whether any step is about servers.
func (s Script) HitsServers() bool {
	return slices.ContainsFunc(s.Steps, func(step Step) bool { return step.Who.IsServer() })
}

// UsualCrowd is enough for a successor, one to barge in on it, and a queue.
const UsualCrowd = 6

// CrowdSize is 0 for a script without a crowd.
func (s Script) CrowdSize() int {
	for _, step := range s.Steps {
		if step.Who == Crowd {
			return cmp.Or(step.Count, UsualCrowd)
		}
	}
	return 0
}

// Waited is all the time that the steps let pass, in leases.
func (s Script) Waited() (leases float64) {
	for _, step := range s.Steps {
		leases += step.Waits()
	}
	return leases
}

// Waits is the time that a step lets pass, in leases. That is 0 if it waits for an event.
func (s Step) Waits() float64 {
	if s.Verb == Wait || s.Verb == Hold {
		return s.Leases
	}
	return 0
}

// Has says whether any step has one of the verbs.
func (s Script) Has(verbs ...Verb) bool {
	return slices.ContainsFunc(s.Steps, func(step Step) bool { return slices.Contains(verbs, step.Verb) })
}
