// Package nemesis plays scripts: it steers the workers through the steps, and
// applies, confirms and heals each fault. It works from outside, on workers,
// links, processes and servers, and knows nothing of the recipe.
//
// play.go is the interpreter, steps.go says which file plays each verb, and
// ending.go is how every script ends. plan.go and patterns.go choose the scripts
// of bench run.
package nemesis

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
	Blackhole   Kind = "blackhole"
	Clock       Kind = "clock"
	LongHold    Kind = "long-hold"

	FlushScripts Kind = "flush-scripts"
	Compact      Kind = "compact"
	WrapSequence Kind = "wrap-sequence"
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
	Servers  Shape = "servers"
	Client   Shape = "client"
	Server   Shape = "server"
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
		{Delay, "one message arrives after the lease, or links get latency", []Shape{Waiter, Holder, Links, Servers}},
		{Cancel, "an acquire is given up at each of its steps in turn", []Shape{Waiter}},
		{Blackhole, "one connection goes silent for good, while new ones work", []Shape{Waiter, Holder}},
		{Clock, "a client's wall clock steps; a server's only by name", []Shape{Client, Server}},
		{LongHold, "a holder keeps the lock for longer than its lease", []Shape{}},
		{FlushScripts, "Redis forgets its scripts", []Shape{}},
		{Compact, "etcd forgets its old revisions", []Shape{}},
		{WrapSequence, "ZooKeeper's sequence numbers reach their limit; only by name", []Shape{}},
	}
}

// specs lists a kind in each of its shapes.
func (d Description) specs() []Spec {
	if len(d.Shapes) == 0 {
		return []Spec{{Kind: d.Name}}
	}
	var specs []Spec
	for _, shape := range d.Shapes {
		specs = append(specs, Spec{d.Name, shape})
	}
	return specs
}

// Spec names a kind of fault, in one shape or, if Shape is empty, in all.
type Spec struct {
	Kind  Kind
	Shape Shape
}

// String is the name that users write, such as partition:leader.
func (s Spec) String() string {
	if s.Shape == "" {
		return string(s.Kind)
	}
	return string(s.Kind) + ":" + string(s.Shape)
}

func (s Spec) covers(other Spec) bool {
	return s.Kind == other.Kind && (s.Shape == "" || s.Shape == other.Shape)
}

// onlyByName says that a fault breaks what nearly every lock states that it
// assumes, or changes the servers for good.
func (s Spec) onlyByName() bool { return s == Spec{Clock, Server} || s.Kind == WrapSequence }

func (s Spec) ofService() bool {
	return s.Kind == FlushScripts || s.Kind == Compact || s.Kind == WrapSequence
}

func (s Spec) hitsServers() bool {
	return s.Kind == Pause || s.Kind == Partition || s.Kind == Kill || s.Shape == Servers || s.Shape == Server || s.ofService()
}

func (s Spec) hitsProcess() bool {
	return s.Kind == PauseClient || s.Kind == KillClient || s == Spec{Clock, Client}
}

// betweenServers says that a fault needs a hold on the links between servers.
func (s Spec) betweenServers() bool { return s.Kind == Partition || s.Shape == Servers }
