package checker

import (
	"fmt"

	"lockbench/history"
	"lockbench/history/track"
)

const (
	// A storm is stormFactor times the calm rate, kept up for more requests than
	// any client needs to reconnect.
	stormFactor, leastStorm = 10, 50
	// So many requests in one calm stretch, at this rate, show that a client polls quickly.
	leastPolls, pollRate = 5, 50
)

// requestStorm compares what clients send while they only hold or wait, before the
// first fault and after a heal. Only still stretches count: those in which the worker
// makes no call and its key does not change hands, as either is a reason for requests.
type requestStorm struct {
	*scope
	tally   *tally
	workers track.Table[pose]
	movedAt track.Table[int64] // by key

	holds, waits calmRate
	// busiest is the highest rate of any stretch before the first fault, still or not.
	busiest         float64
	faulted, judged bool
}

// pose is a worker's present hold or attempt. Its key is nil if it has neither.
type pose struct {
	key   *track.Key
	hold  *track.Hold
	since track.Stamp
	// The storm so far, which is told once.
	from, to, requests int64
	told               bool
}

// calmRate adds up the still stretches before the first fault.
type calmRate struct {
	requests, time int64
	polls          bool
}

func watchStorms(s *scope, t *tally) func(*Report) {
	r := &requestStorm{scope: s, tally: t}
	if !s.watchTraffic(r.exchanged) {
		t.skipped = noTraffic
		return nil
	}
	if s.Trial.Sharing != nil {
		t.skipped = "the requests of a shared client are not those of one worker"
		return nil
	}
	rest := func(w *track.Wait) { r.strike(w.Owner, nil, nil) }
	s.Watch(track.Watcher{
		Asked: func(w *track.Wait) { r.strike(w.Owner, w.Key, nil) }, Denied: rest, GaveUp: rest,
		Granted: func(g track.Grant) {
			*r.movedAt.At(g.Key.Index) = s.Now.Time
			r.strike(g.Owner, g.Key, g.Hold)
		},
		Ended: func(h *track.Hold) {
			*r.movedAt.At(h.Key.Index) = s.Now.Time
			r.strike(h.Owner, nil, nil)
		},
		Disturbed: func(d *track.Disturbance) { r.faulted = r.faulted || d.Op == history.Fault },
	})
	return func(*Report) {
		if !r.judged {
			t.skipped = "no client was seen to only hold or wait, both before a fault and after it"
		}
	}
}

func (r *requestStorm) strike(worker int, key *track.Key, hold *track.Hold) {
	*r.workers.At(worker) = pose{key: key, hold: hold, since: r.Now}
}

func perSecond(requests, time int64) float64 { return float64(requests) * 1e9 / float64(time) }

func (r *requestStorm) exchanged(s stretch) {
	p, time := r.workers.At(s.worker), s.to.Time-s.from
	if time <= 0 {
		return
	}
	if !r.faulted {
		r.busiest = max(r.busiest, perSecond(s.Requests, time))
	}
	if p.key == nil || max(p.since.Time, *r.movedAt.At(p.key.Index)) > s.from {
		return
	}
	calm := &r.waits
	if p.hold != nil {
		calm = &r.holds
	}
	switch {
	case !r.faulted:
		polls := s.Requests >= leastPolls && perSecond(s.Requests, time) >= pollRate
		*calm = calmRate{calm.requests + s.Requests, calm.time + time, calm.polls || polls}
	case calm.time > 0 && r.isHealed(s):
		r.judged = true
		r.examine(s, p, r.atMost(calm))
	}
}

// atMost errs on the high side. The next request may have been just about to come,
// and a client that polls does so as fast as the machine lets it at the time.
func (r *requestStorm) atMost(calm *calmRate) float64 {
	rate := perSecond(calm.requests+1, calm.time)
	if calm.polls {
		return max(rate, r.busiest)
	}
	return rate
}

// isHealed says whether a client had no cause to retry. A fault that is still in force
// may have hit another worker, or have been over for this one with a single message.
func (r *requestStorm) isHealed(s stretch) bool {
	answered := s.BrokenAt == 0 && s.SlowestNS < (s.to.Time-s.from)/2
	return !r.serversAiled(s.from, s.to.Time) && (answered || !r.Faulted() && r.HealedAt <= s.from)
}

func (r *requestStorm) examine(s stretch, p *pose, calm float64) {
	if p.told || perSecond(s.Requests, s.to.Time-s.from) < stormFactor*calm {
		return
	}
	if s.from > p.to { // a stretch in between was no part of it
		p.from, p.requests = s.from, 0
	}
	if p.to, p.requests = s.to.Time, p.requests+s.Requests; p.requests >= leastStorm {
		storm := *p
		p.told = true
		r.tally.violation(func() story { return r.tell(s, storm, calm) })
	}
}

func (r *requestStorm) tell(s stretch, p pose, calm float64) story {
	who := r.who(s.worker)
	doing, span, began := "waited for", r.waiting(s.worker, p.since.Time, p.to), moment{p.since, who + " asks"}
	if p.hold != nil {
		doing, span, began = "held", r.holding(p.hold), r.grantMoment(p.hold)
	}
	return story{
		summary: fmt.Sprintf("%s sent %.0f requests a second while it only %s %s", who, perSecond(p.requests, p.to-p.from), doing, quote(p.key.Name)),
		key:     p.key, from: p.from, to: p.to, spans: []Span{span},
		moments: []moment{began, {s.to, fmt.Sprintf("%s has sent %d requests in %v", who, p.requests, length(p.to-p.from))}},
		moral:   []string{fmt.Sprintf("before the first fault it took at most %.0f a second to do that", calm)},
	}
}
