package verify

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"lockbench/cause"
	"lockbench/lanes"
	"lockbench/script"
)

const (
	// Replays is how often a finding that fails the lock is played, for its rate.
	Replays = 20
	// nearlyAll of them are enough to look no further.
	nearlyAll = Replays * 9 / 10
	// mostUnsure bounds the inconclusive plays that are played again.
	mostUnsure = 10 * lanes.Few
)

// examine turns the new suspects that would fail the lock into findings or doubts.
func (h *hunter) examine(ctx context.Context) error {
	grave := slices.DeleteFunc(slices.Clone(h.suspects), func(s *suspect) bool { return s.examined || !h.isGrave(s) })
	if len(grave) == 0 {
		return nil
	}
	h.enter("shrinking")
	if err := h.shrink(ctx, grave); err != nil {
		return err
	}
	h.enter("confirming")
	// An overlap says more than the falling token that comes with it.
	slices.SortStableFunc(grave, func(a, b *suspect) int { return cmp.Compare(a.kind.check, b.kind.check) })
	if !h.Layout.Scenario.FailFast {
		if err := h.confirmTogether(ctx, grave); err != nil {
			return err
		}
	}
	for _, s := range grave {
		if h.Layout.Scenario.FailFast && h.failed() {
			break
		}
		if err := h.confirm(ctx, s); err != nil {
			return err
		}
	}
	return nil
}

// isGrave says whether a suspect would fail the lock.
func (h *hunter) isGrave(s *suspect) bool { return s.gates && !h.accepted[s.kind] }

// confirmTogether saves time on a lock with many bugs. The sure suspects share one round
// of few lanes, and those that fail there get the rest of their replays among many.
func (h *hunter) confirmTogether(ctx context.Context, suspects []*suspect) error {
	var trials []*trial
	for _, s := range suspects {
		if best := s.trials[0]; !s.examined && best.isSure() {
			trials = append(trials, &trial{suspect: s, script: best.script})
		}
	}
	if len(trials) < 2 {
		return nil
	}
	for _, t := range trials {
		t.times = max(1, lanes.Few/len(trials))
	}
	if err := try(ctx, h.lanes.AmongFew, trials); err != nil {
		return err
	}
	trials = slices.DeleteFunc(trials, func(t *trial) bool { return t.failed == 0 })
	for _, t := range trials {
		t.times = Replays - t.times
	}
	if err := try(ctx, h.lanes.Explore, trials); err != nil {
		return err
	}
	for _, t := range trials {
		if t.times = Replays; !t.examined && t.failed >= nearlyAll {
			h.judge(t)
		}
	}
	return nil
}

// confirm replays a suspect's best script with few lanes running and, unless that nearly
// always fails, the next best: one with more steps leaves less to chance.
func (h *hunter) confirm(ctx context.Context, s *suspect) error {
	if s.examined {
		return nil
	}
	best := &trial{suspect: s}
	for _, next := range s.finalists() {
		t := &trial{suspect: s, script: next, times: Replays}
		if err := try(ctx, h.lanes.AmongFew, []*trial{t}); err != nil {
			return err
		}
		if t.beats(best) {
			best = t
		}
		if best.failed >= nearlyAll {
			break
		}
	}
	h.judge(best)
	return nil
}

// judge makes a finding of what has failed among few lanes.
func (h *hunter) judge(t *trial) {
	if t.examined = true; t.failed == 0 {
		t.unproven++
		return
	}
	t.unproven = 0
	h.addFinding(Finding{
		Cause: t.cause, Script: t.script, Play: t.shown, Failed: t.failed, Replays: t.times,
		Found: t.found, Gates: t.gates, Accepted: h.accepted[t.kind],
	})
}

// addFinding makes one of twins.
func (h *hunter) addFinding(f Finding) {
	twin, play := kindOf(f.Cause).twin(), f.Play
	for i, known := range h.outcome.Findings {
		if kindOf(known.Cause) == twin && known.Gates == f.Gates {
			h.outcome.Findings[i].Also = []string{f.Check}
			return
		}
	}
	isTwin := func(c cause.Cause) bool { return kindOf(c) == twin && play.Report.Checks[c.Check].Gates == f.Gates }
	if slices.ContainsFunc(cause.Of(play.Header, play.Events, play.Report), isTwin) {
		f.Also = []string{twin.check}
		for _, s := range h.suspects {
			s.examined = s.examined || s.kind == twin
		}
	}
	h.outcome.Findings = append(h.outcome.Findings, f)
}

// settleDoubts plays again, with few lanes running, the suspects that would not fail the
// lock, and the plays that were inconclusive. Load explains most of those.
func (h *hunter) settleDoubts(ctx context.Context) error {
	if h.Layout.Scenario.FailFast && h.failed() {
		return nil
	}
	h.enter("confirming")
	slight := slices.DeleteFunc(slices.Clone(h.suspects), func(s *suspect) bool { return s.examined })
	var trials []*trial
	for _, s := range slight {
		// Of those that take as many whole leases, the first is the simplest.
		quickest := slices.MinFunc(s.scripts, func(a, b script.Script) int { return cmp.Compare(int(a.Waited()), int(b.Waited())) })
		trials = append(trials, &trial{suspect: s, script: quickest, times: min(Replays, max(1, lanes.Few/len(slight)))})
	}
	if err := try(ctx, h.lanes.AmongFew, trials); err != nil {
		return err
	}
	for _, t := range trials {
		if !t.examined {
			h.judge(t)
		}
	}
	if h.failed() {
		return nil
	}
	unsure := h.unsure
	if len(unsure) > mostUnsure {
		h.doubt(fmt.Sprintf("%d plays were inconclusive, too many to play again", len(unsure)))
		unsure = unsure[:lanes.Few]
	}
	err := h.lanes.AmongFew(ctx, unsure, func(i int, p lanes.Play) {
		const mostTold = 5
		h.unsure = nil
		if h.observe(unsure[i], p); len(h.unsure) > 0 && len(h.outcome.Doubts) < mostTold {
			_, doubts := p.Report.SplitDoubts()
			h.outcome.Doubts = append(h.outcome.Doubts, Doubt{Text: doubts[0], Script: unsure[i], Play: &p})
		}
	})
	if err != nil {
		return err
	}
	return h.examine(ctx)
}
