package checker

import (
	"fmt"
	"slices"

	"lockbench/history"
	"lockbench/history/track"
)

// needlessLoss looks for a holder that is told of a loss, though it was running,
// no connection of its own broke, and its servers answered well within the lease.
type needlessLoss struct {
	*scope
	tally *tally
	// troubledAt has, for each client, the end of its last stretch with a long wait or a break.
	troubledAt track.Table[int64]
	// open are the losses, oldest first, whose requests may yet turn out to have been slow.
	open []loss
}

// loss is a hold that was lost, and the time from which a cause is looked for.
type loss struct {
	*track.Hold
	from int64
}

func watchLosses(s *scope, t *tally) func(*Report) {
	n := &needlessLoss{scope: s, tally: t}
	switch {
	case s.lease == 0:
		t.skipped = "no lease is known"
	case !s.watchTraffic(n.exchanged):
		t.skipped = noTraffic
	default:
		// A request from before the loss takes a lapse to prove slow, and then has to be sampled.
		wait := 2*s.lapse() + 2*s.Trial.TrafficNS
		s.Watch(track.Watcher{
			Ended:  n.ended,
			Ticked: func(now track.Stamp) { n.closeUpTo(now.Time - wait) },
			Finishing: func(track.Stamp) {
				if s.Ending != nil && s.Ending.Type == history.OK { // every call has returned
					n.closeUpTo(track.Never)
				}
			},
		})
	}
	return nil
}

func (n *needlessLoss) ended(h *track.Hold) {
	if h.How != track.Lost {
		return
	}
	// A session may be older than the hold, and its end may take a lease to be noticed.
	from := max(h.Asked-n.lease, h.End.Time-2*n.lease, 0)
	if *n.troubledAt.At(n.Trial.ClientOf(h.Owner)) <= from && n.tally.hasRoom(len(n.open)) {
		n.open = append(n.open, loss{h, from})
	}
}

func (n *needlessLoss) exchanged(s stretch) {
	began := int64(track.Never) // the earliest that the trouble may have
	if s.SlowestNS >= n.lapse() {
		began = s.from - s.SlowestNS
	}
	if s.BrokenAt != 0 {
		began = min(began, s.BrokenAt)
	}
	if began != track.Never {
		client := n.Trial.ClientOf(s.worker)
		*n.troubledAt.At(client) = s.to.Time
		n.open = slices.DeleteFunc(n.open, func(l loss) bool {
			return n.Trial.ClientOf(l.Owner) == client && began <= l.End.Time
		})
	}
}

func (n *needlessLoss) closeUpTo(time int64) {
	for ; len(n.open) > 0 && n.open[0].End.Time <= time; n.open = n.open[1:] {
		if l := n.open[0]; !n.serversAiled(l.from, l.End.Time) && !n.wasFrozen(l) {
			n.later(1, func() { n.decide(l) })
		}
	}
}

func (n *needlessLoss) wasFrozen(l loss) bool {
	for freeze := range n.During(history.Freeze, l.from, l.End.Time) {
		if freeze.Worker == l.Owner {
			return true
		}
	}
	return false
}

// decide takes a client that was kept from running as no better off than a frozen one.
func (n *needlessLoss) decide(l loss) {
	if _, longest := n.Stalled(l.from, l.End.Time); longest < n.lapse() {
		n.tally.violation(func() story { return n.tell(l) })
	}
}

func (n *needlessLoss) tell(l loss) story {
	return story{
		summary: fmt.Sprintf("%s lost %s, though its servers kept answering", n.who(l.Owner), quote(l.Key.Name)),
		key:     l.Key, from: l.Start.Time, to: l.End.Time,
		spans: []Span{n.holding(l.Hold)}, moments: n.holdMoments(l.Hold),
		moral: []string{
			fmt.Sprintf("from %s on none of its connections broke, and no reply took %v", clock(l.from, 3), length(n.lapse())),
			fmt.Sprintf("it had held it for %v, with a lease of %v", length(l.End.Time-l.Start.Time), length(n.lease)),
		},
	}
}
