package results

import (
	"math"

	"lockbench/history"
)

// meter takes a trial's figures from its events, in memory that grows with the
// workers and the faults but not with the length of the history.
type meter struct {
	begun      bool
	first, now int64
	// from and until bound the measured window. Until a Measure event says
	// otherwise, it is the whole history.
	from, until int64
	// disturbances counts the Fault and Steer spans in force. changed is when
	// that last rose from 0 or fell to it, and booked is how far the window's
	// time has been shared out between the two tallies.
	disturbances    int
	changed, booked int64
	calm, faulty    *tally
	attempts        Attempts
	// grants counts those of the whole history.
	grants  int64
	load    history.Load
	workers map[int]*worker
	// released has the start of the last release of each key that is free.
	released map[string]int64
	// releasesReturn is false of a log that has only the start of each release.
	releasesReturn bool
	counters       counters
	faults         faultLog
	timeline       timeline
	cpu            *history.CPU
}

func newMeter(load history.Load) *meter {
	return &meter{
		until: math.MaxInt64, changed: math.MinInt64,
		calm: newTally(), faulty: newTally(),
		load: load, workers: map[int]*worker{}, released: map[string]int64{},
	}
}

func (m *meter) feed(events []history.Event) {
	if !m.begun && len(events) > 0 {
		start := events[0].Time
		m.begun, m.first, m.now, m.from, m.booked = true, start, start, start, start
		m.timeline = timeline{start: start, step: finestStep}
	}
	for i := range events {
		e := &events[i]
		m.now = max(m.now, e.Time)
		switch e.Op {
		case history.Acquire:
			m.acquire(m.worker(e.Worker), e)
		case history.Release:
			m.release(m.worker(e.Worker), e)
		case history.Lost:
			m.worker(e.Worker).holding = false
			m.count(&m.attempts.LostHolds, m.now)
		case history.Crash:
			m.abandon(m.worker(e.Worker))
		case history.Fault:
			m.fault(e)
		case history.Steer:
			m.disturb(e.Type == history.Invoke)
		case history.Counters:
			m.read(e)
		case history.Measure:
			m.measure(e)
		default:
		}
	}
}

func (m *meter) measure(e *history.Event) {
	if e.Type != history.Invoke {
		m.until = m.now
		if e.Detail != nil {
			m.cpu = e.Detail.CPU
		}
		return
	}
	// All that was gathered so far was the warm-up.
	m.from, m.until, m.booked = m.now, math.MaxInt64, m.now
	m.calm, m.faulty, m.attempts = newTally(), newTally(), Attempts{}
	m.counters.calm, m.counters.all = loads{}, loads{}
	for _, w := range m.workers {
		w.grants = 0
	}
}

// disturb notes the beginning or the end of a Fault or Steer span.
func (m *meter) disturb(begins bool) {
	m.book()
	if begins {
		m.disturbances++
	} else {
		m.disturbances = max(m.disturbances-1, 0)
	}
	m.changed = m.now
}

// book adds the time since it was last called to the tally now in force.
func (m *meter) book() {
	upTo := min(m.now, m.until)
	m.tallySince(m.now).ns += upTo - m.booked
	m.booked = upTo
}

// calmSince reports whether nothing has disturbed the trial from start to now.
func (m *meter) calmSince(start int64) bool { return m.disturbances == 0 && m.changed <= start }

func (m *meter) tallySince(start int64) *tally {
	if m.calmSince(start) {
		return m.calm
	}
	return m.faulty
}

// count adds one for something that began at start, unless that was after the window.
func (m *meter) count(counter *int64, start int64) {
	if start <= m.until {
		*counter++
	}
}

// finish ends the window and all that is under way, and fills in t's figures.
func (m *meter) finish(t *Trial) {
	m.until = min(m.until, m.now)
	m.book()
	for _, w := range m.workers {
		m.abandon(w)
	}
	t.Figures = *m.calm.plus(m.faulty).figures()
	if m.faulty.ns > 0 {
		t.UnderFaults = m.faulty.figures()
		if m.calm.ns > 0 {
			t.Calm = m.calm.figures()
		}
	}
	t.WarmupNS, t.Attempts, t.CPU = m.from-m.first, m.attempts, m.cpu
	t.WakeupsPerHandoff = perHandoff(m.counters.calm.wakeups, m.counters.all.wakeups)
	t.RequestsPerHandoff = perHandoff(m.counters.calm.requests, m.counters.all.requests)
	t.BytesPerHandoff = perHandoff(m.counters.calm.bytes, m.counters.all.bytes)
	t.Faults = m.faults.finish(m.now)
	t.Coverage = coverageOf(t.Faults)
}
