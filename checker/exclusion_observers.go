package checker

import (
	"fmt"
	"slices"

	"lockbench/history/track"
)

// maxTerms is how many leaders of a key are remembered, at least.
const maxTerms = 1024

// observers asks whether those who watch an election learn of its leaders legally.
type observers struct {
	*scope
	tally     *tally
	elections track.Table[election]
}

// election is the terms of one key, which are numbered from 0.
type election struct {
	// leaders has the latest terms, after the forgotten ones.
	leaders   []int
	forgotten int
	learnt    map[int]lesson
	// campaigns has the workers that may lead with no grant to show it, as long as
	// an attempt is under way or if its outcome is unknown. With each goes the
	// number of terms before that attempt, whose last it could have preceded.
	campaigns, unsure map[int]int
}

// lesson is the last thing that an observer learnt, and the earliest term that it can mean.
type lesson struct {
	leader, term int
	at           track.Stamp
}

func watchObservers(s *scope, t *tally) func(*Report) {
	if s.model.Learns != nil {
		o := &observers{scope: s, tally: t}
		s.Watch(track.Watcher{Asked: o.asked, Denied: o.denied, GaveUp: o.gaveUp, Granted: o.granted, Observed: o.observed})
	}
	return nil
}

func (o *observers) election(k *track.Key) *election {
	e := o.elections.At(k.Index)
	if e.learnt == nil {
		e.learnt, e.campaigns, e.unsure = map[int]lesson{}, map[int]int{}, map[int]int{}
	}
	return e
}

func (o *observers) asked(w *track.Wait) {
	e := o.election(w.Key)
	e.campaigns[w.Owner] = e.forgotten + len(e.leaders)
}

func (o *observers) denied(w *track.Wait) { o.election(w.Key).endCampaign(w.Owner, !w.Refused) }
func (o *observers) gaveUp(w *track.Wait) { o.election(w.Key).endCampaign(w.Owner, w.Asking) }

func (e *election) endCampaign(worker int, mayHaveWon bool) {
	began, campaigning := e.campaigns[worker]
	if _, already := e.unsure[worker]; campaigning && mayHaveWon && !already {
		e.unsure[worker] = began
	}
	delete(e.campaigns, worker)
}

func (o *observers) granted(g track.Grant) {
	e := o.election(g.Key)
	// A grant that a freeze held up may belong before terms that were stamped earlier.
	e.endCampaign(g.Owner, len(g.Freezes) > 0)
	if e.leaders = append(e.leaders, g.Owner); len(e.leaders) == 2*maxTerms {
		e.leaders, e.forgotten = slices.Clone(e.leaders[maxTerms:]), e.forgotten+maxTerms
	}
}

func (o *observers) observed(seen track.Observation) {
	at := o.Now
	if o.Trial != nil {
		o.judge(seen, at)
	} else { // a log need not have the campaign, and its grant may be stamped a little later
		o.later(1, func() { o.judge(seen, at) })
	}
}

func (o *observers) judge(seen track.Observation, at track.Stamp) {
	e := o.election(seen.Key)
	last, hasLearnt := e.learnt[seen.Observer]
	if term, legal := o.earliestTerm(e, last.term, seen.Leader); legal {
		e.learnt[seen.Observer] = lesson{seen.Leader, term, at}
		return
	}
	tell := func() story { return o.tell(seen, at, last, hasLearnt) }
	switch {
	case last.term == 0 && o.source.IsLog(): // it may have led before the log began
	case last.term < e.forgotten:
		o.tally.doubt(func() string { return tell().summary + ", unless it lags by over a thousand terms" })
	default:
		o.tally.violation(tell)
	}
}

// earliestTerm returns the first term, from one on, that an observation can mean.
func (o *observers) earliestTerm(e *election, from, leader int) (term int, legal bool) {
	var terms []int
	start := max(from, e.forgotten)
	if further := o.model.Learns(e.leaders[start-e.forgotten:], leader); further >= 0 {
		terms = append(terms, start+further)
	}
	for _, unseen := range []map[int]int{e.campaigns, e.unsure} {
		if began, may := unseen[leader]; may {
			terms = append(terms, max(from, began))
		}
	}
	if len(terms) == 0 {
		return 0, false
	}
	return slices.Min(terms), true
}

func (o *observers) tell(seen track.Observation, at track.Stamp, last lesson, hasLearnt bool) story {
	observer, leader := o.who(seen.Observer), o.who(seen.Leader)
	so := story{
		summary: fmt.Sprintf("%s learnt that %s leads %s, out of turn", observer, leader, quote(seen.Key.Name)),
		key:     seen.Key, from: at.Time, to: at.Time,
		moments: []moment{{at, observer + " learns that " + leader + " leads"}},
		moral:   []string{leader + " had not been elected"},
	}
	if hasLearnt {
		so.moments = append(so.moments, moment{last.at, observer + " learns that " + o.who(last.leader) + " leads"})
		so.moral[0] += " since " + o.who(last.leader) + " was"
	}
	return so
}
