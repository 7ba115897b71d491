package search

import "strings"

// recentPasts are what client a may have been through. Each leaves the usual key free.
var recentPasts = []string{
	// It has lost the lock, or its place.
	"a acquire; a cut; wait 1.3; a heal; wait 0.2",
	"b acquire; a acquire; a cut; wait 1.3; a heal; wait 0.5; b release; a release",
	"a acquire; a freeze; wait 1.3; a thaw; wait 0.2",
	// It has given up.
	"b acquire; a acquire; a cancel; b release",
	"b acquire; a acquire; a cut; a cancel; wait 1.2; a heal; b release",
	// A release of its own has met a fault.
	"a acquire; a drop request 1; a release; wait 0.2",
	"a acquire; a cut; a release; wait 1.2; a heal",
	// It has reconnected, or has had another key.
	"a acquire; a release; a reset; wait 0.2",
	"a acquire; a reset; wait 0.5; a release",
	"a acquire other; a release",
	"b acquire; a acquire; b release; a release",
	// Another key is in use throughout, or its holder has vanished.
	"g acquire other; h acquire other", "g acquire other; h acquire other; g cut",
	// Its clock, or that of the others, has been wrong from the start.
	"a clock +100", "a clock -100", "b clock +100", "b clock -100",
}

// longPasts use up a budget, or make a pause or a counter grow.
var longPasts = []string{
	"a acquire; a hold 5; a release",
	"b acquire; a acquire; b hold 5; b release; a release",
	"a acquire; a release; wait 6",
	"a acquire; a cut; wait 5; a heal; wait 0.5",
	"a acquire; a release;" + strings.Repeat("a reset; wait 0.3;", 12),
	"a acquire;" + strings.Repeat("a drop request 1; wait 0.45;", 10) + "a heal; a release",
	"b acquire;" + strings.Repeat("a acquire; a cancel;", 20) + "b release",
	strings.Repeat("a acquire; a release;", 25),
	strings.Repeat("a acquire; a cut; wait 1.2; a heal; wait 0.2;", 3),
}

// probes are the plainest trial of each thing that a lock has to do for client a.
var probes = []string{
	holding + "; wait 1.45",
	holding + "; a cut; wait 1.45",
	holding + "; a reset; wait 1.45",
	waiting + "; a reset; wait 0.2",
	waiting + "; b cut; wait 1.45",
	waiting + "; b release; wait 1.45",
	waiting + "; a cancel",
	waiting + "; a blackhole reply 1; b release",
	waiting + "; a cut; wait 1.3; a heal; wait 0.5",
	holding + "; a drop request 1; a release",
	"a drop reply 1; " + holding,
	// Nobody is around when its lease runs out.
	"a acquire; a cut; wait 1.45; b acquire",
	"a acquire; a kill; wait 1.45; b acquire",
}

// plainProbes are the first few, which also follow a past that takes long.
const plainProbes = 5

func withPasts(pasts, probes []string) (scripts []ranked) {
	for _, past := range pasts {
		for _, probe := range probes {
			scripts = append(scripts, ranked{steps(past).add(probe), basic})
		}
	}
	return scripts
}
