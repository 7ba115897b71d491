package cause

import (
	"cmp"
	"slices"

	"lockbench/checker"
	"lockbench/checker/model"
	"lockbench/history"
	"lockbench/history/track"
)

// play is what happened in one history, with its events paired.
type play struct {
	trial  *history.Trial
	report checker.Report
	lease  int64
	// holds and waits are in the order in which they began.
	holds  []*hold
	waits  []*wait
	faults []fault
	// replies has the times at which each worker heard from a server, and reconnects
	// those at which it began to use a connection or had one broken.
	replies, reconnects map[int][]int64
}

// span is a stretch of time, with both of its ends.
type span struct{ from, to int64 }

func (s span) length() int64 { return s.to - s.from }

func (s span) has(time int64) bool { return s.from <= time && time <= s.to }

func (s span) touches(other span) bool { return s.shared(other) >= 0 }

// shared is how long two spans run together. It is negative if they never meet.
func (s span) shared(other span) int64 { return min(s.to, other.to) - max(s.from, other.from) }

// hold is one, with the wait before it and the release after it.
type hold struct {
	*track.Hold
	wait span
	// release begins at track.Never if it was not called, and ends then if it never returned.
	release       span
	releaseFailed bool
}

func (h *hold) held() span { return span{h.Start.Time, h.End.Time} }

// told says that it ended in a loss notice.
func (h *hold) told() bool { return h.How == track.Lost }

// wait is one request for a key, through all of its attempts.
type wait struct {
	span
	worker int
	key    string
	// granted says that it ended in a hold.
	granted bool
	// errors has the ends of the attempts whose outcome is unknown.
	errors []int64
}

func newPlay(header history.Header, events []history.Event, report checker.Report) *play {
	p := &play{trial: cmp.Or(header.Trial, &history.Trial{}), report: report}
	p.lease = p.trial.LeaseNS
	m, _ := model.Parse(report.Model) // the checker has accepted it
	t := track.New(header, track.Rules{Nests: m.Nests, HasModes: m.HasModes})
	p.watchWaits(t)
	p.watchHolds(t)
	var faults []*track.Disturbance
	t.Watch(track.Watcher{Disturbed: func(d *track.Disturbance) {
		if d.Op == history.Fault {
			faults = append(faults, d)
		}
	}})
	t.Feed(events)
	t.Finish(false)
	p.noteFaults(faults, p.noteMessages(events))
	return p
}

func (p *play) watchWaits(t *track.Tracker) {
	latest := map[*track.Wait]*wait{}
	t.Watch(track.Watcher{
		Asked: func(w *track.Wait) {
			if latest[w] == nil || latest[w].from != w.First {
				latest[w] = &wait{span: span{from: w.First}, worker: w.Owner, key: w.Key.Name}
				p.waits = append(p.waits, latest[w])
			}
			latest[w].to = track.Never
		},
		Denied: func(w *track.Wait) {
			if latest[w].to = t.Now.Time; !w.Refused {
				latest[w].errors = append(latest[w].errors, t.Now.Time)
			}
		},
		GaveUp: func(w *track.Wait) { latest[w].to = min(latest[w].to, t.Now.Time) },
		Granted: func(g track.Grant) {
			if w := latest[g.Wait]; w != nil {
				w.to, w.granted = t.Now.Time, true
			}
		},
	})
}

func (p *play) watchHolds(t *track.Tracker) {
	latest := map[int]*hold{}
	t.Watch(track.Watcher{
		Granted: func(g track.Grant) {
			h := &hold{Hold: g.Hold, wait: span{g.Asked, g.Start.Time}, release: span{track.Never, track.Never}}
			if g.Wait != nil {
				h.wait.from = g.Wait.First
			}
			p.holds, latest[g.Owner] = append(p.holds, h), h
		},
		Released: func(r track.Release) {
			if h := latest[r.Worker]; h != nil {
				h.release.from, h.releaseFailed = r.Start, r.Outcome != history.OK
				if r.Outcome != 0 {
					h.release.to = t.Now.Time
				}
			}
		},
	})
}

// pair returns the first and the last hold of a witness, or nils if it has no two.
func (p *play) pair(w checker.Witness) (first, last *hold) {
	if len(w.Spans) < 2 {
		return nil, nil
	}
	find := func(s checker.Span, other *hold) *hold {
		i := slices.IndexFunc(p.holds, func(h *hold) bool {
			return h != other && h.Key.Name == w.Key && h.Start.Time == s.StartNS
		})
		if i < 0 {
			return nil
		}
		return p.holds[i]
	}
	first = find(w.Spans[0], nil)
	if last = find(w.Spans[len(w.Spans)-1], first); first == nil || last == nil {
		return nil, nil
	}
	if last.Start.Time < first.Start.Time {
		return last, first
	}
	return first, last
}

// leases turns a number of leases into a time.
func (p *play) leases(n float64) int64 { return int64(n * float64(p.lease)) }

func (p *play) anyHold(key string, matches func(*hold) bool) bool {
	return slices.ContainsFunc(p.holds, func(h *hold) bool { return h.Key.Name == key && matches(h) })
}

func (p *play) anyWait(key string, matches func(*wait) bool) bool {
	return slices.ContainsFunc(p.waits, func(w *wait) bool { return w.key == key && matches(w) })
}
