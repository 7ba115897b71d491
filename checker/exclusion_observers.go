package checker

import (
	"fmt"
	"math"
	"slices"

	"lockbench/checker/model"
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
	terms     []*track.Hold
	forgotten int
	learnt    map[int]lesson
	// campaigns has the workers that may lead with no grant to show it, as long as
	// an attempt is under way or if its outcome is unknown. With each goes the
	// number of terms before that attempt, whose last it could have preceded.
	campaigns, unsure map[int]int
	// named has the campaigns that must not be refused, for an observer has learnt that they won.
	named map[int]func() story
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
		e.named = map[int]func() story{}
	}
	return e
}

func (o *observers) asked(w *track.Wait) {
	e := o.election(w.Key)
	e.campaigns[w.Owner] = e.forgotten + len(e.leaders)
}

func (o *observers) denied(w *track.Wait) {
	e := o.election(w.Key)
	if tell := e.named[w.Owner]; tell != nil && w.Refused {
		o.tally.violation(tell)
	}
	e.endCampaign(w.Owner, !w.Refused)
}

func (o *observers) gaveUp(w *track.Wait) { o.election(w.Key).endCampaign(w.Owner, w.Asking) }

func (e *election) endCampaign(worker int, mayHaveWon bool) {
	began, campaigning := e.campaigns[worker]
	if _, already := e.unsure[worker]; campaigning && mayHaveWon && !already {
		e.unsure[worker] = began
	}
	delete(e.campaigns, worker)
	delete(e.named, worker)
}

func (o *observers) granted(g track.Grant) {
	e := o.election(g.Key)
	// A grant that a freeze held up may belong before terms that were stamped earlier.
	e.endCampaign(g.Owner, len(g.Freezes) > 0)
	if e.leaders, e.terms = append(e.leaders, g.Owner), append(e.terms, g.Hold); len(e.leaders) == 2*maxTerms {
		e.leaders, e.terms = slices.Clone(e.leaders[maxTerms:]), slices.Clone(e.terms[maxTerms:])
		e.forgotten += maxTerms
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
	tell := func() story { return o.tell(seen, at, last, hasLearnt) }
	term, known := o.earliestTerm(e, last.term, seen.Leader)
	if began, stands := e.campaigns[seen.Leader]; stands {
		if !known {
			o.judgeCampaign(seen, at, last, tell)
		}
		term, known = min(term, max(last.term, began)), true
	}
	switch {
	case known:
		e.learnt[seen.Observer] = lesson{seen.Leader, term, at}
	case last.term == 0 && o.source.IsLog(): // it may have led before the log began
	case last.term < e.forgotten:
		o.tally.doubt(func() string { return tell().summary + ", unless it lags by over a thousand terms" })
	default:
		o.wentBack(e, last.term, seen.Leader, tell)
	}
}

// earliestTerm returns the first term, from one on, that a worker has or may have had.
func (o *observers) earliestTerm(e *election, from, leader int) (term int, known bool) {
	term = math.MaxInt
	start := max(from, e.forgotten)
	if further := o.model.Learns(e.leaders[start-e.forgotten:], leader); further >= 0 {
		term = start + further
	}
	if began, may := e.unsure[leader]; may {
		term = min(term, max(from, began))
	}
	return term, term != math.MaxInt
}

// judgeCampaign takes an observation that is right only if an attempt under way has
// won already. It cannot have, while a leader that came before it is still in office.
func (o *observers) judgeCampaign(seen track.Observation, at track.Stamp, last lesson, tell func() story) {
	e := o.election(seen.Key)
	if last.term >= e.forgotten && !o.source.IsLog() {
		e.named[seen.Leader] = tell
	}
	if len(e.terms) == 0 {
		return
	}
	leader, term := e.terms[len(e.terms)-1], e.forgotten+len(e.terms)-1
	_, ledUnseen := e.unsure[leader.Owner]
	cameBefore := e.campaigns[seen.Leader] > term || last.term == term && last.leader == leader.Owner && !ledUnseen
	if !cameBefore || leader.How != track.Open || last.term < e.forgotten {
		return
	}
	o.tally.conflict(&conflict{
		hold:   &track.Hold{Claim: model.Claim{Owner: seen.Leader}, Key: seen.Key, Asked: at.Time, Start: at, End: at},
		rivals: []*track.Hold{leader},
		stands: func([]*track.Hold) bool { return leader.End.Time > at.Time },
		span:   func(*track.Hold) (from, to int64) { return at.Time, o.until(leader) },
		tell:   func([]*track.Hold) story { return tell() },
	})
}

// wentBack reports a leader that has had no term from one on. If it had one before,
// late stamps may have put the two grants out of order.
func (o *observers) wentBack(e *election, from, leader int, tell func() story) {
	from -= e.forgotten
	for _, earlier := range slices.Backward(e.terms[:from]) {
		if earlier.Owner == leader && from < len(e.terms) {
			learnt := e.terms[from]
			o.tally.conflict(&conflict{
				hold: earlier, rivals: []*track.Hold{learnt}, ofGrants: true, unfenced: true,
				span: func(*track.Hold) (from, to int64) { return earlier.Start.Time, learnt.Start.Time },
				tell: func([]*track.Hold) story { return tell() },
			})
			return
		}
	}
	o.tally.violation(tell)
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
