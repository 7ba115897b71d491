package nemesis

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"lockbench/script"
)

// pattern is a script of bench run, or a family of them that differ in the message
// that they aim at.
type pattern struct {
	// specs are the faults that it is to show.
	specs []Spec
	rank  rank
	// steps are parted by semicolons. A # stands for the number of a message: each in
	// turn or, if there is a tail, only the last that those steps bring.
	steps, tail string
	// rare says that only some rounds have it.
	rare bool
}

// rank orders the first round. A leak takes a whole progress bound to prove and an
// overlap none, so faults that tend to leave leaks go first.
type rank int

const (
	rankWalks rank = iota
	rankDeposed
	rankLeaks
	rankStaleGrants
	rankLapses
	rankLeaders
	rankRest
)

// The situations in which a's messages are hit, with a place for the fault.
const (
	whileFree       = "a %s; a acquire"
	whileQueueing   = "b acquire; a %s; a acquire"
	whileHandedOver = "b acquire; a acquire; a %s; b release"
	whileHolding    = "a acquire; crowd acquire; a %s; wait message"
	whileReleasing  = "a acquire; crowd acquire; a %s; a release"
)

const (
	// held has a hold the lock, and queued has b next in line. A crowd waits behind.
	held   = "a acquire; crowd acquire"
	queued = "a acquire; b acquire; crowd acquire"
	// outlast lets the victims' leases run out and, unless the lock waits for them,
	// another client take it.
	outlast = "wait 1.05; wait grant"
	// passOn hands the lock to a waiter that cannot take it, so that it has to move on.
	passOn = "a release; a acquire; " + outlast
)

func join(steps ...string) string { return strings.Join(steps, "; ") }

func (p pattern) walks() bool { return strings.Contains(p.steps, "#") && p.tail == "" }

// script fills in the message. The patterns are constants, and a test parses each.
func (p pattern) script(nth int, whole bool) script.Script {
	text := p.steps
	if whole && p.tail != "" {
		text = join(text, p.tail)
	}
	s, err := script.Parse(strings.Split(strings.ReplaceAll(text, "#", strconv.Itoa(nth)), "; ")...)
	if err != nil {
		panic(fmt.Sprintf("%s: %v", text, err))
	}
	return s
}

// patterns lists the ways to show some faults, alone and in pairs.
func (s Setting) patterns(specs []Spec) (all []pattern) {
	for _, spec := range specs {
		own := s.clientPatterns(spec)
		if spec.hitsServers() {
			own = s.serverPatterns(spec)
		}
		for _, p := range own {
			p.specs = append([]Spec{spec}, p.specs...)
			needsMore := slices.ContainsFunc(p.specs, func(other Spec) bool { return !slices.Contains(specs, other) })
			// Two victims need a third worker to take over.
			if !needsMore && (len(p.specs) == 1 || s.Workers >= 3) {
				all = append(all, p)
			}
		}
	}
	return all
}

// during puts a fault into each situation.
func during(r rank, fault string, situations ...string) (patterns []pattern) {
	for _, situation := range situations {
		patterns = append(patterns, pattern{rank: r, steps: fmt.Sprintf(situation, fault)})
	}
	return patterns
}

func (s Setting) clientPatterns(spec Spec) []pattern {
	acquires := []string{whileFree, whileQueueing, whileHandedOver}
	switch spec {
	case Spec{Cancel, Waiter}:
		quiet := []pattern{{steps: "b acquire; a acquire; a cancel"}}
		if len(s.Topology.Nodes) == 0 {
			return quiet
		}
		return append(quiet, during(rankWalks, "cancel reply #", acquires...)...)
	case Spec{DropReply, Waiter}:
		return append(during(rankWalks, "drop reply #", acquires...), during(rankRest, "drop request #", acquires...)...)
	case Spec{DropReply, Holder}:
		return slices.Concat(
			during(rankWalks, "drop request #", whileReleasing),
			during(rankWalks, "drop reply #", whileReleasing),
			during(rankLapses, "drop reply 1", whileHolding+"; wait 1.2"))
	case Spec{Delay, Waiter}:
		return []pattern{
			{rank: rankStaleGrants, steps: fmt.Sprintf(whileFree, "stall reply #"), tail: join("crowd acquire", outlast)},
			{rank: rankRest, steps: fmt.Sprintf(whileHandedOver, "stall reply #"), tail: join("crowd acquire; b acquire", outlast)},
		}
	case Spec{Delay, Holder}:
		return []pattern{{rank: rankRest, steps: fmt.Sprintf(whileReleasing, "stall request #"), tail: outlast}}
	case Spec{Delay, Links}:
		return []pattern{
			{rank: rankRest, steps: "crowd hammer; crowd slow 0.01; wait 0.5"},
			{rank: rankRest, steps: "crowd hammer; crowd slow 0.025; wait 0.5", rare: true},
		}
	case Spec{Blackhole, Waiter}:
		return during(rankRest, "blackhole reply 1", whileHandedOver)
	case Spec{Blackhole, Holder}:
		return []pattern{
			{rank: rankRest, steps: join(held, "a blackhole request 1; wait message; a release")},
			{rank: rankRest, steps: join(held, "a blackhole reply 1", outlast, "a release"), rare: true},
		}
	case Spec{CutClient, Holder}:
		return []pattern{
			{rank: rankLeaks, steps: join(held, "a cut", outlast)},
			{rank: rankLeaks, steps: join(queued, "a cut; b cut", outlast), specs: []Spec{{CutClient, Waiter}}},
			{rank: rankRest, steps: join(queued, "a cut; b freeze", outlast), specs: []Spec{{PauseClient, Waiter}}, rare: true},
		}
	case Spec{CutClient, Waiter}:
		return []pattern{
			{rank: rankRest, steps: join(queued, "b cut; wait 1.25")},
			{rank: rankRest, steps: join(queued, "b cut", passOn, "b heal; wait 0.55"), rare: true},
		}
	case Spec{CutClient, OneWay}:
		return []pattern{
			{rank: rankRest, steps: join(held, "a cut requests", outlast)},
			{rank: rankRest, steps: join(held, "a cut replies", outlast)},
		}
	case Spec{PauseClient, Holder}:
		return []pattern{{rank: rankLapses, steps: join(held, "a freeze", outlast)}}
	case Spec{PauseClient, Waiter}:
		return []pattern{
			// Some clients sleep for a second before they reconnect.
			{rank: rankStaleGrants, steps: join(queued, "b freeze", passOn, "b thaw; wait 0.55")},
			{rank: rankRest, steps: join(queued, "b freeze; wait 1.25"), rare: true},
		}
	case Spec{KillClient, Holder}:
		return []pattern{{rank: rankLeaks, steps: join(held, "a kill")}}
	case Spec{KillClient, Waiter}:
		return []pattern{{rank: rankRest, steps: join(queued, "b kill")}}
	case Spec{Clock, Client}:
		return []pattern{
			{rank: rankRest, steps: "b acquire; a clock +3; a acquire; wait 0.3"},
			{rank: rankRest, steps: join("a clock -3", held, "wait 0.3")},
			{rank: rankRest, steps: join(held, "a clock -3; a cut", outlast), specs: []Spec{{CutClient, Holder}}},
		}
	default:
		return []pattern{
			{rank: rankRest, steps: join(held, "a hold 2")},
			{rank: rankRest, steps: join(held, "a hold 10"), rare: true},
		}
	}
}

func (s Setting) serverPatterns(spec Spec) []pattern {
	chief := "leader"
	if s.Topology.Independent {
		chief = "minority"
	}
	switch {
	case spec.ofService():
		return []pattern{{rank: rankRest, steps: join(queued, "servers "+string(spec.Kind), "wait 0.4; a release")}}
	case spec.Shape == Servers:
		return []pattern{{rank: rankRest, steps: "crowd hammer; servers slow 0.01; wait 0.5"}}
	case spec.Shape == Server:
		return []pattern{
			{rank: rankRest, steps: join(held, chief+" clock +3; wait 0.6")},
			{rank: rankRest, steps: join("crowd hammer", chief+" clock -3; wait 0.6")},
		}
	case spec.Shape == OneWay:
		return append(s.outages(spec, chief+" partition in"), s.outages(spec, chief+" partition out")...)
	case spec.Shape == Bridge:
		return s.outages(spec, "servers bridge")
	default:
		return s.outages(spec, string(spec.Shape)+" "+string(spec.Kind))
	}
}

// outages last for a failover, and then for a new leader to end the sessions of
// clients that it cannot hear.
func (s Setting) outages(spec Spec, fault string) []pattern {
	// In running traffic it shows who is served; then long holds show if two are.
	traffic := join("crowd hammer; wait 0.02", fault, "wait failover; wait 0.7; crowd acquire; wait 0.4")
	holding := join(held, fault, "wait failover; wait 1.1")
	if spec.Kind == Kill {
		// A quick restart is the harder case: leases granted before are still running.
		traffic = join("crowd hammer; wait 0.02", fault, "wait failover; wait 0.03; crowd acquire; wait 0.02")
		holding = join(held, fault, "wait failover; wait 0.05")
	}
	inTraffic, underHolder := pattern{rank: rankRest, steps: traffic}, pattern{rank: rankRest, steps: holding}
	var usual []pattern
	switch spec.Shape {
	case Leader, Minority:
		inTraffic.rank = rankLeaders
	case Follower:
		inTraffic.rare = true
	default:
		underHolder.rare = true
	}
	if spec == (Spec{Kill, Leader}) && len(s.Topology.Members()) == 1 {
		underHolder.rank = rankLeaks // with no election to wait for, it is over in a moment
	}
	if spec == (Spec{Partition, Leader}) && s.watched() {
		// The grant to keep is one that the other nodes have not heard of.
		usual = append(usual, pattern{rank: rankDeposed, steps: join(fault, "a acquire; a strand; crowd acquire; wait failover; wait 1.1")})
	}
	if spec == (Spec{Partition, Leader}) && s.Topology.Unannounced {
		// Sessions that have been idle for a lease are over, and the next ones are with the heir.
		usual = append(usual, pattern{rank: rankDeposed, steps: join(fault, "a acquire; wait failover; wait 1.1; crowd acquire; wait 0.2")})
	}
	beside := func(start, other string, partner Spec) pattern {
		return pattern{rank: rankRest, steps: join(start, fault, other, "wait failover; wait 1.1"), specs: []Spec{partner}, rare: true}
	}
	return append(usual, inTraffic, underHolder,
		pattern{rank: rankRest, steps: join(held, fault, "wait 0.4"), rare: true},
		pattern{rank: rankRest, steps: join("crowd hammer; wait 0.02", fault, "crowd acquire; wait failover; wait 1.6"), rare: true},
		beside(held, "a cut", Spec{CutClient, Holder}),
		beside(queued, "b cut", Spec{CutClient, Waiter}),
		beside(held, "a freeze", Spec{PauseClient, Holder}))
}
