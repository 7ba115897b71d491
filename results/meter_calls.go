package results

import (
	"lockbench/history"
	"lockbench/history/track"
)

// count adds one for something that began at start, unless that was after the window.
func (m *meter) count(counter *int64, start int64) {
	if start <= m.until {
		*counter++
	}
}

// measured reports whether a call or wait that began at start counts, and from
// when. It counts however late it ends, but without its time in the warm-up.
func (m *meter) measured(start int64) (from int64, counts bool) {
	if m.from > m.Start {
		return max(start, m.from), start <= m.until
	}
	return start, start <= m.until
}

func (m *meter) noteError(text string, began int64) {
	if m.attempts.CalmError == "" && m.CalmSince(began) {
		m.attempts.CalmError = text
	}
}

func (m *meter) denied(w *track.Wait) {
	if w.Refused {
		m.count(&m.attempts.Refused, w.Due)
	} else {
		m.count(&m.attempts.Failed, w.Due)
		m.noteError(w.Error, w.First)
	}
}

func (m *meter) gaveUp(w *track.Wait) {
	end := w.DeniedAt
	if w.Asking {
		end = m.Now.Time
		m.count(&m.attempts.NeverReturned, w.Due)
	}
	if start, measured := m.measured(w.Due); measured && end >= start && m.HasInvokes {
		m.attempts.Unserved++
		m.tallySince(start).partial.record(end - start)
	}
}

func (m *meter) granted(g track.Grant) {
	if m.holdsAgain(g.Hold) {
		return
	}
	now, ended := m.Now.Time, m.ended.At(g.Key.Index)
	before := *ended
	*ended = nil
	m.grants++
	m.faults.granted(now)
	if now <= m.until {
		m.tallySince(now).grants++
		*m.grantsOf.At(g.Owner)++
	}
	if before != nil && len(g.Key.Holds) == 0 {
		m.vacantNS += m.measuredSince(before.End.Time)
	}
	if g.Wait == nil {
		return
	}
	m.timeline.grant(now, now-g.Wait.Due)
	if start, measured := m.measured(g.Wait.Due); measured && start == g.Wait.Due {
		m.tallySince(start).acquire.record(now - start)
	} else if measured {
		m.tallySince(start).partial.record(now - start)
	}
	if before == nil || before.How != track.Released {
		return
	}
	// If the worker came only after the release, the key lay idle.
	if at := before.End.Time; g.Wait.First <= at && m.from <= at && at <= m.until {
		m.tallySince(at).handoff.record(now - at)
	}
}

func (m *meter) holdEnded(h *track.Hold) {
	if m.nests {
		if *m.stays.At(h.Owner) = m.holdsAgain(h); *m.stays.At(h.Owner) {
			return
		}
	}
	if h.How == track.Lost {
		m.count(&m.attempts.LostHolds, m.Now.Time)
	}
	if len(h.Key.Holds) == 1 || h.How == track.Released {
		*m.ended.At(h.Key.Index) = h
	}
}

func (m *meter) released(r track.Release) {
	began := min(r.Start, m.Now.Time)
	switch {
	case r.Outcome == 0 && !m.releasesReturn:
		return
	case r.Outcome == 0:
		m.count(&m.attempts.NeverReturned, began)
	case r.Outcome != history.OK:
		m.count(&m.attempts.FailedReleases, began)
		m.noteError(r.Error, began)
	}
	if m.releasesReturn = true; m.nests && *m.stays.At(r.Worker) {
		return
	}
	if start, measured := m.measured(began); measured && r.Start != track.Never {
		m.tallySince(start).release.record(m.Now.Time - start)
	}
}

// heldSince says whether a worker holds a key that it was granted after some time.
func (m *meter) heldSince(start int64) bool {
	for worker := range m.Workers() {
		for h := range m.HoldsOf(worker) {
			if h.Start.Time > start {
				return true
			}
		}
	}
	return false
}

// measuredSince is how much of the window has passed from some time until now.
func (m *meter) measuredSince(start int64) int64 {
	return max(0, min(m.Now.Time, m.until)-max(start, m.from))
}

// vacancy is the time of the window in which a key had no holder, from its first grant on.
func (m *meter) vacancy() int64 {
	total := m.vacantNS
	for _, ended := range m.ended {
		if ended != nil && *ended != nil {
			total += m.measuredSince((*ended).End.Time)
		}
	}
	return total
}
