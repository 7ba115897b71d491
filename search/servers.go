package search

import (
	"slices"

	"lockbench/script"
)

// outage is a fault on servers, and how long it lasts.
type outage struct {
	fault, lasting string
	// aftermath says that the scripts go on for over a lease once the servers are back.
	// These are the outages that most scripts are spent on.
	aftermath bool
}

const (
	// A new leader ends the sessions of clients that it cannot hear.
	failoverAndLease = "wait failover; wait 1.1"
	// A quick restart is the harder case: leases granted before are still running.
	failoverOnly = "wait failover; wait 0.05"
	// With no election to wait for, a node is down across a renewal and a lease.
	leaseOnly = "wait 1.2"
)

var outages = []outage{
	{"leader kill", failoverOnly, true},
	{"leader partition", failoverAndLease, false}, {"leader pause", failoverAndLease, false},
	{"minority kill", failoverOnly, true}, {"minority kill", leaseOnly, false},
	{"minority partition", leaseOnly, false}, {"minority pause", leaseOnly, false},
	{"follower partition", leaseOnly, false}, {"follower pause", leaseOnly, false}, {"follower kill", "wait 0.05", false},
	{"majority kill", "wait 0.05", false}, {"majority partition", leaseOnly, false}, {"majority pause", leaseOnly, false},
	{"leader partition in", leaseOnly, false}, {"leader partition out", leaseOnly, false}, {"servers bridge", leaseOnly, false},
	{"minority partition in", leaseOnly, false}, {"minority partition out", leaseOnly, false},
	{"servers slow 0.05", "wait 0.5", false},
	{"servers flush-scripts", pastLease, false}, {"servers compact", "wait 0.5", false}, {"servers wrap-sequence", "wait 0.5", false},
	{"leader clock +3", "wait 0.5", false}, {"leader clock -3", "wait 0.5", false}, {"minority clock +3", "wait 0.5", false},
}

// loneOutages are for a lone server. It has few of the others, and is soon back.
var loneOutages = []outage{
	{"leader pause", "wait 0.55", true}, {"leader kill", "wait 0.4", true}, {"leader kill", "wait 4", true},
}

// serverScripts bring many lanes to different moments for each outage. All that have
// the same outage wait alike after it, so that they can share it.
func (s *Search) serverScripts() (scripts []script.Script) {
	all := outages
	if !s.Allows(steps("a acquire; majority pause").script()) && !s.Allows(steps("a acquire; majority kill").script()) {
		all = slices.Concat(outages, loneOutages)
	}
	for _, o := range all {
		for _, m := range moments(o.aftermath) {
			d := m.before.add(o.fault).then(m.during...).add(o.lasting)
			if o.aftermath {
				d = d.add("servers heal").wanting("b", "c").add(pastLease)
			}
			scripts = append(scripts, d.script())
		}
		if !o.aftermath { // a waiter stays with the old leader, where an idle client goes to the new one
			scripts = append(scripts, steps(o.fault).add("a acquire").add(o.lasting).add("b acquire").script())
		}
	}
	return scripts
}

// firstCallScripts are played one at a time. Only the first call after a flush finds the
// servers' cache empty, and in a wave that is one lane's.
func firstCallScripts() (scripts []script.Script) {
	for _, at := range situations {
		if !at.minor {
			scripts = append(scripts, steps(at.before).add("servers flush-scripts").add(at.trigger).wanting("d").add("wait 0.2").script())
		}
	}
	return scripts
}

// moment is what clients do before an outage, and once it has begun.
type moment struct{ before, during draft }

// moments has, if it is to be thorough, also those with a newcomer or a message in flight.
func moments(thorough bool) []moment {
	all := []moment{
		{steps("crowd hammer; wait 0.05"), nil},
		{steps("a acquire; crowd acquire"), nil},
		{nil, steps("a acquire; a strand; b acquire")},
	}
	for _, at := range situations {
		before, trigger := steps(at.before), steps(at.trigger)
		if at.trigger == cycle {
			all = append(all, moment{before, nil}, moment{before, steps("d acquire")}, moment{before, steps("a reset")},
				moment{before.add("a cut"), nil})
			continue
		}
		if all = append(all, moment{before, trigger}); !thorough {
			continue
		}
		all = append(all, moment{before, trigger.add("d acquire")})
		for _, aim := range steps("a stall request 1; a stall reply 1; a stall reply 2") {
			all = append(all, moment{before.then(aim).then(trigger...), nil})
		}
	}
	return all
}

// firstOnServers is the text of a script's first step on servers, or empty.
func firstOnServers(s script.Script) string {
	if i := slices.IndexFunc(s.Steps, func(step script.Step) bool { return step.Who.IsServer() }); i >= 0 {
		return s.Steps[i].String()
	}
	return ""
}
