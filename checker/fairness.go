package checker

import (
	"fmt"
	"math"
	"slices"
	"time"

	"lockbench/history"
	"lockbench/history/track"
)

const (
	// starvingLead is beyond any delay in reaching a server that is healthy.
	starvingLead = int64(time.Second)
	// toleratedOvertakes is the share of grants that a fair lock shows when a
	// loaded machine now and then holds a request up.
	toleratedOvertakes = 0.1
)

// fairness counts the grants that go past a worker which asked clearly earlier.
type fairness struct {
	*scope
	tally     *tally
	measuring bool
	meanWait  track.Table[int64] // by key
	workers   track.Table[standing]
	wanted    []*track.Key // every key that has been asked for

	judged, overtakes int
	longest           int64
	examples          []func() story
}

// standing is how one worker has fared.
type standing struct {
	grants int
	// The rest is about its place in one key's line.
	key            *track.Key
	place          track.Stamp
	shown, starved bool
	// missed counts the grants that passed it between two attempts, the last of
	// them being by. They are overtakes only if the worker comes back.
	missed int
	by     overtaker
}

type overtaker struct {
	worker         int
	asked, granted track.Stamp
}

func watchFairness(s *scope, t *tally) func(*Report) {
	f := &fairness{scope: s, tally: t, measuring: s.Trial == nil || s.Trial.Load.WarmupNS == 0}
	s.Watch(track.Watcher{
		Asked: f.asked, Denied: f.noteWait, Granted: f.granted, Noted: f.noted,
		GaveUp: func(w *track.Wait) {
			if w.Asking {
				f.noteWait(w)
			}
		},
	})
	return f.conclude
}

func (f *fairness) noted(e *history.Event) {
	if e.Op != history.Measure {
		return
	}
	for _, key := range f.wanted {
		for w := range f.Queue(key) {
			f.noteWait(w)
		}
	}
	f.measuring = e.Type == history.Invoke
}

func (f *fairness) measures(worker int) bool { return f.measuring && !f.IsProbe(worker) }

func (f *fairness) noteWait(w *track.Wait) {
	if w.Asking && f.measures(w.Owner) {
		f.longest = max(f.longest, f.Now.Time-w.Since.Time)
	}
}

func (f *fairness) asked(w *track.Wait) {
	if index := w.Key.Index; index >= len(f.meanWait) || f.meanWait[index] == nil {
		f.meanWait.At(index)
		f.wanted = append(f.wanted, w.Key)
	}
	if s := f.workers.At(w.Owner); s.missed > 0 && s.key == w.Key && s.place == w.Place {
		f.confirm(s, w)
	}
}

// granted compares a grant with the oldest wait for its key. A fault can cost a
// waiter its place, so only waits that began well after the last one count.
func (f *fairness) granted(g track.Grant) {
	if !f.measures(g.Owner) {
		return
	}
	f.workers.At(g.Owner).grants++
	if g.Wait == nil {
		return
	}
	f.noteWait(g.Wait)
	orderly := max(f.SteeredAt, f.ShakenAt+f.bound())
	reenters := slices.ContainsFunc(g.Key.Claims, func(c history.Claim) bool { return c.Owner == g.Owner })
	if f.Steering() || f.Faulted() || g.Wait.Place.Time < orderly || reenters {
		return
	}
	f.judged++
	for w := range f.Queue(g.Key) {
		if w == g.Wait {
			break
		}
		if w.Place.Time >= orderly {
			f.compare(w, g.Wait)
			break
		}
	}
	mean := f.meanWait.At(g.Key.Index)
	*mean += (f.Now.Time - g.Wait.Place.Time - *mean) / 64
}

// compare asks whether the winner asked clearly later. On a slow machine, where
// requests are held up for longer, waits are longer too, so clearly grows with them.
func (f *fairness) compare(passed, winner *track.Wait) {
	clearly := max(f.leastLead(), *f.meanWait.At(passed.Key.Index))
	if winner.Place.Time-passed.Place.Time <= clearly || f.lead(passed, winner.Place.Time) <= clearly {
		return
	}
	s := f.workers.At(passed.Owner)
	if s.key != passed.Key || s.place != passed.Place {
		*s = standing{grants: s.grants, key: passed.Key, place: passed.Place}
	}
	s.missed, s.by = s.missed+1, overtaker{winner.Owner, winner.Place, f.Now}
	if passed.Asking {
		f.confirm(s, passed)
	}
}

// lead is how long a wait had stood in line by some time, while the harness ran.
func (f *fairness) lead(w *track.Wait, by int64) int64 {
	stalled, _ := f.Stalled(w.Place.Time, f.Now.Time)
	return by - w.Place.Time - stalled
}

func (f *fairness) confirm(s *standing, passed *track.Wait) {
	f.overtakes, s.missed = f.overtakes+s.missed, 0
	limit := starvingLead + f.leastLead() + *f.meanWait.At(passed.Key.Index)
	starves := !s.starved && f.lead(passed, s.by.asked.Time) > limit
	if !starves && (s.shown || len(f.examples) == maxWitnesses) {
		return
	}
	wait, by, now := *passed, s.by, f.Now.Time
	tell := func() story { return f.tell(&wait, by, now) }
	if s.shown = true; starves {
		s.starved = true
		f.tally.delay(delay{wait: wait, from: wait.Place.Time, to: by.asked.Time, limit: limit, tell: tell})
	} else {
		f.examples = append(f.examples, tell)
	}
}

func (f *fairness) tell(passed *track.Wait, by overtaker, now int64) story {
	first, second := f.who(passed.Owner), f.who(by.worker)
	return story{
		summary: fmt.Sprintf("%s was overtaken on %s by %s, which asked %v later",
			first, quote(passed.Key.Name), second, length(by.asked.Time-passed.Place.Time)),
		key: passed.Key, from: passed.Place.Time, to: by.granted.Time,
		spans:   []Span{f.waiting(passed.Owner, passed.Place.Time, now), f.waiting(by.worker, by.asked.Time, by.granted.Time)},
		moments: []moment{{passed.Place, first + " asks"}, {by.asked, second + " asks"}, {by.granted, second + " is granted it"}},
		moral:   []string{first + " was still waiting"},
	}
}

func (f *fairness) conclude(r *Report) {
	switch {
	case !f.HasInvokes:
		f.tally.skipped = "the history does not say when workers asked"
		return
	case f.judged == 0:
		f.tally.skipped = "no grant was measured away from faults"
		return
	}
	r.Fairness = f.figures()
	if f.tally.violations > 0 || r.Fairness.OvertakeShare > toleratedOvertakes {
		f.tally.violations = f.overtakes
		for _, tell := range f.examples {
			f.tally.show(tell)
		}
	}
}

func (f *fairness) figures() *FairnessFigures {
	figures := &FairnessFigures{
		Overtakes: f.overtakes, OvertakeShare: float64(f.overtakes) / float64(f.judged),
		LongestWaitNS: f.longest, FewestGrants: math.MaxInt,
	}
	count := func(worker int) {
		grants := f.workers.At(worker).grants
		figures.FewestGrants, figures.MostGrants = min(figures.FewestGrants, grants), max(figures.MostGrants, grants)
	}
	if f.Trial == nil {
		for worker := range f.Workers() {
			count(worker)
		}
	} else {
		for worker := range f.Trial.Workers {
			count(worker)
		}
	}
	return figures
}
