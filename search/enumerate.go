package search

import (
	"slices"

	"lockbench/script"
)

// The last message of a situation to aim at. A client that polls has no end of them.
const furthest, furthestInRecovery = 6, 3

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
var blows = steps(`a cut; a cut requests; a cut replies; a reset; a slow 0.2; a freeze; a kill;
	a clock +100; a clock -100`)

// ranked is a script with a weight: the greater, the sooner it tends to be played.
type ranked struct {
	draft
	weight float64
}

// The weights. Most bugs need no more than a plain fault and a basic sequel.
const usual, basic, plain = 1, 3, 5

// blowScripts are each situation with no fault or a blow, and each sequel. They need no learning.
func blowScripts() (scripts []ranked) {
	for _, at := range situations {
		before, trigger := steps(at.before), steps(at.trigger)
		scripts = append(scripts, sequelsOf(before.then(trigger...), script.Step{}, at.minor)...)
		if at.trigger == cycle {
			trigger = nil
		}
		for _, blow := range blows {
			scripts = append(scripts, sequelsOf(before.then(blow).then(trigger...), blow, at.minor || blow.Way != 0)...)
		}
	}
	return slices.Concat(scripts, phaseScripts(), thawScripts(), crowdScripts(), groupScripts(), churnScripts(),
		withPasts(recentPasts, probes), withPasts(longPasts, probes[:plainProbes]))
}

// messageScripts are each fate of each message that was learnt, and each sequel.
func (s *Search) messageScripts(among []situation, recovers bool) (scripts []ranked) {
	most := furthest
	if recovers {
		most = furthestInRecovery
	}
	for _, at := range among {
		learnt := s.learnt[text(at.learning(recovers))].since(len(steps(at.before)))
		for _, aim := range aims(learnt, most) {
			if aim.Verb != script.Cancel || at.acquiring() {
				scripts = append(scripts, sequelsOf(at.aimed(recovers, aim), aim, at.minor)...)
			}
			for _, second := range seconds(aim) {
				if cancels := aim.Verb == script.Cancel || second.Verb == script.Cancel; !recovers && (!cancels || at.acquiring()) {
					scripts = append(scripts, ranked{at.aimed(true, aim, second), basic})
				}
			}
		}
	}
	return scripts
}

// seconds are the faults that may come right after one on a message.
func seconds(first script.Step) draft {
	switch {
	case first.Verb == script.Drop: // each loss has a retry of its own, and the recoveries show only the first's
		return steps("a drop request 1; a cancel request 1")
	case first.Verb == script.Cancel && first.Way == script.Out: // it never hears what became of that request
		return steps("a drop reply 1; a drop reply 2")
	}
	return nil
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

// phaseScripts cut a holder off at each point of its renewal cycle, and of its successor's.
func phaseScripts() (scripts []ranked) {
	for i := 1; i <= 10; i++ {
		within := func(leases float64) script.Step {
			return script.Step{Verb: script.Wait, Leases: float64(int(leases*10)*i) / 100}
		}
		for _, d := range []draft{
			steps("a acquire").then(within(0.4)).add("b acquire"),
			steps(holding).then(within(0.5)),
			steps("b acquire; a acquire").then(within(1.2)).add("b release; b acquire"),
		} {
			scripts = append(scripts, ranked{d.add(pastLease), usual},
				ranked{d.add("a cut").add(pastLease), usual}, ranked{d.add("a cut").add(newcomers), basic})
		}
	}
	return scripts
}

// thawScripts freeze a client for different times, so that each has a thaw of its own. On
// waking, its overdue timers race the messages that have come meanwhile.
func thawScripts() (scripts []ranked) {
	for i := range 8 {
		frozen := script.Step{Verb: script.Wait, Leases: float64(130+5*i) / 100}
		for _, d := range []draft{steps(waiting).add("a freeze; b release"), steps(holding).add("a freeze")} {
			scripts = append(scripts, ranked{d.then(frozen).add("a thaw; wait 0.55"), basic})
		}
	}
	return scripts
}
