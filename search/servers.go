package search

import (
	"slices"

	"lockbench/script"
)

// outage is a fault on servers, and how long it lasts.
type outage struct{ fault, lasting string }

const (
	// A new leader ends the sessions of clients that it cannot hear.
	failoverAndLease = "wait failover; wait 1.1"
	// A quick restart is the harder case: leases granted before are still running.
	failoverOnly = "wait failover; wait 0.05"
	// With no election to wait for, a node is down across a renewal and a lease.
	leaseOnly = "wait 1.2"
)

var outages = []outage{
	{"leader kill", failoverOnly}, {"leader partition", failoverAndLease}, {"leader pause", failoverAndLease},
	{"minority kill", failoverOnly}, {"minority partition", leaseOnly}, {"minority pause", leaseOnly},
	{"follower partition", leaseOnly}, {"follower pause", leaseOnly}, {"follower kill", "wait 0.05"},
	{"majority kill", "wait 0.05"}, {"majority partition", leaseOnly}, {"majority pause", leaseOnly},
	{"leader partition in", leaseOnly}, {"leader partition out", leaseOnly}, {"servers bridge", leaseOnly},
	{"minority partition in", leaseOnly}, {"minority partition out", leaseOnly},
	{"servers slow 0.01", "wait 0.3"},
	{"servers flush-scripts", "wait 0.5"}, {"servers compact", "wait 0.5"}, {"servers wrap-sequence", "wait 0.5"},
	{"leader clock +3", "wait 0.5"}, {"leader clock -3", "wait 0.5"}, {"minority clock +3", "wait 0.5"},
}

// serverScripts bring many lanes to different moments for each outage. All that have
// the same outage wait alike after it, so that they can share it.
func serverScripts() (scripts []script.Script) {
	for _, o := range outages {
		fault := steps(o.fault)
		add := func(before, during draft) {
			scripts = append(scripts, before.then(fault...).then(during...).add(o.lasting).script())
		}
		add(steps("crowd hammer; wait 0.05"), nil)
		add(steps("crowd hammer; wait 0.05"), steps("crowd acquire"))
		add(steps("a acquire; crowd acquire"), nil)
		add(nil, steps("a acquire; a strand; b acquire"))
		for _, at := range situations {
			before, trigger := steps(at.before), steps(at.trigger)
			if at.trigger == cycle {
				add(before, nil)
				add(before, steps("d acquire"))
				add(before.add("a cut"), nil)
				continue
			}
			add(before, trigger)
			add(before, trigger.add("d acquire"))
			// The outage comes while a message is in flight.
			for _, aim := range steps("a stall request 1; a stall reply 1; a stall reply 2") {
				add(before.then(aim).then(trigger...), nil)
			}
		}
	}
	return scripts
}

// firstOnServers is the text of a script's first step on servers, or empty.
func firstOnServers(s script.Script) string {
	if i := slices.IndexFunc(s.Steps, func(step script.Step) bool { return step.Who.IsServer() }); i >= 0 {
		return s.Steps[i].String()
	}
	return ""
}
