package checker

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/anishathalye/porcupine"

	"lockbench/checker/model"
	"lockbench/history/track"
)

// Porcupine's searches share a budget of steps, which each of them tops up. Only
// dozens of events with one stamp come near it.
const searchBudget, stepsPerSearch = 1 << 20, 256

// overlaps asks whether the holds of each key are legal for the model.
//
// Holds are instants at both ends, so the order of the history is one way to
// linearize it, and as long as the model admits each grant there is nothing to
// search for. A grant that it refuses goes to Porcupine, which tries every order of
// the events that share its stamp. The open holds are the whole state before them.
type overlaps struct {
	*scope
	tally *tally
	// refused has the open holds that the model did not admit, with the holds that
	// were open at their grants. kept counts those.
	refused map[*track.Hold][]*track.Hold
	kept    int
	budget  int
	// first is the first violation, to be drawn.
	first []*track.Hold
	held  bool
}

func watchOverlaps(s *scope, t *tally) func(*Report) {
	o := &overlaps{scope: s, tally: t, refused: map[*track.Hold][]*track.Hold{}, budget: searchBudget}
	s.Watch(track.Watcher{Granted: o.granted, Ended: o.ended})
	return o.conclude
}

func (o *overlaps) granted(g track.Grant) {
	o.held = true
	if !o.model.Admits(g.Key.Claims, g.Claim) && o.tally.hasRoom(o.kept+len(g.Key.Holds)) {
		o.refused[g.Hold] = slices.Clone(g.Key.Holds)
		o.kept += len(g.Key.Holds)
	}
}

func (o *overlaps) ended(h *track.Hold) {
	if o.kept == 0 || o.refused[h] == nil {
		return
	}
	rivals := o.refused[h]
	delete(o.refused, h)
	o.kept -= len(rivals)
	o.tally.conflict(&conflict{
		hold: h, rivals: rivals,
		stands: func(rivals []*track.Hold) bool { return !o.linearizable(h, rivals) },
		span:   func(rival *track.Hold) (from, to int64) { return o.overlap(rival, h) },
		tell:   func(rivals []*track.Hold) story { return o.tellOverlap(h, o.culprits(h, rivals)) },
		upheld: func(rivals []*track.Hold) {
			if o.first == nil {
				o.first = append(o.culprits(h, rivals), h)
			}
		},
	})
}

// linearizable has Porcupine judge the instant of a grant.
func (o *overlaps) linearizable(h *track.Hold, rivals []*track.Hold) bool {
	var before []model.Claim
	var window []porcupine.Operation
	for _, each := range append(slices.Clip(rivals), h) {
		if each.Start.Time < h.Start.Time {
			before = append(before, each.Claim)
		} else {
			window = append(window, porcupine.Operation{Input: model.Step{Action: model.Acquire, Claim: each.Claim}})
		}
		if each.End.Time == h.Start.Time {
			window = append(window, porcupine.Operation{Input: model.Step{Action: model.Release, Claim: each.Claim}})
		}
	}
	spec := o.model.Porcupine(model.Holding(before))
	step := spec.Step
	o.budget = max(o.budget, 0) + stepsPerSearch
	spec.Step = func(state, input, output any) (bool, any) {
		if o.budget--; o.budget < 0 {
			return false, state
		}
		return step(state, input, output)
	}
	if porcupine.CheckOperations(spec, window) {
		return true
	}
	if o.budget < 0 {
		o.tally.doubt(func() string {
			return fmt.Sprintf("too many events share the stamp of %s to find their order", o.where(h.Start))
		})
	}
	return o.budget < 0
}

// culprits picks the one rival that is enough to exclude a hold, and overlaps it
// most. Where none is, as for a semaphore, it takes them all.
func (o *overlaps) culprits(h *track.Hold, rivals []*track.Hold) []*track.Hold {
	alone := slices.DeleteFunc(slices.Clone(rivals), func(rival *track.Hold) bool {
		return o.model.Admits([]model.Claim{rival.Claim}, h.Claim)
	})
	if len(alone) == 0 {
		return slices.SortedFunc(slices.Values(rivals), func(a, b *track.Hold) int { return compareStamps(a.Start, b.Start) })
	}
	return []*track.Hold{slices.MaxFunc(alone, func(a, b *track.Hold) int {
		return cmp.Or(cmp.Compare(min(o.until(a), o.until(h)), min(o.until(b), o.until(h))), compareStamps(b.Start, a.Start))
	})}
}

func (o *overlaps) tellOverlap(h *track.Hold, culprits []*track.Hold) story {
	so := story{key: h.Key, from: h.Start.Time, to: o.until(h)}
	firstToEnd := culprits[0]
	for _, rival := range culprits {
		so.spans, so.to = append(so.spans, o.holding(rival)), min(so.to, o.until(rival))
		if o.until(rival) < o.until(firstToEnd) {
			firstToEnd = rival
		}
	}
	so.spans = append(so.spans[max(0, len(so.spans)-maxSpans+1):], o.holding(h))
	so.moments = slices.Concat(o.holdMoments(firstToEnd), o.holdMoments(h))
	so.to = max(so.from, so.to)
	holders, all := o.who(firstToEnd.Owner), "both"
	if len(culprits) > 1 {
		holders, all = fmt.Sprint(len(culprits), " others"), fmt.Sprint("all ", len(culprits)+1)
	}
	so.summary = fmt.Sprintf("%s was granted %s%s while %s held it%s",
		o.who(h.Owner), quote(h.Key.Name), o.side(h), holders, o.side(firstToEnd))
	so.moral = []string{fmt.Sprintf("%s believed that they held it for %v", all, length(so.to-so.from))}
	return so
}

func (o *overlaps) conclude(r *Report) {
	if !o.held {
		o.tally.doubt(func() string { return nothingGranted })
	}
	if o.first != nil {
		r.Visualization = o.drawOverlap(o.first)
	}
}
