package checker

import (
	"slices"

	"lockbench/history"
)

// simClient is a worker and its lock library. The library renews its lease three
// times in each, and gives it up a tenth before the servers can.
type simClient struct {
	*simulation
	id      int
	session *simSession
	key     *simKey
	holds   []*simTicket
	// first began its last unbroken run of holds, and was granted at heldAt.
	first  *simTicket
	heldAt int64

	// asking is the acquire under way, which the worker gives up at the deadline.
	asking   *simTicket
	deadline int64
	// returning says that the library has checked its lease, and will report the grant come what may.
	returning, releasing bool
	// wantedAt is when the worker first asked, if it is to ask again. Else it is 0.
	wantedAt int64
	idleTill int64
	// refused says that its last call was refused, so it has nothing on the servers.
	refused bool
	// unstamped is what the library has reported, and the harness not yet seen.
	unstamped []history.Event
	learnt    map[*simKey]int

	frozen, cut bool
	// frozeAt and thawedAt are of the last freeze. After one, or a stall, the library
	// notices that its lease is over only at groggyTill.
	frozeAt, thawedAt, groggyTill int64
	// pinned keeps a worker alive, with its key, and holding it or asking for it.
	pinned bool
}

func (c *simClient) connect() { c.session = &simSession{c.now, c.now + simLease} }

func (c *simClient) runs() bool { return !c.frozen && (!c.inProcess || !c.stalled()) }

func (c *simClient) inTouch() bool { return c.runs() && !c.cut && c.now >= c.downUntil }

func (c *simClient) report(op history.Op, outcome history.Type, t *simTicket) *history.Event {
	e := history.Event{Worker: c.id, Op: op, Type: outcome, Key: c.key.name}
	if op == history.Acquire {
		c.refused = outcome == history.Fail
	}
	if t != nil && c.kind == "rw" {
		if e.Mode = history.Write; t.reads {
			e.Mode = history.Read
		}
	}
	c.unstamped = append(c.unstamped, e)
	return &c.unstamped[len(c.unstamped)-1]
}

func (c *simClient) step() {
	if c.runs() {
		c.library()
	}
	if c.stalled() {
		return
	}
	if !c.frozen && c.asking == nil && !c.releasing && c.now >= c.idleTill {
		c.work()
	}
	c.flush()
}

func (c *simClient) flush() {
	for _, e := range c.unstamped {
		c.stamp(e)
	}
	c.unstamped = c.unstamped[:0]
}

// work makes the worker's next call.
func (c *simClient) work() {
	nests := c.kind == "reentrant" || c.kind == "semaphore" || c.kind == "rw" && len(c.holds) == 1 && !c.holds[0].reads
	switch {
	case len(c.holds) == 0:
		if c.wantedAt == 0 && !c.pinned {
			c.key = c.keys[c.IntN(1+c.IntN(len(c.keys)))]
		}
		c.acquire(c.kind == "rw" && c.oneIn(2))
	case c.pinned:
	case nests && c.oneIn(3):
		c.acquire(c.kind == "rw")
	default:
		c.report(history.Release, history.Invoke, c.holds[0])
		c.holds[0].unwanted, c.holds, c.releasing = true, c.holds[1:], true
	}
}

func (c *simClient) acquire(reads bool) {
	t := &simTicket{owner: c, session: c.session, asked: c.now, reads: reads}
	t.reenters = len(c.holds) > 0 && c.kind != "semaphore"
	if e := c.report(history.Acquire, history.Invoke, t); c.wantedAt == 0 {
		c.wantedAt = c.now
	} else {
		e.Waited = c.now - c.wantedAt
	}
	if c.asking, c.deadline = t, c.now+c.upTo(simLease); len(c.holds) == 0 && c.oneIn(2) {
		c.deadline += 10 * simLease
	}
}

func (c *simClient) library() {
	if c.returning {
		c.hold()
	}
	if c.releasing {
		outcome := history.OK
		if !c.inTouch() {
			outcome = history.Info
		}
		c.report(history.Release, outcome, nil)
		c.releasing, c.idleTill = false, c.now+c.upTo(simLease/5)-simStep
	}
	if age := c.now - c.session.renewed; age >= simLease*9/10 {
		if c.now >= c.groggyTill {
			c.expire()
		}
		return
	} else if age >= simLease/3 && c.inTouch() {
		*c.session = simSession{c.now, c.now + simLease}
	}
	if c.asking != nil {
		c.await(c.asking)
	}
	if c.kind == "election" && c.inTouch() && c.oneIn(10) {
		c.observe()
	}
}

func (c *simClient) await(t *simTicket) {
	if !t.queued && c.inTouch() {
		t.queued, c.key.tickets = true, append(c.key.tickets, t)
		if t.reenters && t.reads {
			c.grant(c.key, t)
		} else if t.reenters {
			t.granted, t.token = true, c.holds[0].token
		}
		c.serve(c.key)
	}
	switch {
	case t.granted && c.inTouch() && !c.oneIn(30):
		if c.returning = true; c.oneIn(2) {
			c.hold()
		}
	case c.now < c.deadline:
	case !t.granted && c.inTouch() && !c.oneIn(8):
		c.key.tickets = slices.DeleteFunc(c.key.tickets, func(other *simTicket) bool { return other == t })
		c.deny(history.Fail)
	default:
		c.deny(history.Info)
	}
}

func (c *simClient) hold() {
	t := c.asking
	e := c.report(history.Acquire, history.OK, t)
	if e.Token = t.token; c.tamper != nil {
		c.tamper(c, t, e)
	}
	if len(c.holds) == 0 {
		c.first, c.heldAt = t, c.now
	}
	c.key.stamped, c.key.grantedAt = max(c.key.stamped, e.Token), c.now
	c.holds, c.asking, c.returning, c.wantedAt = append(c.holds, t), nil, false, 0
	if c.idleTill = c.now + c.upTo(simLease/3) - simStep; c.oneIn(12) {
		c.idleTill += c.upTo(3 * simLease)
	}
}

func (c *simClient) deny(outcome history.Type) {
	c.report(history.Acquire, outcome, c.asking)
	c.asking.unwanted, c.asking, c.idleTill = true, nil, c.now+c.upTo(simLease/10)
	if len(c.holds) > 0 || !c.pinned && c.oneIn(3) {
		c.wantedAt = 0
	}
}

// expire gives up a session. Its tickets stay on the servers until they expire there.
func (c *simClient) expire() {
	if len(c.holds) > 0 {
		c.report(history.Lost, history.Info, nil)
	}
	if c.asking != nil {
		c.deny(history.Info)
	} else if len(c.holds) > 0 && !c.stalled() && c.oneIn(2) {
		c.report(history.Release, history.Invoke, c.holds[0])
		c.report(history.Release, history.Fail, nil)
	}
	c.holds = nil
	c.connect()
}

// observe learns of a later leader, or of the same one again. It may lag and skip.
func (c *simClient) observe() {
	k := c.keys[c.IntN(len(c.keys))]
	if len(k.leaders) > 0 {
		c.learnt[k] = min(c.learnt[k]+c.IntN(6), len(k.leaders)-1)
		c.name(k, k.leaders[c.learnt[k]])
	}
}

func (c *simClient) name(k *simKey, leader int) {
	e := c.report(history.Observe, history.Info, nil)
	e.Key, e.Detail = k.name, &history.Detail{Leader: &leader}
}
