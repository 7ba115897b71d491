package results

import (
	"time"

	"lockbench/history"
)

// manyKeys is how many free keys are remembered before those that nobody wants
// are forgotten.
const manyKeys = 1 << 16

// worker is what the meter remembers of one worker.
type worker struct {
	// A wait lasts from wanting key, through any refusals and errors, to a grant
	// or to giving up. It was first asked for at askedAt, which in an open loop
	// may be well after wantedAt, and last turned down at deniedAt.
	waiting, acquiring, refused bool
	key                         string
	wantedAt, askedAt, deniedAt int64

	holding, releasing    bool
	grantedAt, releasedAt int64
	grants                int64
}

func (m *meter) worker(id int) *worker {
	w := m.workers[id]
	if w == nil {
		w = &worker{}
		m.workers[id] = w
	}
	return w
}

func (m *meter) acquire(w *worker, e *history.Event) {
	switch e.Type {
	case history.Invoke:
		if !m.retries(w, e) {
			m.giveUp(w)
			w.waiting, w.key, w.wantedAt, w.askedAt = true, e.Key, m.now-e.Waited, m.now
		}
		w.acquiring = true
	case history.OK:
		m.grant(w, e.Key)
	case history.Fail:
		w.acquiring, w.refused, w.deniedAt = false, true, m.now
		m.count(&m.attempts.Refused, w.wantedAt)
	case history.Info:
		w.acquiring, w.refused, w.deniedAt = false, false, m.now
		m.count(&m.attempts.Failed, w.wantedAt)
		m.noteError(e, w.askedAt)
	}
}

func (m *meter) noteError(e *history.Event, began int64) {
	if m.attempts.CalmError == "" && e.Detail != nil && m.calmSince(began) {
		m.attempts.CalmError = e.Detail.Error
	}
}

// retries reports whether an acquire goes on with the worker's wait. In an
// open loop a new request may be overdue too, but it was due at another time.
// Stamps can be late, so that test is kept for waits that had cause to end.
func (m *meter) retries(w *worker, e *history.Event) bool {
	if !w.waiting || e.Waited <= 0 || e.Key != w.key {
		return false
	}
	timedOut := m.load.TimeoutNS > 0 && m.now-w.askedAt >= m.load.TimeoutNS
	return m.load.Rate == 0 || w.refused && !timedOut || m.now-e.Waited-w.wantedAt < int64(time.Millisecond)
}

func (m *meter) grant(w *worker, key string) {
	m.grants++
	m.faults.granted(m.now)
	if m.now <= m.until {
		m.tallySince(m.now).grants++
		w.grants++
	}
	releasedAt, wasReleased := m.released[key]
	delete(m.released, key)
	if w.waiting {
		m.timeline.grant(m.now, m.now-w.wantedAt)
		if start, measured := m.measured(w.wantedAt); measured && start == w.wantedAt {
			m.tallySince(start).acquire.record(m.now - start)
		} else if measured {
			m.tallySince(start).partial.record(m.now - start)
		}
		// If the worker came only after the release, the key lay idle.
		if wasReleased && w.askedAt <= releasedAt && releasedAt >= m.from && releasedAt <= m.until {
			m.tallySince(releasedAt).handoff.record(m.now - releasedAt)
		}
	}
	w.waiting, w.acquiring, w.holding, w.grantedAt = false, false, true, m.now
}

// measured reports whether a call or wait that began at start counts, and from
// when. It counts however late it ends, but without its time in the warm-up.
func (m *meter) measured(start int64) (from int64, counts bool) {
	if m.from > m.first {
		return max(start, m.from), start <= m.until
	}
	return start, start <= m.until
}

// giveUp ends a wait that got no grant, if there is one.
func (m *meter) giveUp(w *worker) {
	if !w.waiting {
		return
	}
	end := w.deniedAt
	if w.acquiring {
		end = m.now
		m.count(&m.attempts.NeverReturned, w.wantedAt)
	}
	if start, measured := m.measured(w.wantedAt); measured && end >= start {
		m.attempts.Unserved++
		m.tallySince(start).partial.record(end - start)
	}
	w.waiting, w.acquiring = false, false
}

func (m *meter) release(w *worker, e *history.Event) {
	if e.Type != history.Invoke {
		if e.Type != history.OK {
			m.count(&m.attempts.FailedReleases, w.releasedAt)
			m.noteError(e, w.releasedAt)
		}
		m.releasesReturn = true
		m.endRelease(w)
		return
	}
	if w.holding {
		if len(m.released) >= manyKeys+len(m.workers) {
			m.forgetIdleKeys()
		}
		m.released[e.Key] = m.now
	}
	w.holding, w.releasing, w.releasedAt = false, true, m.now
}

func (m *meter) endRelease(w *worker) {
	if start, measured := m.measured(w.releasedAt); measured && w.releasing {
		m.tallySince(start).release.record(m.now - start)
	}
	w.releasing = false
}

func (m *meter) forgetIdleKeys() {
	wanted := map[string]int64{}
	for _, w := range m.workers {
		if at, free := m.released[w.key]; free && w.waiting {
			wanted[w.key] = at
		}
	}
	m.released = wanted
}

// abandon ends all that a worker has under way, at its crash or at the end.
func (m *meter) abandon(w *worker) {
	m.giveUp(w)
	if w.releasing && (m.releasesReturn || m.load != history.Load{}) {
		m.count(&m.attempts.NeverReturned, w.releasedAt)
		m.endRelease(w)
	}
	w.holding = false
}
