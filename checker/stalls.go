package checker

import (
	"slices"

	"lockbench/history"
)

const (
	// recentStalls reach back half a minute on a machine that only ever stalls.
	recentStalls = 1024
	// stallMargin is how inexactly the meter knows the ends of a stall.
	stallMargin = int64(history.ShortestStall)
)

type stall struct{ start, end int64 }

func (s stall) length() int64 { return s.end - s.start }

// stalls are the times in which the harness could not stamp events.
type stalls struct {
	recent      []stall
	total       int64
	longEndedAt int64 // of the last that restarted the progress bound
}

func (c *Checker) noteStall(length int64) {
	ss := &c.stalls
	ss.recent = append(ss.recent[max(0, len(ss.recent)-recentStalls):], stall{c.now.time - length, c.now.time})
	ss.total += length
	if length >= c.longStall() {
		ss.longEndedAt = c.now.time
	}
}

// lapse is the shortest stall that can cost a healthy client its lease.
func (c *Checker) lapse() int64 { return c.lease / 4 }

// stallToExplain returns the shortest stall that could have moved a stamp across
// the suspect's span. A late stamp only shortens a hold, unless the lease had run
// out, and that takes a fault or a long stall.
func (c *Checker) stallToExplain(s *suspect, toldOfLoss bool) int64 {
	// The meter may see one delay as two stalls.
	needs := (s.to - s.from) / 2
	if toldOfLoss || c.faults.active() || s.from < c.faults.calmSince+c.bound() {
		return needs
	}
	return max(needs, c.lapse())
}

// explain finds a stall that accounts for a suspect.
func (ss *stalls) explain(kind suspicion, s *suspect) (stall, bool) {
	for _, st := range slices.Backward(ss.recent) {
		near := st.start < s.to && st.end > s.from
		if kind.isAboutStamps() {
			// What piled up in a stall is stamped, in any order, soon after it.
			near = s.from >= st.start-stallMargin && s.to <= st.end+st.length()+stallMargin
		}
		if near && st.length() >= s.needs {
			return st, true
		}
	}
	return stall{}, false
}
