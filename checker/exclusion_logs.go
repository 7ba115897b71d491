package checker

import (
	"fmt"
	"time"

	"lockbench/checker/model"
	"lockbench/history/track"
)

// watchRegrants doubts a second grant to a holder, in a model that has no such thing.
func watchRegrants(s *scope, t *tally) func(*Report) {
	s.Watch(track.Watcher{Ended: func(h *track.Hold) {
		if h.How == track.Regranted {
			t.doubt(func() string {
				return fmt.Sprintf("%s is granted %s at %s, and the end of its earlier hold is not in the log; "+
					"if the lock can be entered again, give --model reentrant", s.who(h.Owner), quote(h.Key.Name), s.where(s.Now))
			})
		}
	}})
	return nil
}

// watchStrays doubts a history that users wrote where a grant is missing from it,
// and that could hide an overlap.
func watchStrays(s *scope, t *tally) func(*Report) {
	if s.Trial != nil {
		return nil
	}
	// For each key, the last grant, and the last to a different worker.
	var grants track.Table[[2]*track.Hold]
	s.Watch(track.Watcher{
		Granted: func(g track.Grant) {
			last := grants.At(g.Key.Index)
			if last[0] != nil && last[0].Owner != g.Owner {
				last[1] = last[0]
			}
			last[0] = g.Hold
		},
		Strayed: func(stray track.Stray) {
			if !stray.First && !s.source.IsLog() {
				return // no event is missing, so it held nothing
			}
			// The unseen hold may have lasted since the file began.
			hidesOverlap := !s.model.Admits(stray.Key.Claims, stray.Claim)
			for _, h := range grants.At(stray.Key.Index) {
				duringIt := h != nil && h.Start.Time >= s.FileStart(s.Now.File) && h.Start.Time < s.Now.Time
				hidesOverlap = hidesOverlap || duringIt && h.Owner != stray.Owner && (!h.Reads || !stray.Reads)
			}
			if hidesOverlap {
				t.doubt(func() string {
					return fmt.Sprintf("%s gives up %s at %s, after a grant to another, and its own grant is not in the log",
						s.who(stray.Owner), quote(stray.Key.Name), s.where(s.Now))
				})
			}
		},
	})
	return nil
}

// fineClock is the coarsest on which a release and a grant may share a stamp as a
// matter of course. An overlap that short can go unseen in any log.
const fineClock = 10 * time.Millisecond

// handoffs is the quickest change of hands in a log, which its clock must be fine enough to show.
type handoffs struct {
	*scope
	granted, ended track.Table[*track.Hold] // the last of each key
	quickest       int64
	at             track.Stamp
	// instants counts the holds that have no length.
	holds, instants int
}

// watchClock doubts a log whose clock is too coarse to show the order of holds.
func watchClock(s *scope, t *tally) func(*Report) {
	if s.Trial != nil {
		return nil
	}
	c := &handoffs{scope: s, quickest: track.Never}
	s.Watch(track.Watcher{Granted: c.grant, Ended: c.end})
	return func(*Report) {
		_, tick := s.source.Resolution()
		if tooCoarse := tick > fineClock || 2*c.instants > c.holds; tooCoarse && c.quickest < int64(tick) && s.source.IsLog() {
			t.doubt(func() string {
				return fmt.Sprintf("the log's clock counts in steps of %v, too coarse to show the order of the holds at %s",
					tick, s.where(c.at))
			})
		}
	}
}

func (c *handoffs) grant(g track.Grant) {
	c.note(*c.ended.At(g.Key.Index), g.Hold)
	*c.granted.At(g.Key.Index) = g.Hold
}

func (c *handoffs) end(h *track.Hold) {
	if c.holds++; h.End.Time == h.Start.Time {
		c.instants++
	}
	if next := *c.granted.At(h.Key.Index); next.Start.Time == h.End.Time {
		c.note(h, next) // in the other order
	}
	*c.ended.At(h.Key.Index) = h
}

func (c *handoffs) note(from, to *track.Hold) {
	if from == nil || from.Owner == to.Owner || to.Start.Time-from.End.Time >= c.quickest {
		return
	}
	// A semaphore may have been full, whatever the two would do alone.
	if c.model.Permits > 0 || !c.model.Admits([]model.Claim{from.Claim}, to.Claim) {
		c.quickest, c.at = to.Start.Time-from.End.Time, to.Start
	}
}
