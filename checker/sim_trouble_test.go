package checker

import (
	"fmt"
	"slices"

	"lockbench/history"
)

// simTroubles is the state of the simulator's nemesis.
type simTroubles struct {
	// One of the troubles begins in one step of so many.
	troubles []simTrouble
	rarity   int
	heals    []simHeal
	faults   int
	// faultedAt is the last time at which a cut, a pause or an election was in force.
	faultedAt, downUntil int64
	// stallFrom is 0 once the stall has been recorded.
	stallFrom, stallUntil int64
	// stalledFor is the length of all stalls so far.
	stalledFor int64
}

type simTrouble func(*simulation)

type simHeal struct {
	at   int64
	heal func()
}

var everyTrouble = []simTrouble{
	(*simulation).freeze, (*simulation).stall, (*simulation).crash,
	(*simulation).elect, (*simulation).cutClient, (*simulation).pauseServers,
}

// someTroubles leaves some kinds out, so that the rest often meet each other.
func (s *simulation) someTroubles() {
	s.troubles = slices.DeleteFunc(slices.Clone(everyTrouble), func(simTrouble) bool { return s.oneIn(2) })
	s.rarity = 10 << s.IntN(4)
}

func (s *simulation) stalled() bool { return s.now < s.stallUntil }

func (s *simulation) disturbed() bool { return len(s.heals) > 0 || s.stallFrom != 0 }

// disturb heals what is due, and may begin a trouble.
func (s *simulation) disturb() {
	s.heals = slices.DeleteFunc(s.heals, func(h simHeal) bool {
		if h.at <= s.now {
			h.heal()
		}
		return h.at <= s.now
	})
	if len(s.troubles) > 0 && s.stallFrom == 0 && s.oneIn(s.rarity) {
		s.troubles[s.IntN(len(s.troubles))](s)
	}
}

// shortOrLong is a step or two, or else anything up to well past the lease.
func (s *simulation) shortOrLong() int64 {
	if s.oneIn(3) {
		return s.upTo(2 * simStep)
	}
	return s.upTo(2 * simLease)
}

func (s *simulation) freeze() {
	c := s.anyClient()
	if c.frozen {
		return
	}
	s.stamp(history.Event{Worker: c.id, Op: history.Freeze, Type: history.Invoke})
	c.frozen, c.frozeAt = true, s.now
	s.heals = append(s.heals, simHeal{s.now + s.shortOrLong(), func() {
		s.stamp(history.Event{Worker: c.id, Op: history.Freeze, Type: history.OK})
		c.frozen, c.thawedAt, c.groggyTill = false, s.now, s.now+s.Int64N((s.now-c.frozeAt)/10)
	}})
}

func (s *simulation) stall()        { s.stallFor(simStep + s.shortOrLong()) }
func (s *simulation) stallBriefly() { s.stallFor(simStep + s.upTo(2*simStep)) }

func (s *simulation) stallFor(length int64) {
	s.stallFrom, s.stallUntil, s.stalledFor = s.now, s.now+length, s.stalledFor+length
	for _, c := range s.clients {
		if s.inProcess && s.oneIn(2) { // its timer may be the last to run
			c.groggyTill = max(c.groggyTill, s.stallUntil+s.Int64N(length/10))
		}
	}
}

// meter records a stall that has ended, or else that time is passing.
func (s *simulation) meter() {
	if s.stallFrom != 0 {
		s.stamp(history.Event{Worker: history.NoWorker, Op: history.Stall, Type: history.Info, Waited: s.now - s.stallFrom})
		s.stallFrom = 0
	} else if s.now%(10*simStep) == 0 {
		s.note(history.Tick, history.Info, nil)
	}
}

func (s *simulation) crash() { s.anyClient().die() }

// die leaves a client's tickets to expire. It comes back as a new one.
func (c *simClient) die() {
	if c.frozen || c.pinned {
		return
	}
	c.stamp(history.Event{Worker: c.id, Op: history.Crash, Type: history.Info})
	c.holds, c.asking, c.returning, c.releasing, c.wantedAt = nil, nil, false, false, 0
	c.idleTill = c.now + c.upTo(simLease/2)
	c.connect()
}

// elect takes the servers away for a moment. The new leader restarts every lease.
func (s *simulation) elect() {
	s.note(history.Election, history.Info, nil)
	s.downUntil = max(s.downUntil, s.now+s.upTo(simLease/10))
	s.faultedAt = max(s.faultedAt, s.downUntil)
	for _, k := range s.keys {
		for _, t := range k.tickets {
			t.session.expires = max(t.session.expires, s.now+simLease)
		}
	}
}

func (s *simulation) cutClient() {
	if c := s.anyClient(); !c.cut {
		c.cut = true
		s.fault("cut-client", fmt.Sprint("worker ", c.id), func() { c.cut = false })
	}
}

func (s *simulation) pauseServers() {
	s.downUntil = max(s.downUntil, s.fault("pause", "node1", func() {}))
}

func (s *simulation) fault(kind, target string, heal func()) (until int64) {
	s.faults++
	detail := &history.Detail{Fault: &history.FaultDetail{ID: s.faults, Kind: kind, Target: target}}
	s.note(history.Fault, history.Invoke, detail)
	until = s.now + s.shortOrLong()
	s.faultedAt = max(s.faultedAt, until)
	s.heals = append(s.heals, simHeal{until, func() {
		heal()
		s.faultedAt = max(s.faultedAt, s.now)
		s.note(history.Fault, history.OK, detail)
	}})
	return until
}
