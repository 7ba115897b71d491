// Package nemesis plans faults from a seed, then aims, applies, confirms and
// heals each. It works from outside: it steers when workers ask and release and
// watches their links, and knows nothing of the recipe.
package nemesis

import (
	"errors"
	"slices"
	"time"

	"lockbench/cluster"
)

// Kind is what a fault does.
type Kind string

// The kinds of fault.
const (
	Pause       Kind = "pause"
	Partition   Kind = "partition"
	Kill        Kind = "kill"
	CutClient   Kind = "cut-client"
	PauseClient Kind = "pause-client"
	KillClient  Kind = "kill-client"
	DropReply   Kind = "drop-reply"
	Delay       Kind = "delay"
	Cancel      Kind = "cancel"
)

// Shape is whom a fault hits, or how it divides the nodes.
type Shape string

// The shapes. A Majority partition is one that leaves no majority anywhere.
const (
	Leader   Shape = "leader"
	Follower Shape = "follower"
	Minority Shape = "minority"
	Majority Shape = "majority"
	OneWay   Shape = "one-way"
	Bridge   Shape = "bridge"
	Holder   Shape = "holder"
	Waiter   Shape = "waiter"
	Links    Shape = "links"
)

// Description tells users about one kind.
type Description struct {
	Name   Kind    `json:"name"`
	About  string  `json:"about"`
	Shapes []Shape `json:"shapes"`
}

// Kinds describes every kind of fault.
func Kinds() []Description {
	return []Description{
		{Pause, "a server freezes, then resumes", []Shape{Leader, Follower, Minority, Majority}},
		{Partition, "links between servers are cut, then healed", []Shape{Leader, Follower, Minority, Majority, OneWay, Bridge}},
		{Kill, "a server dies and restarts on its data", []Shape{Leader, Follower, Minority, Majority}},
		{CutClient, "a client loses all servers for longer than its lease", []Shape{Holder, Waiter, OneWay}},
		{PauseClient, "a client's process freezes past its lease", []Shape{Holder, Waiter}},
		{KillClient, "a client dies without releasing", []Shape{Holder, Waiter}},
		{DropReply, "a connection breaks at each request and reply in turn", []Shape{Waiter, Holder}},
		{Delay, "one message arrives after the lease, or links get latency", []Shape{Waiter, Holder, Links}},
		{Cancel, "an acquire is given up at each of its steps in turn", []Shape{Waiter}},
	}
}

func (k Kind) hitsServers() bool { return k == Pause || k == Partition || k == Kill }

func (k Kind) hitsProcesses() bool { return k == PauseClient || k == KillClient }

// Setting is what a plan has to work with.
type Setting struct {
	// Topology has no nodes for a lock without servers.
	Topology cluster.Topology
	// OwnServers says that the harness started the servers.
	OwnServers bool
	// Processes says that the first Detached workers can be frozen and killed.
	Processes bool
	Workers   int
	// Lease is the one in effect.
	Lease time.Duration
}

// Detached is how many workers need a process of their own if clients are to be
// frozen or killed: enough for a holder and a waiter.
const Detached = 2

// watched says that helpers depose a leader, and not a quorum of its peers. Such
// a leader goes on serving when it is cut off.
func (s Setting) watched() bool { return len(s.Topology.Nodes) > len(s.Topology.Members()) }

// refusal says why a fault cannot apply, or is nil.
func (s Setting) refusal(spec Spec) error {
	members := len(s.Topology.Members())
	switch {
	case members == 0 && spec.Kind != Cancel:
		return errors.New("this lock lives in one process, with no server or link")
	case spec.Kind.hitsServers() && !s.OwnServers:
		return errors.New("only servers that bench started are faulted, never those of --connect")
	case spec.Kind.hitsProcesses() && !s.Processes:
		return errors.New("the driver runs behind another program, such as ssh or docker exec, where signals do not reach it")
	case !spec.Kind.hitsServers() && s.Workers < 2:
		return errors.New("it needs at least 2 workers")
	case !spec.Kind.hitsServers():
		return nil
	case members == 1 && (spec.Kind == Partition || spec.Shape != Leader):
		return errors.New("there is only one node; where the backend can have several, set --nodes 3")
	case s.Topology.Independent && slices.Contains([]Shape{Leader, Follower}, spec.Shape):
		return errors.New("these nodes are independent and have no leader; use minority or majority")
	case !s.Topology.Independent && spec.Shape == Minority:
		return errors.New("these nodes have a leader; use leader or follower")
	}
	return nil
}
