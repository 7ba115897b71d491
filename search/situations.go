package search

import "lockbench/script"

// situation is a moment in the life of client a: what leads up to it, and the step
// that then makes it send and receive.
type situation struct{ before, trigger string }

// cycle is long enough for any renewal or heartbeat that can keep a lease.
const cycle = "wait 0.5"

var situations = []situation{
	// A free lock, for a new client and for one that has had it.
	{"", "a acquire"},
	{"a acquire; a release", "a acquire"},
	// Joining the queue, and keeping a place in it.
	{"b acquire", "a acquire"},
	{"b acquire; a acquire; c acquire", cycle},
	// Being handed the lock, after a short wait and after one that is far into a lease.
	{"b acquire; a acquire; c acquire", "b release"},
	{"b acquire; a acquire; wait 0.8", "b release"},
	// Seeing the waiter ahead give up, and giving up.
	{"b acquire; c acquire; a acquire", "c cancel"},
	{"b acquire; a acquire; c acquire", "a cancel"},
	// Holding, after a free acquire and after a wait.
	{"a acquire; b acquire", cycle},
	{"b acquire; a acquire; wait 0.4; b release; b acquire", cycle},
	// Releasing, to waiters and to nobody.
	{"a acquire; b acquire; c acquire", "a release"},
	{"a acquire", "a release"},
}

func (s situation) calm() script.Script { return steps(s.before).add(s.trigger).script() }

// calmSituations has each situation by the text of its calm script.
var calmSituations = func() map[string]situation {
	byText := map[string]situation{}
	for _, s := range situations {
		byText[text(s.calm())] = s
	}
	return byText
}()

func calmScripts() (scripts []script.Script) {
	for _, s := range situations {
		scripts = append(scripts, s.calm())
	}
	return scripts
}
