package results

import (
	"time"

	"lockbench/history"
	"lockbench/history/track"
)

// meter takes a trial's figures from its waits, holds and disturbances, in memory
// that grows with the workers, keys and faults but not with the length of the history.
type meter struct {
	*track.Tracker
	load history.Load
	// from and until bound the measured window. Until a Measure event says
	// otherwise, it is the whole history.
	from, until int64
	// booked is how far the window's time has been shared out between the two tallies.
	booked       int64
	calm, faulty *tally
	// caughtUpAt is when an open loop last worked off the requests that fell due
	// during a disturbance, or Never while it is still at it.
	caughtUpAt int64

	attempts Attempts
	// releasesReturn is false of a log that has only the start of each release.
	releasesReturn bool
	// grants counts those of the whole history, and grantsOf each worker's in the window.
	grants   int64
	grantsOf track.Table[int64]
	// ended has the last hold of each key, as long as no grant has followed it.
	ended    track.Table[*track.Hold]
	vacantNS int64

	// nests says that a holder may have further holds, and stays has the workers whose latest release left one.
	nests       bool
	stays       track.Table[bool]
	finishModel func(*Trial)

	counters counters
	faults   faultLog
	timeline timeline
	cpu      *history.CPU
}

func newMeter(t *track.Tracker) *meter {
	m := &meter{Tracker: t, from: track.LongAgo, until: track.Never, caughtUpAt: track.LongAgo, calm: newTally(), faulty: newTally()}
	if t.Trial != nil {
		m.load, m.releasesReturn = t.Trial.Load, true
	}
	t.Watch(track.Watcher{
		Asked: m.asked, Denied: m.denied, GaveUp: m.gaveUp, Granted: m.granted, Ended: m.holdEnded, Released: m.released,
		Disturbed: m.disturbed, Calmed: m.calmed, Noted: m.noted, Ticked: m.begin,
	})
	m.nests, m.finishModel = t.Rules.Nests && t.Rules.Permits == 0, m.watchModel()
	return m
}

func (m *meter) begin(track.Stamp) {
	if m.from == track.LongAgo {
		m.from, m.booked, m.timeline = m.Start, m.Start, timeline{start: m.Start, step: finestStep}
	}
}

func (m *meter) noted(e *history.Event) {
	switch {
	case e.Op == history.Counters:
		m.read(e)
	case e.Op != history.Measure:
	case e.Type == history.Invoke:
		// All that was gathered so far was the warm-up.
		m.from, m.until, m.booked, m.caughtUpAt = m.Now.Time, track.Never, m.Now.Time, track.LongAgo
		m.calm, m.faulty, m.attempts, m.grantsOf = newTally(), newTally(), Attempts{}, nil
		m.counters.calm, m.counters.all, m.vacantNS = loads{}, loads{}, 0
	default:
		if m.until = m.Now.Time; e.Detail != nil {
			m.cpu = e.Detail.CPU
		}
	}
}

func (m *meter) disturbed(d *track.Disturbance) {
	if m.book(); d.Op == history.Fault {
		m.faults.begin(d)
	}
}

func (m *meter) calmed(d *track.Disturbance) {
	if m.book(); m.load.Rate > 0 {
		m.caughtUpAt = track.Never
	}
	if d.Op == history.Fault {
		m.faults.end(d, m.heldSince(d.Start))
	}
}

// asked ends a backlog at the first request that is begun before the next is due.
func (m *meter) asked(w *track.Wait) {
	if m.caughtUpAt == track.Never && float64(m.Now.Time-w.Due) < float64(time.Second)/m.load.Rate {
		m.book()
		m.caughtUpAt = w.Due
	}
}

// book adds the time since it was last called to the tally now in force.
func (m *meter) book() {
	upTo := min(m.Now.Time, m.until)
	m.tallySince(m.Now.Time).ns += upTo - m.booked
	m.booked = upTo
}

// calmSince reports whether nothing has disturbed the trial from start to now.
func (m *meter) calmSince(start int64) bool { return m.caughtUpAt <= start && m.CalmSince(start) }

func (m *meter) tallySince(start int64) *tally {
	if m.calmSince(start) {
		return m.calm
	}
	return m.faulty
}

// finish fills in t's figures, once the tracker has finished.
func (m *meter) finish(t *Trial) {
	m.begin(m.Now)
	m.until = min(m.until, m.Now.Time)
	m.book()
	t.Figures = *m.calm.plus(m.faulty).figures(m.load.Rate)
	if m.faulty.ns > 0 {
		t.UnderFaults = m.faulty.figures(m.load.Rate)
		if m.calm.ns > 0 {
			t.Calm = m.calm.figures(m.load.Rate)
		}
	}
	t.WarmupNS, t.Attempts, t.CPU = m.from-m.Start, m.attempts, m.cpu
	t.WakeupsPerHandoff = perHandoff(m.counters.calm.wakeups, m.counters.all.wakeups)
	t.RequestsPerHandoff = perHandoff(m.counters.calm.requests, m.counters.all.requests)
	t.BytesPerHandoff = perHandoff(m.counters.calm.bytes, m.counters.all.bytes)
	t.Faults = m.faults.finish(m.Now.Time)
	t.Coverage, t.OutageNS = coverageOf(t.Faults), outageOf(t.Faults)
	m.finishModel(t)
}
