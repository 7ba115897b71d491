package checker

import (
	"fmt"
	"slices"

	"lockbench/history"
	"lockbench/history/track"
)

const (
	// toleratedMishaps is the share of holds or releases that may go wrong with no
	// fault or stall to cause it.
	toleratedMishaps = 0.01
	// toleratedUnexplained is the share where the causes are not known.
	toleratedUnexplained = 0.5
)

// share is how many of some calls or holds went wrong.
type share struct{ wrong, all int }

func (s *share) add(wrong bool) {
	if s.all++; wrong {
		s.wrong++
	}
}

func (s share) exceeds(tolerated float64) bool { return float64(s.wrong) > tolerated*float64(s.all) }

// countUnlessStalled counts a mishap that ends now, unless a stall since a lease
// before its start was long enough to cost a client its session.
func (s *scope) countUnlessStalled(count *int, start int64) {
	if s.pending.size >= maxPending/2 { // leave room for violations
		*count++
		return
	}
	end := s.Now.Time
	s.later(1, func() {
		for stall := range s.During(history.Stall, start-s.lease, end) {
			if stall.End-stall.Start >= s.lapse() {
				return
			}
		}
		*count++
	})
}

// needSoundHolds wants holds to last. A lock that reported every one lost at once
// would have nothing left to overlap.
func needSoundHolds(s *scope) func() []string {
	// Each heal may cost one more of the holds that begin within a lease of it.
	var calm, settling share
	heals := 0
	s.Watch(track.Watcher{
		Calmed: func(d *track.Disturbance) {
			if d.Op != history.Steer {
				heals++
			}
		},
		Ended: func(h *track.Hold) {
			switch {
			case s.Faulted() || h.Start.Time < s.HealedAt:
			case h.Start.Time < s.HealedAt+s.lease:
				settling.add(h.How == track.Lost)
			default:
				if calm.all++; h.How == track.Lost {
					s.countUnlessStalled(&calm.wrong, h.Start.Time)
				}
			}
		},
	})
	return func() []string {
		tolerated := toleratedMishaps
		if s.Trial == nil { // it need not record its faults
			tolerated = toleratedUnexplained
		}
		if s.Trial == nil && s.model.Learns != nil { // a leader leads until it loses
			return nil
		}
		return slices.Concat(
			lacking(calm.exceeds(tolerated),
				fmt.Sprintf("%d of %d holds outside faults and stalls ended in a loss notice", calm.wrong, calm.all)),
			lacking(share{settling.wrong - heals, settling.all}.exceeds(toleratedMishaps),
				fmt.Sprintf("%d of %d holds soon after a heal ended in a loss notice, more than the faults explain", settling.wrong, settling.all)))
	}
}

// needSoundReleases wants a trial's releases to work. A lock that is passed on only
// in spite of its errors has not been seen to release.
func needSoundReleases(s *scope) func() []string {
	if s.Trial == nil {
		return nil
	}
	var calm, all share
	var cause string
	var last track.Table[*track.Hold] // by worker
	s.Watch(track.Watcher{
		Ended: func(h *track.Hold) { *last.At(h.Owner) = h },
		Released: func(r track.Release) {
			h := *last.At(r.Worker)
			if r.Outcome == 0 || h == nil || h.How != track.Released {
				return // the release of a hold that was lost may well fail
			}
			failed := r.Outcome != history.OK
			all.add(failed)
			if failed && cause == "" && r.Error != "" {
				cause = ", the first in " + printable(r.Error, 200)
			}
			// A lock that does not renew loses a long hold unawares, and says so only now.
			outlasted := s.lease > 0 && h.End.Time-h.Asked >= s.leaseOf(h.Owner)
			if !s.Faulted() && h.Asked > s.ShakenAt+s.bound() && !outlasted {
				if calm.all++; failed {
					s.countUnlessStalled(&calm.wrong, h.Start.Time)
				}
			}
		},
	})
	return func() []string {
		if calm.exceeds(toleratedMishaps) {
			return []string{fmt.Sprintf("%d of %d releases outside faults and stalls ended in an error%s", calm.wrong, calm.all, cause)}
		}
		return lacking(all.exceeds(toleratedUnexplained), fmt.Sprintf("%d of %d releases ended in an error%s", all.wrong, all.all, cause))
	}
}
