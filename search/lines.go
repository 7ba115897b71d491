package search

import (
	"math/rand/v2"
	"slices"

	"lockbench/script"
)

// groupScripts hit several clients of one line at once: at its head, in its middle, or all but the last.
func groupScripts() (scripts []ranked) {
	line := steps("a acquire; b acquire; c acquire; d acquire")
	for _, victims := range [][]script.Actor{{"a", "b"}, {"b", "c"}, {"c", "b"}, {"a", "b", "c"}} {
		for _, verb := range verbs(script.Cut, script.Kill, script.Reset, script.Cancel) {
			d := line
			for _, who := range victims {
				if verb == script.Cancel {
					d = d.leaving(who)
				} else {
					d = d.then(script.Step{Who: who, Verb: verb})
				}
			}
			scripts = append(scripts, ranked{d.add(pastLease), basic})
			if !slices.Contains(victims, "a") {
				scripts = append(scripts, ranked{d.add("a release").add(pastLease), basic})
			}
		}
	}
	return scripts
}

// churnScripts have five clients come and go in many orders, with no fault but giving up.
// They are the same for every seed, so that shards agree on them.
func churnScripts() (scripts []ranked) {
	const count, length = 30, 14
	clients := []script.Actor{"a", "b", "c", "d", "e"}
	random := rand.New(rand.NewPCG(1, 1))
	for i := range count {
		var d draft
		for len(d) < length {
			switch who := clients[random.IntN(len(clients))]; {
			case !slices.Contains(d.line(), who):
				d = d.wanting(who)
			case i%2 == 0: // for a search that leaves out cancel
				d = d.firstDoes(script.Release)
			default:
				d = d.leaving(who)
			}
		}
		scripts = append(scripts, ranked{d, basic})
	}
	return scripts
}
