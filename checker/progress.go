package checker

import (
	"fmt"
	"slices"
	"time"

	"lockbench/history"
	"lockbench/history/track"
)

// reportEvery is how often a hang is handed over while it lasts.
const reportEvery = int64(300 * time.Millisecond)

// progress looks for a worker that goes on asking, for longer than the bound, for
// what the model would let it have, with no fault in force.
type progress struct {
	*scope
	tally *tally
	keys  track.Table[turnover]
	// watched has the keys that may have an acquire under way, or a hang.
	watched []*track.Key
	// turnedAt has, for each worker, the last time at which a key that it went on
	// to give up was held or changed hands.
	turnedAt track.Table[int64]
}

// turnover is how one key has been changing hands.
type turnover struct {
	// turned says that it has done so at all: at turnedAt, by the hold last.
	turned   bool
	turnedAt int64
	last     *track.Hold
	watched  bool

	// One long attempt and a run of short ones have different excuses, so neither
	// stands for the other. They count as one violation.
	oneAttempt, manyAttempts *hang
	counted                  *bool
}

// hang is the longest wait of its kind since a key last changed hands, if that is beyond the bound.
type hang struct {
	delay
	last       *track.Hold
	seenAt     track.Stamp
	reportedAt int64
}

func watchProgress(s *scope, t *tally) func(*Report) {
	if s.lease == 0 {
		t.skipped = "no lease is known"
		return nil
	}
	p := &progress{scope: s, tally: t}
	s.Watch(track.Watcher{
		Asked: p.asked, Denied: p.denied, GaveUp: p.gaveUp, Disturbed: p.disturbed,
		Granted:   func(g track.Grant) { p.turn(g.Key, g.Hold) },
		Ended:     func(h *track.Hold) { p.turn(h.Key, h) },
		Strayed:   func(stray track.Stray) { p.turn(stray.Key, nil) },
		Ticked:    func(track.Stamp) { p.examineAll() },
		Finishing: func(track.Stamp) { p.endAll(true) },
	})
	return func(*Report) {
		if !s.HasInvokes && s.Trial == nil {
			t.skipped = "the history does not say when workers asked"
		} else if s.Faulted() {
			t.doubt(func() string { return "a fault was still in force at the end" })
		}
	}
}

func (p *progress) asked(w *track.Wait) {
	if k := p.keys.At(w.Key.Index); !k.watched {
		k.watched, p.watched = true, append(p.watched, w.Key)
	}
}

// denied lets the wait go on with the worker's next attempt, whatever its key.
func (p *progress) denied(w *track.Wait) {
	turnedAt := p.turnedAt.At(w.Owner)
	if p.grantable(w.Key) {
		p.examine(w)
		*turnedAt = max(*turnedAt, p.keys.At(w.Key.Index).turnedAt)
	} else {
		*turnedAt = p.Now.Time
	}
	p.gaveUp(w)
}

// gaveUp restarts the bound for readers that may have stood behind a writer.
func (p *progress) gaveUp(w *track.Wait) {
	if len(w.Key.Holds) > 0 && !p.model.Admits(w.Key.Claims, w.Claim) {
		p.keys.At(w.Key.Index).turnedAt = p.Now.Time
	}
}

// grantable says whether the lock has no reason to keep a key from anyone who
// asks for it. It may keep a reader waiting behind a writer.
func (p *progress) grantable(key *track.Key) bool {
	if len(key.Holds) == 0 {
		return true
	}
	for w := range p.Queue(key) {
		if !p.model.Admits(key.Claims, w.Claim) {
			return false
		}
	}
	return true
}

func (p *progress) turn(key *track.Key, by *track.Hold) {
	k := p.keys.At(key.Index)
	p.examineKey(key, k)
	p.end(k, false)
	k.turned, k.turnedAt, k.last = true, p.Now.Time, by
}

func (p *progress) disturbed(d *track.Disturbance) {
	if d.Op == history.Fault || d.Op == history.Freeze {
		p.endAll(false)
	}
}

func (p *progress) examineAll() {
	p.watched = slices.DeleteFunc(p.watched, func(key *track.Key) bool {
		k := p.keys.At(key.Index)
		p.examineKey(key, k)
		k.watched = key.Asking > 0 || k.counted != nil
		return !k.watched
	})
}

func (p *progress) examineKey(key *track.Key, k *turnover) {
	if key.Asking == 0 || p.Now.Time-k.turnedAt <= p.bound() {
		return
	}
	grantable := p.grantable(key)
	for w := range p.Queue(key) {
		if grantable || p.entersAgain(w) {
			p.examine(w)
		}
	}
}

// entersAgain says that a wait is a holder's, which no other waiter may stand in the way of.
func (p *progress) entersAgain(w *track.Wait) bool {
	holds := func(c history.Claim) bool { return c.Owner == w.Owner }
	return p.model.Nests && slices.ContainsFunc(w.Key.Claims, holds) && p.model.Admits(w.Key.Claims, w.Claim)
}

// examine takes a wait for a key that could be granted.
func (p *progress) examine(w *track.Wait) {
	k, now := p.keys.At(w.Key.Index), p.Now.Time
	from := max(min(max(w.Since.Time, *p.turnedAt.At(w.Owner)), w.Attempt.Time), k.turnedAt, p.HealedAt)
	if !w.Asking || now-from <= p.bound() || p.Faulted() {
		return
	}
	found := delay{wait: *w, from: from, to: now, limit: p.bound(), unseenHolder: p.Trial == nil && !k.turned}
	longest := &k.manyAttempts
	if found.isOneAttempt() {
		longest = &k.oneAttempt
	}
	h := *longest
	if h == nil {
		if k.counted == nil {
			k.counted = new(bool)
		}
		h = &hang{last: k.last, reportedAt: track.LongAgo}
		h.counted, h.tell, *longest = k.counted, func() story { return p.tell(h) }, h
	} else if now-from <= h.to-h.from {
		return
	}
	found.counted, found.tell = h.counted, h.tell
	if h.delay, h.seenAt = found, p.Now; now-h.reportedAt >= reportEvery && !*h.counted {
		found.lasting, h.reportedAt = true, now
		p.tally.delay(found)
	}
}

func (d *delay) isOneAttempt() bool { return d.to-d.wait.Attempt.Time > d.limit }

func (p *progress) endAll(unserved bool) {
	p.examineAll()
	for _, key := range p.watched {
		p.end(p.keys.At(key.Index), unserved)
	}
}

func (p *progress) end(k *turnover, unserved bool) {
	if k.counted == nil {
		return
	}
	for _, h := range []*hang{k.oneAttempt, k.manyAttempts} {
		if h != nil && !*k.counted {
			h.unserved = unserved
			p.tally.delay(h.delay)
		}
	}
	k.oneAttempt, k.manyAttempts, k.counted = nil, nil, nil
}

func (p *progress) tell(d *hang) story {
	w, who := &d.wait, p.who(d.wait.Owner)
	state := "nobody held it"
	if p.model.Nests {
		state = "nobody was in its way"
	}
	so := story{
		summary: fmt.Sprintf("%s wanted %s, and %s for over %v", who, quote(w.Key.Name), state, length(d.limit)),
		key:     w.Key, from: d.from, to: d.to,
	}
	if d.last != nil {
		so.spans, so.moments = []Span{p.holding(d.last)}, p.holdMoments(d.last)
	}
	so.spans = append(so.spans, p.waiting(w.Owner, w.Since.Time, d.to))
	so.moments = append(so.moments, moment{w.Since, who + " asks"}, moment{d.seenAt, who + " still wants it"})
	if w.Error != "" {
		so.moral = []string{"its last attempt ended in: " + printable(w.Error, 64)}
	}
	so.moral = append(so.moral, fmt.Sprintf("it was free, with no fault in force, from %s on", clock(d.from, 3)))
	return so
}
