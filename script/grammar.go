package script

import (
	"slices"
	"strings"
)

// A form is one way to write a step: who takes it, its verb, and the words that follow.
type form struct {
	who   []Actor
	verb  Verb
	words []*slot
}

// anyClient stands for every named client in the grammar.
const anyClient Actor = "C"

// anyThread stands for every further thread of one. Faults are for the client as a whole.
const anyThread Actor = "C2"

var (
	nobody  = []Actor{""}
	client  = []Actor{anyClient}
	caller  = []Actor{anyClient, anyThread}
	asker   = []Actor{anyClient, anyThread, Crowd}
	crowd   = []Actor{Crowd}
	servers = []Actor{Servers}
	oneNode = []Actor{Leader, Follower, Minority}
	nodes   = []Actor{Leader, Follower, Minority, Majority}
)

// grammar has every form of a step. Parsing, printing and their errors all read it.
var grammar = []form{
	{nobody, Wait, then(length)},
	{nobody, Wait, then(event)},

	{caller, Acquire, nil},
	{caller, Acquire, then(key)},
	{caller, Release, nil},
	{caller, Cancel, nil},
	{caller, Cancel, then(message)},
	{caller, Cancel, then(message, nth)},
	{caller, Hold, then(length)},

	{client, Freeze, nil},
	{client, Thaw, nil},
	{client, Kill, nil},
	{client, Clock, then(offset)},

	{client, Cut, nil},
	{client, Cut, then(stream)},
	{client, Strand, nil},
	{client, Reset, nil},
	{client, Drop, then(message)},
	{client, Drop, then(message, nth)},
	{client, Stall, then(message)},
	{client, Stall, then(message, nth)},
	{client, Blackhole, then(message)},
	{client, Blackhole, then(message, nth)},
	{client, Slow, then(length)},
	{client, Slow, then(message, nth, length)},
	{client, Deliver, nil},
	{client, Heal, nil},

	{crowd, Size, then(count)},
	{crowd, Acquire, nil},
	{crowd, Acquire, then(key)},
	{crowd, Hammer, nil},
	{crowd, Release, nil},
	{crowd, Slow, then(length)},

	{asker, Read, nil},
	{asker, Read, then(key)},
	{asker, Write, nil},
	{asker, Write, then(key)},
	{caller, Downgrade, nil},
	{asker, Campaign, nil},
	{asker, Campaign, then(key)},
	{asker, Resign, nil},
	{caller, Observe, nil},
	{caller, Observe, then(key)},

	{nodes, Pause, nil},
	{nodes, Kill, nil},
	{nodes, Partition, nil},
	{[]Actor{Leader, Minority}, Partition, then(direction)},
	{oneNode, Clock, then(offset)},

	{servers, Bridge, nil},
	{servers, Slow, then(length)},
	{servers, FlushScripts, nil},
	{servers, Compact, nil},
	{servers, WrapSequence, nil},
	{servers, Heal, nil},
}

func then(words ...*slot) []*slot { return words }

// isFor says whether the actor may take a step of this form.
func (f form) isFor(who Actor) bool {
	if who.IsThread() {
		who = anyThread
	} else if who.IsClient() {
		who = anyClient
	}
	return slices.Contains(f.who, who)
}

// formsOf lists the ways in which an actor may use a verb.
func formsOf(who Actor, verb Verb) []form {
	var forms []form
	for _, f := range grammar {
		if f.verb == verb && f.isFor(who) {
			forms = append(forms, f)
		}
	}
	return forms
}

// verbsOf lists what an actor may do.
func verbsOf(who Actor) []string {
	var verbs []string
	for _, f := range grammar {
		if f.isFor(who) {
			verbs = append(verbs, string(f.verb))
		}
	}
	return slices.Compact(verbs)
}

// actorsOf lists who may use a word as a verb.
func actorsOf(word string) []string {
	isOther := func(f form) bool { return !strings.EqualFold(string(f.verb), word) }
	return actorsIn(slices.DeleteFunc(slices.Clone(grammar), isOther))
}

func actorsIn(forms []form) []string {
	var actors []string
	for _, f := range forms {
		for _, who := range f.who {
			if who != "" && who != anyThread && !slices.Contains(actors, string(who)) {
				actors = append(actors, string(who))
			}
		}
	}
	return actors
}

// spell writes a step of this form, with what show gives for each of its words.
func (f form) spell(who Actor, show func(*slot) string) string {
	words := []string{string(who), string(f.verb)}
	for _, word := range f.words {
		words = append(words, show(word))
	}
	return strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "" }), " ")
}

// String is the step as a line, which ParseStep reads back if the step is valid.
func (s Step) String() string {
	show := func(word *slot) string { return word.write(s) }
	// What fits no form is shown with all of its fields, for the error that it will cause.
	whole := form{verb: s.Verb, words: then(key, message, nth, length, event, count)}
	filled := 0
	for _, word := range whole.words {
		if show(word) != "" {
			filled++
		}
	}
	for _, f := range formsOf(s.Who, s.Verb) {
		if len(f.words) == filled && !slices.ContainsFunc(f.words, func(word *slot) bool { return show(word) == "" }) {
			return f.spell(s.Who, show)
		}
	}
	return whole.spell(s.Who, show)
}

// Lines is the script as Parse takes it.
func (s Script) Lines() []string {
	lines := make([]string, len(s.Steps))
	for i, step := range s.Steps {
		lines[i] = step.String()
	}
	return lines
}
