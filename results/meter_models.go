package results

import (
	"fmt"
	"slices"

	"lockbench/history"
	"lockbench/history/track"
	"lockbench/results/internal/words"
)

// ReadWrite has the figures of a read/write lock, from the calm times.
type ReadWrite struct {
	// The waits include those that got no grant.
	ReadNS  Latency `json:"read_ns,omitzero"`
	WriteNS Latency `json:"write_ns,omitzero"`
	// WriterPassed is the most reads that were asked for after one write, and granted before it.
	WriterPassed int `json:"writer_passed"`
}

// Permits says how many of a semaphore's were in use in the calm times, on a key that was ever held.
type Permits struct {
	Mean float64 `json:"mean"`
	Most int     `json:"most"`
}

// watchModel measures what is peculiar to a kind of lock, and returns what fills that in.
func (m *meter) watchModel() (finish func(*Trial)) {
	switch kind := m.Rules; {
	case kind.HasModes:
		return m.watchSides()
	case kind.Permits > 0:
		return m.watchPermits()
	case kind.Elects:
		return func(t *Trial) { t.LeaderlessNS = new(m.vacancy()) }
	}
	return func(*Trial) {}
}

// holdsAgain says that a hold's owner has another of the key. To enter again or to downgrade
// is no new turn with the lock, so the figures leave out those calls. A further permit is one.
func (m *meter) holdsAgain(h *track.Hold) bool {
	return m.nests && slices.ContainsFunc(h.Key.Holds, func(other *track.Hold) bool { return other != h && other.Owner == h.Owner })
}

// counts says that the window has been calm from some time until now. A wait may outlast it.
func (m *meter) counts(start int64) bool {
	return m.from <= start && start <= m.until && m.calmSince(start)
}

// restarted calls reset when all that was gathered turns out to be the warm-up.
func restarted(reset func()) func(*history.Event) {
	return func(e *history.Event) {
		if e.Op == history.Measure && e.Type == history.Invoke {
			reset()
		}
	}
}

func (m *meter) watchSides() func(*Trial) {
	var reads, writes histogram
	var passed track.Table[int] // by writer, in its present wait
	most := 0
	reset := func() { reads, writes, most = newHistogram(3), newHistogram(3), 0 }
	reset()
	end := func(w *track.Wait, at int64) {
		side := &writes
		if *passed.At(w.Owner) = 0; w.Reads {
			side = &reads
		}
		// A writer may be starved from the warm-up on.
		if start := max(w.Due, m.from); m.counts(start) && at >= start {
			side.record(at - start)
		}
	}
	m.Watch(track.Watcher{
		Noted: restarted(reset),
		GaveUp: func(w *track.Wait) {
			if w.Asking {
				end(w, m.Now.Time)
			} else {
				end(w, w.DeniedAt)
			}
		},
		Granted: func(g track.Grant) {
			if g.Wait == nil || m.holdsAgain(g.Hold) {
				return
			}
			for w := range m.Queue(g.Key) {
				if w == g.Wait || !g.Reads {
					break
				}
				if !w.Reads && m.counts(m.Now.Time) {
					*passed.At(w.Owner)++
					most = max(most, *passed.At(w.Owner))
				}
			}
			end(g.Wait, m.Now.Time)
		},
	})
	return func(t *Trial) {
		t.ReadWrite = &ReadWrite{
			ReadNS:  latencyOf(reads.TotalCount(), reads.ValueAtPercentile),
			WriteNS: latencyOf(writes.TotalCount(), writes.ValueAtPercentile), WriterPassed: most,
		}
	}
}

func (m *meter) watchPermits() func(*Trial) {
	var held, most int
	var last, calmNS int64
	var heldNS float64
	// book adds the time since the last change.
	book := func() {
		if from, to := max(last, m.from), min(m.Now.Time, m.until); to > from && m.calmSince(from) {
			calmNS, heldNS = calmNS+to-from, heldNS+float64(held)*float64(to-from)
		}
		last = m.Now.Time
	}
	m.Watch(track.Watcher{
		Noted: restarted(func() { most, calmNS, heldNS = 0, 0, 0 }),
		Granted: func(g track.Grant) {
			book()
			if held++; m.counts(m.Now.Time) {
				most = max(most, len(g.Key.Holds)+1)
			}
		},
		Ended: func(*track.Hold) { book(); held-- },
	})
	return func(t *Trial) {
		if book(); calmNS > 0 {
			t.Permits = &Permits{Mean: heldNS / float64(calmNS) / float64(max(1, m.Keys())), Most: most}
		}
	}
}

// starvedAfter is how many reads for each worker must pass a writer, to be more than a race to the servers.
const starvedAfter = 10

// modelNotes tell the figures that have no column.
func modelNotes(t *Trial) (notes []string) {
	if rw := t.ReadWrite; rw != nil && rw.WriterPassed > starvedAfter*t.Workers {
		notes = append(notes, fmt.Sprintf("A writer was starved: %s later reads were granted before it. The longest wait to write was %s.",
			words.Count(int64(rw.WriterPassed)), words.Duration(float64(rw.WriteNS.Max))))
	}
	if t.LeaderlessNS != nil {
		notes = append(notes, "After the first election, there was no leader for "+words.Duration(float64(*t.LeaderlessNS))+" in all.")
	}
	return notes
}
