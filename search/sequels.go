package search

import (
	"slices"

	"lockbench/script"
)

// pastLease is a wait in which a lease runs out, and the next client notices.
const pastLease = "wait 1.45"

// newcomers arrive all through the time in which a lease can run out. A waiter may look
// too seldom to show a narrow overlap, and a newcomer finds the lapse by other code.
const newcomers = `wait 0.66; d acquire; wait 0.06; e acquire; wait 0.06; f acquire; wait 0.06; g acquire;
	wait 0.06; h acquire; wait 0.4`

// unharmed stands for the fault of a script that has none so far.
const unharmed script.Verb = ""

// sequel is what may come after a fault on client a.
type sequel struct {
	// after are the faults for which it differs from a simpler sequel. None means all.
	after []script.Verb
	// basic ones come sooner, and also follow a second fault.
	basic bool
	add   func(draft) draft
}

func verbs(list ...script.Verb) []script.Verb { return list }

var sequels = []sequel{
	{nil, true, func(d draft) draft { return d }},
	// The fault outlasts the lease while others want the lock. Then the client is back.
	{nil, true, func(d draft) draft { return d.passing().wanting("b", "c").add(pastLease).back() }},
	// The lock moves on while the client is held up.
	{verbs(script.Stall, script.Cut, script.Freeze, script.Reset, script.Slow, script.Drop), true,
		func(d draft) draft { return d.passing().healed() }},
	// It loses its place and is back, and only then does the lock move on.
	{verbs(script.Stall, script.Cut, script.Freeze, script.Blackhole, script.Drop, script.Clock, script.Cancel), true,
		func(d draft) draft { return d.unlessFirst(d.add(pastLease).back().passing()) }},
	// It recovers in time, and the lock moves on.
	{verbs(script.Stall, script.Cut, script.Freeze, script.Drop, script.Reset, script.Blackhole), false,
		func(d draft) draft { return d.add(cycle).healed().add("wait 0.2").passing() }},
	// It recovers in time, and the holder stays for over a lease.
	{verbs(script.Stall, script.Cut, script.Freeze), false,
		func(d draft) draft { return d.wanting("b").add("wait 0.2").healed().add(pastLease) }},
	// Others have their turns while it is held up.
	{verbs(script.Stall), false, func(d draft) draft { return d.passing().add("d acquire; d release; d acquire").healed() }},
	// It gives up.
	{verbs(script.Drop, script.Stall, script.Blackhole, script.Cut, script.Reset, script.Slow), false,
		func(d draft) draft { return d.add("wait 0.1").leaving("a").add("wait 0.1") }},
	// It has the lock again and holds on, and meanwhile the old message lands.
	{verbs(script.Stall), true, again},
	{verbs(script.Drop, script.Cancel, script.Cut, unharmed), false, again},
	// It is cut off next.
	{verbs(script.Slow, script.Drop, script.Reset, script.Clock, script.Blackhole), true,
		func(d draft) draft { return d.passing().wanting("b").add("a cut requests; wait 1.6") }},
	{verbs(script.Slow), false, func(d draft) draft { return d.passing().wanting("b").add("a cut requests").add(newcomers) }},
	// The holder ahead of it vanishes.
	{verbs(script.Reset, script.Blackhole, script.Drop, script.Clock, script.Cancel, script.Kill, unharmed), false,
		func(d draft) draft { return d.unlessFirst(d.firstDoes(script.Cut).add(pastLease)) }},
	// It freezes with the message in flight, which no timeout of its own can notice.
	{verbs(script.Stall), false, func(d draft) draft {
		return d.ifPrompt(d.add("a freeze; a deliver").passing().wanting("b", "c").add(pastLease).back())
	}},
	// It dies between two messages.
	{verbs(script.Blackhole), false, func(d draft) draft { return d.ifPrompt(d.add("a kill").wanting("b")) }},
	// Its clock steps while it is out of touch.
	{verbs(script.Cut), false, func(d draft) draft {
		return d.passing().wanting("b").add("wait 0.2; a clock -100; wait 1.3")
	}},
	{verbs(script.Cut), false, func(d draft) draft { return d.add("wait 0.2; a clock +100; wait 0.2").healed().passing() }},
}

func again(d draft) draft {
	return d.leaving("a").add(cycle).emptied().wanting("a", "b").healed().add(pastLease)
}

// sequelsOf continues a script in each way that suits its last fault.
func sequelsOf(opening draft, fault script.Step, minor bool) (scripts []ranked) {
	for _, s := range sequels {
		if s.after != nil && !slices.Contains(s.after, fault.Verb) || minor && !s.basic {
			continue
		}
		next := ranked{s.add(opening), usual}
		if s.basic {
			next.weight = basic
		}
		if !minor && s.basic && slices.Contains(plainFaults, fault.Verb) {
			next.weight *= plain
		}
		scripts = append(scripts, next)
	}
	return scripts
}

var plainFaults = verbs(unharmed, script.Cut, script.Reset, script.Drop, script.Cancel)

// back ends what lasts of a's faults, and gives it the time to act on that.
func (d draft) back() draft {
	if healed := d.healed(); len(healed) > len(d) {
		return healed.add("wait 0.55")
	}
	return d
}

// unlessFirst returns longer if another client is ahead of a, and otherwise d.
func (d draft) unlessFirst(longer draft) draft {
	if line := d.line(); len(line) > 0 && line[0] != "a" {
		return longer
	}
	return d
}

// ifPrompt returns longer unless d waits for a message. A fault on a process waits for all
// the scripts that share it, so one that is late would spoil the moment of the others.
func (d draft) ifPrompt(longer draft) draft {
	if slices.ContainsFunc(d, func(step script.Step) bool { return step.Until == script.Message }) {
		return d
	}
	return longer
}
