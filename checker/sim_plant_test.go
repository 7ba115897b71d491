package checker

import (
	"slices"

	"lockbench/history"
)

// simPlant makes the simulated lock go wrong once.
type simPlant struct {
	name string
	// check must notice. drags is another that may fail in its wake.
	check, drags string
	models       []string
	// plant plays until it has had its chance, and returns the key, or nil if none came.
	plant func(*simulation, simSetting) *simKey
}

var (
	fencedModels = []string{"mutex", "reentrant", "rw", "election"}
	simPlants    = []simPlant{
		{"illegal grant", Exclusion, Fencing, simModels, plantGrant},
		{"falling token", Fencing, Exclusion, fencedModels, plantToken(false, func(last uint64) uint64 { return last - 1 })},
		{"equal token", Fencing, Exclusion, fencedModels, plantToken(false, func(last uint64) uint64 { return last })},
		{"missing token", Fencing, "", fencedModels, plantToken(false, func(uint64) uint64 { return 0 })},
		{"higher on re-entry", Fencing, "", []string{"reentrant"}, plantToken(true, func(last uint64) uint64 { return last + 1 })},
		{"lower on re-entry", Fencing, "", []string{"reentrant"}, plantToken(true, func(last uint64) uint64 { return last - 1 })},
		{"hang", Progress, "", simModels, plantHang},
		{"observer goes back", Exclusion, "", []string{"election"}, plantGoingBack},
		{"observer names a stranger", Exclusion, "", []string{"election"}, plantStranger},
		{"observer names a candidate", Exclusion, "", []string{"election"}, plantCandidate},
	}
)

// find plays until some client is as wanted, at the end of a step with all its events stamped.
func (s *simulation) find(wanted func(*simClient) bool) *simClient {
	for end := s.now + 30*simLease; s.now < end; {
		if s.step(); s.stalled() {
			continue
		}
		if i := slices.IndexFunc(s.clients, wanted); i >= 0 {
			return s.clients[i]
		}
	}
	return nil
}

// keep has some clients go on as they are, for longer than a brief stall could fake.
func (s *simulation) keep(clients ...*simClient) {
	for _, c := range clients {
		c.pinned = true
	}
	s.playUntil(s.now + simLease/2)
	for _, c := range clients {
		c.pinned = false
	}
}

func (c *simClient) frozenSince(t *simTicket) bool { return c.frozen || c.thawedAt >= t.asked }

// firm says whether the history shows that no freeze can have cost a holder its lease.
func (c *simClient) firm() bool {
	t := c.first
	tooSoon := c.now-t.asked < simLease*4/10 && c.faultedAt < t.asked-simLease
	longAgo := !c.frozen && c.now > c.thawedAt+simLease
	return !c.frozenSince(t) || tooSoon || longAgo
}

// firmHolders returns the others that hold a waiter's key, if their firm holds exclude it.
func (c *simClient) firmHolders() (holders []*simClient) {
	if t := c.asking; t == nil || !t.queued || t.granted || t.reenters || c.frozenSince(t) {
		return nil
	}
	var held []*simTicket
	for _, other := range c.clients {
		for _, t := range other.holds {
			if other.key == c.key && other.firm() {
				holders, held = append(holders, other), append(held, t)
			}
		}
	}
	if !c.excludes(held, c.asking) {
		return nil
	}
	return holders
}

func plantGrant(s *simulation, setting simSetting) *simKey {
	c := s.find(func(c *simClient) bool {
		holders := c.firmHolders()
		return len(holders) > 0 && (setting.name != "freezes" ||
			slices.ContainsFunc(holders, func(h *simClient) bool { return h.frozenSince(h.first) }))
	})
	if c == nil {
		return nil
	}
	k, holders := c.key, c.firmHolders()
	s.grant(k, c.asking)
	c.hold()
	c.flush()
	s.keep(append(holders, c)...)
	return k
}

// plantToken gives one grant a token made from the highest so far.
func plantToken(reentry bool, wrong func(last uint64) uint64) func(*simulation, simSetting) *simKey {
	return func(s *simulation, _ simSetting) (k *simKey) {
		s.tamper = func(c *simClient, t *simTicket, e *history.Event) {
			// A grant that was held up, or shares a stamp, may rightly be older than the last.
			isLatest := !c.frozenSince(t) && s.stallFrom == 0 && c.key.grantedAt < s.now
			if s.needsToken(t) && t.reenters == reentry && c.key.stamped > 0 && isLatest {
				e.Token, k, s.tamper = wrong(c.key.stamped), c.key, nil
			}
		}
		s.find(func(*simClient) bool { return k != nil })
		return k
	}
}

// plantHang keeps a key free and wanted for a little longer than can be excused.
// Faults and freezes end first, since progress is promised only without them.
func plantHang(s *simulation, setting simSetting) *simKey {
	if setting.name == "crashes" { // so that the key is not left free by one
		s.troubles = nil
		s.playUntil(s.now + 2*simLease)
	}
	c := s.find(func(c *simClient) bool { return c.asking != nil && !c.asking.granted && len(c.holds) == 0 })
	if c == nil {
		return nil
	}
	k := c.key
	k.stuck, c.pinned, s.troubles = true, true, nil
	s.find(func(*simClient) bool {
		return !s.disturbed() && c.asking != nil && !slices.ContainsFunc(s.clients, func(other *simClient) bool {
			return other.key == k && (len(other.holds) > 0 || other.asking != nil && other.asking.granted)
		})
	})
	end, stalledBefore := s.now+simBound+simLease/4, s.stalledFor
	switch {
	case setting.stormy: // no one of these excuses more than two leases and a step
		s.troubles = []simTrouble{(*simulation).stall, (*simulation).crash, (*simulation).elect}
		end += 2*simLease + simStep
	case setting.name == "stalls":
		s.troubles = setting.troubles
	case setting.name == "crashes":
		s.troubles = []simTrouble{func(*simulation) {
			if other := s.anyClient(); other.key != k || other.refused {
				other.die()
			}
		}}
	}
	for s.now < end || !setting.stormy && s.now < end+s.stalledFor-stalledBefore || c.asking == nil || s.stalled() {
		s.step()
	}
	k.stuck, c.pinned = false, false
	return k
}

// unsure says whether a worker may have led, at any time, with no grant to show it.
func (c *simClient) unsure(k *simKey) bool {
	return slices.ContainsFunc(c.events, func(e history.Event) bool {
		unknown := e.Op == history.Acquire && e.Type == history.Info && e.Key == k.name
		return e.Worker == c.id && (unknown || e.Op == history.Crash || e.Op == history.Freeze)
	})
}

// newcomer adds a client to which nothing has happened yet.
func (s *simulation) newcomer() *simClient {
	c := &simClient{simulation: s, id: len(s.clients), key: s.keys[0], learnt: map[*simKey]int{}}
	c.connect()
	s.clients = append(s.clients, c)
	return c
}

// misname has an observer name some leaders, and then keeps the real one in office.
func (s *simulation) misname(leader *simClient, names ...int) *simKey {
	k, observer := leader.key, s.newcomer()
	for _, name := range names {
		observer.name(k, name)
	}
	observer.flush()
	observer.idleTill, observer.cut = 1<<62, true
	s.keep(leader)
	return k
}

// plantGoingBack names the leader, and then the one before, which may be standing again.
func plantGoingBack(s *simulation, _ simSetting) *simKey {
	var before *simClient
	for range 4 {
		s.newcomer()
	}
	s.rarity = max(s.rarity, 40) // or soon any worker may have led unseen
	c := s.find(func(c *simClient) bool {
		terms := c.key.leaders
		if len(c.holds) == 0 || c.frozenSince(c.holds[0]) || len(terms) < 2 || terms[len(terms)-1] != c.id {
			return false
		}
		before = s.clients[terms[len(terms)-2]]
		return before.heldAt < c.heldAt && slices.Index(terms, c.id) == len(terms)-1 && !before.unsure(c.key) && !c.unsure(c.key)
	})
	if c == nil {
		return nil
	}
	return s.misname(c, c.id, before.id)
}

func plantStranger(s *simulation, _ simSetting) *simKey {
	if c := s.find(func(c *simClient) bool { return len(c.holds) > 0 }); c != nil {
		return s.misname(c, len(s.clients))
	}
	return nil
}

// plantCandidate names a worker that has never led, and stands while another does.
func plantCandidate(s *simulation, _ simSetting) *simKey {
	c := s.find(func(c *simClient) bool { return len(c.holds) > 0 && !c.frozenSince(c.holds[0]) })
	if c == nil {
		return nil
	}
	candidate := s.newcomer()
	candidate.key = c.key
	candidate.acquire(false)
	candidate.flush()
	return s.misname(c, candidate.id)
}
