package search

import "lockbench/script"

// situation is a moment in the life of client a: what leads up to it, and the step
// that then makes it send and receive.
type situation struct {
	before, trigger string
	// minor ones are much like another, or have a fault already, and get only the basic sequels.
	minor bool
}

// cycle is long enough for any renewal or heartbeat that can keep a lease.
const cycle = "wait 0.5"

const (
	holding = "a acquire; b acquire"
	waiting = "b acquire; a acquire; c acquire"
)

var situations = []situation{
	// A free lock, for a new client and for one that has had it.
	{"", "a acquire", false},
	{"a acquire; a release", "a acquire", true},
	// Joining the queue, and keeping a place in it.
	{"b acquire", "a acquire", false},
	{waiting, cycle, false},
	// Being handed the lock, after a short wait and after one that is far into a lease.
	{waiting, "b release", false},
	{"b acquire; a acquire; wait 0.8", "b release", true},
	// Seeing the waiter ahead give up, and giving up.
	{"b acquire; c acquire; a acquire", "c cancel", true},
	{waiting, "a cancel", false},
	// Holding, after a free acquire and after a wait.
	{holding, cycle, false},
	{"b acquire; a acquire; wait 0.4; b release; b acquire", cycle, true},
	// Releasing, to waiters and to nobody.
	{holding + "; c acquire", "a release", false},
	{"a acquire", "a release", true},
}

// recoveries are the situations that a first fault brings about. Their messages are the
// reconnect, the retry and the clean-up.
var recoveries = []situation{
	{waiting, "a reset", true},
	{holding, "a reset", true},
	{waiting + "; a freeze; wait 1.3", "a thaw", true},
	{"a acquire; a release; a drop reply 1", "a acquire", true},
	{"b acquire; a drop reply 1", "a acquire", true},
	{waiting + "; a drop reply 1", "b release", true},
	{waiting + "; a drop request 1", "a cancel", true},
	{holding + "; a drop request 1", "a release", true},
}

// learning is the script that shows a situation's messages. A client may pause before it recovers.
func (s situation) learning(recovers bool) script.Script {
	d := steps(s.before).add(s.trigger)
	if recovers {
		d = d.add("wait 0.25")
	}
	return d.script()
}

// aimed is the situation with faults on its messages, up to when those have come.
func (s situation) aimed(recovers bool, aims ...script.Step) draft {
	d := steps(s.before).then(aims...)
	if s.trigger != cycle {
		d = d.add(s.trigger)
	}
	if s.trigger == cycle || recovers {
		d = d.add("wait message")
	}
	return d
}

// acquiring says that a's messages are those of an acquire, which can be cancelled.
func (s situation) acquiring() bool {
	return s.trigger == "a acquire" || s.trigger != "a cancel" && steps(s.before).waits()
}
