package search

import (
	"fmt"
	"slices"
	"strings"

	"lockbench/script"
)

// draft is the steps of a script so far. Its methods leave it as it is.
type draft []script.Step

// steps reads constants, which are parted by semicolons.
func steps(text string) (d draft) {
	for line := range strings.SplitSeq(text, ";") {
		if strings.TrimSpace(line) == "" {
			continue
		}
		step, err := script.ParseStep(line)
		if err != nil {
			panic(fmt.Sprintf("%s: %v", line, err))
		}
		d = append(d, step)
	}
	return d
}

func (d draft) then(more ...script.Step) draft { return slices.Concat(d, more) }

func (d draft) add(text string) draft { return d.then(steps(text)...) }

func (d draft) script() script.Script { return script.Script{Steps: d} }

// line is who has asked for the lock and not let go, in the order of a fair lock.
func (d draft) line() (line []script.Actor) {
	for _, step := range d {
		leaves := step.Verb == script.Release || step.Verb == script.Kill || step.Verb == script.Cancel && step.Nth == 0
		if leaves || step.Verb == script.Acquire {
			line = slices.DeleteFunc(line, func(who script.Actor) bool { return who == step.Who })
		}
		if step.Verb == script.Acquire {
			line = append(line, step.Who)
		}
	}
	return line
}

// wanting has those clients ask that have not.
func (d draft) wanting(clients ...script.Actor) draft {
	for _, who := range clients {
		if !slices.Contains(d.line(), who) {
			d = d.then(script.Step{Who: who, Verb: script.Acquire})
		}
	}
	return d
}

// leaving has a client release or give up, if it has asked.
func (d draft) leaving(who script.Actor) draft {
	switch slices.Index(d.line(), who) {
	case -1:
		return d
	case 0:
		return d.then(script.Step{Who: who, Verb: script.Release})
	default:
		return d.then(script.Step{Who: who, Verb: script.Cancel})
	}
}

// passing has the holder release, unless it is a.
func (d draft) passing() draft {
	if line := d.line(); len(line) > 0 && line[0] != "a" {
		return d.leaving(line[0])
	}
	return d
}

// emptied has everybody release in turn.
func (d draft) emptied() draft {
	for _, who := range d.line() {
		d = d.leaving(who)
	}
	return d
}

// waits says that client a is in line behind another.
func (d draft) waits() bool { return slices.Index(d.line(), "a") > 0 }

// firstDoes adds a step by the holder, if there is one.
func (d draft) firstDoes(verb script.Verb) draft {
	if line := d.line(); len(line) > 0 {
		return d.then(script.Step{Who: line[0], Verb: verb})
	}
	return d
}

// healed ends the last of a's faults that lasts until it is ended.
func (d draft) healed() draft {
	ends := map[script.Verb]script.Verb{script.Stall: script.Deliver, script.Freeze: script.Thaw, script.Cut: script.Heal}
	var due []script.Verb
	for _, step := range d {
		if end, lasts := ends[step.Verb]; step.Who == "a" && lasts {
			due = append(due, end)
		} else if step.Who == "a" {
			due = slices.DeleteFunc(due, func(end script.Verb) bool { return step.Verb == end || step.Verb == script.Heal })
		}
	}
	if len(due) == 0 {
		return d
	}
	return d.then(script.Step{Who: "a", Verb: due[len(due)-1]})
}

// safeHold is the most that a script may keep a holder waiting, in leases, if long holds
// are left out. Its other steps and its ending take time too.
const safeHold = 0.5

// longestHold is about the longest that a script keeps a client holding, unless a fault
// has put that client out of reach.
func longestHold(s script.Script) (longest float64) {
	var holder script.Actor
	var held float64
	away := map[script.Actor]bool{}
	for i, step := range s.Steps {
		switch step.Verb {
		case script.Cut, script.Freeze:
			away[step.Who] = true
		case script.Heal, script.Thaw:
			away[step.Who] = false
		}
		var first script.Actor
		if line := draft(s.Steps[:i+1]).line(); len(line) > 0 {
			first = line[0]
		}
		if first != holder {
			holder, held = first, 0
		}
		switch held += step.Waits(); {
		case away[holder]: // its successor has the lock once the lease is over
			longest = max(longest, held-1)
		case holder != "":
			longest = max(longest, held)
		}
	}
	return longest
}
