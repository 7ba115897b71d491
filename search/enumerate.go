package search

import (
	"slices"

	"lockbench/script"
)

// furthest is the last message of a situation to aim at. A client that polls has no end of them.
const furthest = 6

// fates are what may befall one message: it is lost with its connection, late by part
// of a lease, overtaken, the last before a silence, or in flight at a cancel.
var fates = []script.Step{
	{Who: "a", Verb: script.Drop},
	{Who: "a", Verb: script.Slow, Leases: 0.4},
	{Who: "a", Verb: script.Stall},
	{Who: "a", Verb: script.Blackhole},
	{Who: "a", Verb: script.Cancel},
}

// blows hit the client as a whole.
var blows = steps("a cut; a cut requests; a cut replies; a reset; a freeze; a kill; a clock +3; a clock -3")

// pastLease is a wait in which a lease runs out, and the next client notices.
const pastLease = "wait 1.45"

// sequels are what may come after a fault, the simplest first.
var sequels = []func(draft) draft{
	func(d draft) draft { return d },
	// The fault outlasts the lease, and others want the lock.
	func(d draft) draft { return d.passing().wanting("b", "c").add(pastLease) },
	// The same, and then the client is back while its successor holds.
	func(d draft) draft { return d.passing().wanting("b", "c").add(pastLease).healed().add("wait 0.55") },
	// The client recovers in time, and the lock moves on.
	func(d draft) draft { return d.add(cycle).healed().add("wait 0.2").passing() },
	// It recovers in time, and the holder stays for over a lease.
	func(d draft) draft { return d.wanting("b").add("wait 0.2").healed().add(pastLease) },
	// It loses its place or its lease, is back, and then the lock moves on.
	func(d draft) draft { return d.add(pastLease).healed().add("wait 0.55").passing() },
	// It gives up.
	func(d draft) draft { return d.add("wait 0.1").leaving("a").add("wait 0.1") },
	// It asks again, and only then does the old message land.
	func(d draft) draft { return d.leaving("a").add(cycle).passing().wanting("a", "b").healed() },
	// It is cut off next.
	func(d draft) draft { return d.passing().wanting("b").add("a cut requests; wait 1.6") },
}

// clientScripts are each situation with each fault on each of its messages, or on its
// client, and each sequel.
func (s *Search) clientScripts() (scripts []script.Script) {
	var openings []draft
	for _, at := range situations {
		before, trigger := steps(at.before), steps(at.trigger)
		openings = append(openings, before.then(trigger...))
		for _, blow := range blows {
			openings = append(openings, before.then(blow).then(trigger...))
			if at.trigger == cycle {
				openings = append(openings, before.then(blow))
			}
		}
		if at.trigger == cycle {
			trigger = steps("wait message")
		}
		acquiring := at.trigger == "a acquire" || slices.Index(before.line(), "a") > 0 && at.trigger != "a cancel"
		for _, aim := range aims(s.learnt[at], furthest) {
			if aim.Verb != script.Cancel || acquiring {
				openings = append(openings, before.then(aim).then(trigger...))
			}
		}
	}
	for _, sequel := range sequels {
		s.random.Shuffle(len(openings), func(i, j int) { openings[i], openings[j] = openings[j], openings[i] })
		for _, opening := range openings {
			scripts = append(scripts, sequel(opening).script())
		}
	}
	return scripts
}

// aims are each fate for each of so many messages.
func aims(messages Messages, most int) (all []script.Step) {
	for _, way := range []script.Way{script.Out, script.In} {
		for nth := 1; nth <= min(messages[way], most); nth++ {
			for _, fate := range fates {
				fate.Way, fate.Nth = way, nth
				all = append(all, fate)
			}
		}
	}
	return all
}
