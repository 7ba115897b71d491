package checker

import (
	"fmt"
	"time"

	"lockbench/history"
	"lockbench/history/track"
)

// wantGap is the longest that nobody may ask for a key that is wanted throughout.
const wantGap = int64(100 * time.Millisecond)

// leak looks for a key that is wanted, and held by nobody, for most of a lease after
// a heal. Something that a fault left behind is then waiting to expire, which the
// bound of progress is too long to show.
type leak struct {
	*scope
	tally *tally
	keys  track.Table[vacancy]
	// faultedAt is when the latest faults began, and electedAt the last election.
	faultedAt, electedAt int64
	// usual is the longest vacancy before any fault: a slow lock is not a leaking one.
	usual int64
}

// vacancy is how long one key has been free, and how long wanted.
type vacancy struct {
	key  *track.Key
	last *track.Hold
	// asker began the time in which the key is wanted, at wantedSince.
	asker       int
	wantedSince track.Stamp
	// askedAt and deniedAt are those of the latest attempts.
	askedAt, deniedAt track.Stamp
	// orphanedAt is when a worker last died with a claim to it, or lost its lease on it.
	orphanedAt int64
}

func watchLeaks(s *scope, t *tally) func(*Report) {
	if s.lease == 0 {
		t.skipped = "no lease is known"
		return nil
	}
	l := &leak{scope: s, tally: t, faultedAt: track.Never, electedAt: track.LongAgo}
	s.Watch(track.Watcher{
		Asked: l.asked, Denied: l.denied, GaveUp: l.gaveUp, Ended: l.ended, Disturbed: l.disturbed,
		Granted:   func(g track.Grant) { l.examine(l.of(g.Key), true) },
		Finishing: func(track.Stamp) { l.examineAll() },
	})
	return func(*Report) {
		if !s.HasInvokes {
			t.skipped = "the history does not say when workers asked"
		} else if s.HealedAt == track.LongAgo {
			t.skipped = "no fault was healed"
		}
	}
}

func (l *leak) of(key *track.Key) *vacancy {
	v := l.keys.At(key.Index)
	if v.key == nil {
		v.key, v.deniedAt.Time, v.orphanedAt = key, track.LongAgo, track.LongAgo
	}
	return v
}

func (l *leak) asked(w *track.Wait) {
	v := l.of(w.Key)
	if w.Key.Asking == 0 && l.Now.Time-v.deniedAt.Time > wantGap {
		l.examine(v, false)
		v.asker, v.wantedSince = w.Owner, l.Now
	}
	v.askedAt = l.Now
}

func (l *leak) denied(w *track.Wait) { l.of(w.Key).deniedAt = l.Now }

func (l *leak) gaveUp(w *track.Wait) {
	if w.Asking {
		l.denied(w)
	}
}

func (l *leak) ended(h *track.Hold) {
	v := l.of(h.Key)
	if v.last = h; h.How == track.Lost {
		v.orphanedAt = l.Now.Time
	}
}

func (l *leak) disturbed(d *track.Disturbance) {
	switch d.Op {
	case history.Fault, history.Freeze:
		if !l.Faulted() {
			l.examineAll()
			l.faultedAt = d.Start
		}
	case history.Election:
		l.electedAt = d.Start
	case history.Crash:
		for key := range d.Places {
			l.of(key).orphanedAt = d.Start
		}
	}
}

func (l *leak) examineAll() {
	for _, v := range l.keys {
		if v != nil {
			l.examine(v, false)
		}
	}
}

// expiry is when a lease has run out that was orphaned at some time, or restarted by
// an election. Under a fault, its last renewal may have arrived only with the heal.
func (l *leak) expiry(orphanedAt int64) int64 {
	if orphanedAt >= l.faultedAt {
		orphanedAt = max(orphanedAt, l.HealedAt)
	}
	return orphanedAt + l.lease
}

// examine takes a vacancy that ends now.
func (l *leak) examine(v *vacancy, served bool) {
	if len(v.key.Holds) > 0 || l.Faulted() {
		return
	}
	began, to := v.wantedSince.Time, v.deniedAt
	if v.key.Asking > 0 {
		to = l.Now
	}
	if v.last != nil {
		began = max(began, v.last.End.Time)
	}
	if l.faultedAt == track.Never {
		l.usual = max(l.usual, to.Time-began)
		return
	}
	from := max(began, l.HealedAt, l.expiry(max(v.orphanedAt, l.electedAt)))
	limit := max(l.lease*2/3, 2*l.usual) + l.skew
	if to.Time-from <= limit || began > l.HealedAt+l.lease {
		return
	}
	seen, healedAt := *v, l.HealedAt
	l.tally.delay(delay{
		wait: track.Wait{Key: v.key, Attempt: v.askedAt, Place: v.wantedSince}, from: from, to: to.Time, limit: limit,
		tell: func() story { return l.tell(&seen, healedAt, from, to, served) },
	})
}

func (l *leak) tell(v *vacancy, healedAt, from int64, to track.Stamp, served bool) story {
	so := story{
		summary: fmt.Sprintf("%s stayed blocked for %v after the heal, though nobody held it", quote(v.key.Name), length(to.Time-from)),
		key:     v.key, from: from, to: to.Time,
		moral: []string{fmt.Sprintf("the heal was at %s; no crash or loss notice explains the wait", clock(healedAt, 3))},
	}
	if v.last != nil {
		so.spans, so.moments = []Span{l.holding(v.last)}, l.holdMoments(v.last)
	}
	end := moment{to, "it is still wanted"}
	if served {
		end.what = "it is granted at last"
	}
	so.spans = append(so.spans, l.waiting(v.asker, v.wantedSince.Time, to.Time))
	so.moments = append(so.moments, moment{v.wantedSince, l.who(v.asker) + " asks, and it is wanted from here on"}, end)
	return so
}
