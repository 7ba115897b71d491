package checker

import (
	"cmp"
	"time"

	"lockbench/checker/model"
	"lockbench/history/track"
)

// scope is what every rule may know: the state of the history, and its terms.
type scope struct {
	*track.Tracker
	model model.Model
	// lease is 0 if it is not known. Where the sides of a mix differ, it is the longest.
	lease, shortestLease, skew int64
	source                     source
	pending                    pending
}

// bound is how long a wanted key may stay free.
func (s *scope) bound() int64 { return int64(ProgressBound(time.Duration(s.lease))) + s.skew }

// lapse is the shortest pause that can cost a healthy client its lease.
func (s *scope) lapse() int64 { return s.shortestLease / 4 }

// leaseOf is a worker's own.
func (s *scope) leaseOf(worker int) int64 {
	return min(s.lease, cmp.Or(s.Trial.Side(worker).LeaseNS, s.lease))
}

// sameLibrary says whether the tokens of two holds can be compared.
func (s *scope) sameLibrary(a, b *track.Hold) bool {
	return s.Trial.Side(a.Owner).Name == s.Trial.Side(b.Owner).Name
}

// slack is how far apart two stamps can be and still be in the wrong order. Clocks
// that count in different units are out by up to the coarser one.
func (s *scope) slack() int64 {
	finest, coarsest := s.source.Resolution()
	return s.skew + int64(coarsest-finest)
}

// until is the last time at which a worker is known to have had a hold.
func (s *scope) until(h *track.Hold) int64 {
	if h.EndIsMissing() {
		return h.Start.Time
	}
	return min(h.End.Time, s.Now.Time+1)
}

// overlap is the shortest way that a stamp would have to move for two holds not
// to overlap: either a ended sooner than stamped, or b was all earlier.
func (s *scope) overlap(a, b *track.Hold) (from, to int64) {
	if s.until(b)-a.Start.Time < s.until(a)-b.Start.Time {
		return a.Start.Time, s.until(b)
	}
	return b.Start.Time, s.until(a)
}

// admits says whether the model lets a claim be granted beside some holds.
func (s *scope) admits(holds []*track.Hold, next model.Claim) bool {
	claims := make([]model.Claim, len(holds))
	for i, h := range holds {
		claims[i] = h.Claim
	}
	return s.model.Admits(claims, next)
}

// leastLead is the least by which one worker must have asked before another, to
// be ahead of it in line. Closer requests may have reached the servers in either order.
func (s *scope) leastLead() int64 {
	lead := int64(25*time.Millisecond) + s.skew
	if s.Trial != nil {
		// A write through a follower crosses between servers four times.
		lead += 2*s.Trial.Load.LatencyNS + 4*s.Trial.Load.ServerLatencyNS
	}
	return lead
}
