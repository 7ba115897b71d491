package checker

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"lockbench/history"
)

// The simulator plays a correct lock and writes its history. It shares no rule with
// the checker or its models. This file has the servers and the harness,
// sim_client_test.go the clients, and sim_trouble_test.go what happens to them.

const (
	simStep  = int64(20 * time.Millisecond)
	simLease = int64(time.Second)
	// simBound is how long a wanted key may stay free: two leases and a second.
	simBound = 3 * simLease
)

var simModels = []string{"mutex", "reentrant", "rw", "semaphore:3", "election"}

type simulation struct {
	*rand.Rand
	model, kind string
	permits     int
	// inProcess says that a stall stops the clients too, and not just their stamps.
	inProcess bool
	// ties says that all the events of one step share a stamp.
	ties bool
	// looseToken is what a grant gets that needs no token: none, the last or a new one.
	looseToken int

	now     int64
	keys    []*simKey
	clients []*simClient
	events  []history.Event
	simTroubles

	// tamper, if set, may change a grant before it is stamped.
	tamper func(*simClient, *simTicket, *history.Event)
}

// simKey is a queue on the servers.
type simKey struct {
	name    string
	tickets []*simTicket
	fence   uint64
	// leaders has every owner in turn, whether or not it heard of its grant.
	leaders []int
	stuck   bool
	// stamped is the highest token in the history, and grantedAt the time of the last grant.
	stamped   uint64
	grantedAt int64
}

// simSession is a lease, which ends at expires unless it is renewed.
type simSession struct{ renewed, expires int64 }

// simTicket is one request, from its acquire to its release.
type simTicket struct {
	owner                     *simClient
	session                   *simSession
	asked                     int64
	reads, reenters           bool
	queued, granted, unwanted bool
	token                     uint64
}

func newSimulation(model string, seed int) *simulation {
	s := &simulation{Rand: rand.New(rand.NewPCG(uint64(seed), 7)), model: model, permits: 1}
	kind, permits, _ := strings.Cut(model, ":")
	s.kind, s.inProcess, s.ties, s.looseToken = kind, s.oneIn(2), s.oneIn(2), s.IntN(3)
	_, _ = fmt.Sscan(permits, &s.permits)
	for i := range 1 + s.IntN(3) {
		s.keys = append(s.keys, &simKey{name: fmt.Sprint("k", i), fence: 10})
	}
	for id := range s.permits + len(s.keys) + 1 + s.IntN(3) {
		c := &simClient{simulation: s, id: id, key: s.keys[0], learnt: map[*simKey]int{}}
		c.connect()
		s.clients = append(s.clients, c)
	}
	return s
}

func (s *simulation) oneIn(n int) bool { return s.IntN(n) == 0 }

// upTo is a whole number of steps, at least one.
func (s *simulation) upTo(longest int64) int64 {
	return simStep * (1 + s.Int64N(max(1, longest/simStep)))
}

func (s *simulation) anyClient() *simClient { return s.clients[s.IntN(len(s.clients))] }

func (s *simulation) stamp(e history.Event) {
	if e.Time, e.Line = s.now, len(s.events)+2; !s.ties && len(s.events) > 0 {
		e.Time = max(e.Time, s.events[len(s.events)-1].Time+1000)
	}
	s.events = append(s.events, e)
}

func (s *simulation) note(op history.Op, outcome history.Type, detail *history.Detail) {
	s.stamp(history.Event{Worker: history.NoWorker, Op: op, Type: outcome, Detail: detail})
}

func (s *simulation) step() {
	s.now += simStep
	if !s.stalled() {
		s.disturb()
	}
	// The meter is one more goroutine, so it reports a stall amid what that delayed.
	first, meter := s.IntN(len(s.clients)), s.IntN(len(s.clients))
	for i := range s.clients {
		c := s.clients[(first+i)%len(s.clients)]
		c.step()
		s.serve(c.key)
		if i == meter && !s.stalled() {
			s.meter()
		}
	}
}

func (s *simulation) playUntil(end int64) {
	for s.now < end {
		s.step()
	}
}

// finish lets every disturbance end, and closes the history.
func (s *simulation) finish() history.Header {
	for s.troubles = nil; s.disturbed(); {
		s.step()
	}
	s.playUntil(s.now + 2*simLease)
	s.note(history.End, history.OK, nil)
	return history.Header{Trial: &history.Trial{
		Model: s.model, Workers: len(s.clients), LeaseNS: simLease, Load: history.Load{Keys: len(s.keys)},
	}}
}

// serve drops what has expired or been given up, and grants in the order of the queue.
func (s *simulation) serve(k *simKey) {
	if s.now < s.downUntil {
		return
	}
	k.tickets = slices.DeleteFunc(k.tickets, func(t *simTicket) bool {
		return s.now >= t.session.expires || t.unwanted && t.session == t.owner.session && t.owner.inTouch()
	})
	for _, t := range k.tickets {
		if t.granted {
			continue
		}
		if k.stuck || s.excludes(k.tickets, t) {
			return
		}
		s.grant(k, t)
	}
}

// excludes says whether the tickets that are granted leave no room for another.
func (s *simulation) excludes(tickets []*simTicket, next *simTicket) bool {
	inTheWay := 0
	for _, t := range tickets {
		if t.granted && (!t.reads || !next.reads) {
			inTheWay++
		}
	}
	return inTheWay >= s.permits
}

func (s *simulation) needsToken(t *simTicket) bool { return !t.reads && s.kind != "semaphore" }

func (s *simulation) grant(k *simKey, t *simTicket) {
	t.granted, k.leaders = true, append(k.leaders, t.owner.id)
	if s.needsToken(t) || s.looseToken == 2 {
		k.fence += 2 + s.Uint64N(3)
	}
	if s.needsToken(t) || s.looseToken > 0 {
		t.token = k.fence
	}
}
