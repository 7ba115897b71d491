package verify

import (
	"context"
	"fmt"
	"slices"
	"time"

	"lockbench/cause"
	"lockbench/checker"
	"lockbench/lanes"
	"lockbench/script"
	"lockbench/search"
)

const (
	// Replays is how often a finding that fails the lock is played, for its rate.
	Replays = 20
	// contenders are the simplest scripts of a suspect, of which the surest is shrunk.
	contenders = 6
	// tries is how often a contender, or a shrunk script, is played.
	tries = 3
	// shrinkFor is when no further round of shrinking begins.
	shrinkFor = 15 * time.Second
	// mostUnsure bounds the inconclusive plays that are played again.
	mostUnsure = 10 * lanes.Few
)

// kind is what failures are grouped and accepted by.
type kind struct{ check, name string }

func kindOf(c cause.Cause) kind { return kind{c.Check, c.Kind} }

// suspect is a kind of failure that the search has seen among many lanes.
type suspect struct {
	kind  kind
	gates bool
	found time.Duration
	// first is the script that it was first seen in, in that play.
	first script.Script
	play  lanes.Play
	// scripts are the simplest that have shown it, or the surest first.
	scripts  []script.Script
	examined bool
}

func (s *suspect) add(failing script.Script) {
	s.scripts = append(s.scripts, failing)
	slices.SortFunc(s.scripts, search.Simpler)
	s.scripts = s.scripts[:min(len(s.scripts), contenders)]
}

func (s *suspect) doubt(why string) Doubt {
	return Doubt{Text: fmt.Sprintf("a script failed %s among many lanes, and %s", s.kind.check, why), Script: s.first, Play: &s.play}
}

// trial is a script to be played some times, to see if it fails in a suspect's way.
type trial struct {
	*suspect
	script script.Script
	times  int
	failed int
	// shown is a play that failed, for that cause.
	shown lanes.Play
	cause cause.Cause
}

// try plays the trials all at once, in the given way.
func try(ctx context.Context, play func(context.Context, []script.Script, func(int, lanes.Play)) error, trials []*trial) error {
	var scripts []script.Script
	var owners []*trial
	for _, t := range trials {
		for range t.times {
			scripts, owners = append(scripts, t.script), append(owners, t)
		}
	}
	return play(ctx, scripts, func(i int, p lanes.Play) {
		for _, c := range cause.Of(p.Header, p.Events, p.Report) {
			if t := owners[i]; kindOf(c) == t.kind {
				t.failed, t.shown, t.cause = t.failed+1, p, c
			}
		}
	})
}

// examine turns the new suspects that would fail the lock into findings or doubts.
func (h *hunter) examine(ctx context.Context) error {
	grave := slices.DeleteFunc(slices.Clone(h.suspects), func(s *suspect) bool { return s.examined || !h.isGrave(s) })
	if len(grave) == 0 {
		return nil
	}
	h.enter("shrinking")
	began := time.Now()
	sure, err := h.chooseSurest(ctx, grave)
	if err != nil {
		return err
	}
	absorb(grave, sure)
	examined := func(s *suspect) bool { return s.examined }
	grave, sure = slices.DeleteFunc(grave, examined), slices.DeleteFunc(sure, examined)
	if err := h.shrink(ctx, sure, began.Add(shrinkFor)); err != nil {
		return err
	}
	h.enter("confirming")
	for _, s := range grave {
		if err := h.confirm(ctx, s); err != nil {
			return err
		}
	}
	return nil
}

// isGrave says whether a suspect would fail the lock.
func (h *hunter) isGrave(s *suspect) bool { return s.gates && !h.accepted[s.kind] }

// absorb sets aside the suspects of a check that the lock surely fails in the plainest
// use. Any script may then fail it, and a fault in one says nothing of the cause.
func absorb(suspects, sure []*suspect) {
	for _, plain := range sure {
		if plain.examined || !search.IsPlain(plain.scripts[0]) {
			continue
		}
		for _, other := range suspects {
			other.examined = other.examined || other != plain && other.kind.check == plain.kind.check
		}
	}
}

// chooseSurest brings forward the script of each suspect that fails most often, and
// returns the suspects for which that is every time.
func (h *hunter) chooseSurest(ctx context.Context, suspects []*suspect) (sure []*suspect, err error) {
	var trials []*trial
	for _, s := range suspects {
		for i, contender := range s.scripts {
			if i == 0 || !contender.HitsServers() { // each such script may need a wave of its own
				trials = append(trials, &trial{suspect: s, script: contender, times: tries})
			}
		}
	}
	if err := try(ctx, h.lanes.Explore, trials); err != nil {
		return nil, err
	}
	slices.SortStableFunc(trials, func(a, b *trial) int { return b.failed - a.failed })
	for _, s := range suspects {
		s.scripts = nil
	}
	for _, t := range trials {
		if t.scripts = append(t.scripts, t.script); len(t.scripts) == 1 && t.failed == tries {
			sure = append(sure, t.suspect)
		}
	}
	return sure, nil
}

// shrink puts each suspect's shrunk script first. A candidate has to fail every try.
func (h *hunter) shrink(ctx context.Context, suspects []*suspect, deadline time.Time) error {
	shrinkers := map[*suspect]*search.Shrinker{}
	for _, s := range suspects {
		shrinkers[s] = search.NewShrinker(s.scripts[0], func(candidate script.Script) bool {
			return h.search.Permits(candidate) && lanes.ShareServers(candidate, s.scripts[0])
		})
	}
	for time.Now().Before(deadline) {
		var trials []*trial
		for _, s := range suspects {
			for _, candidate := range shrinkers[s].Candidates() {
				trials = append(trials, &trial{suspect: s, script: candidate, times: tries})
			}
		}
		if err := try(ctx, h.lanes.Explore, trials); err != nil {
			return err
		}
		failing := map[*suspect][]script.Script{}
		for _, t := range trials {
			if t.failed == tries {
				failing[t.suspect] = append(failing[t.suspect], t.script)
			}
		}
		for _, s := range suspects {
			shrinkers[s].Failed(failing[s])
		}
		if len(failing) == 0 {
			break
		}
	}
	for s, shrinker := range shrinkers {
		if search.Simpler(shrinker.Best, s.scripts[0]) < 0 {
			s.scripts = slices.Insert(s.scripts, 0, shrinker.Best)
		}
	}
	return nil
}

// confirm replays a suspect's best script with few lanes running and, unless that
// nearly always fails, the next best.
func (h *hunter) confirm(ctx context.Context, s *suspect) error {
	best := &trial{suspect: s}
	for _, next := range s.scripts[:min(len(s.scripts), 2)] {
		t := &trial{suspect: s, script: next, times: Replays}
		if err := try(ctx, h.lanes.AmongFew, []*trial{t}); err != nil {
			return err
		}
		if t.failed > best.failed {
			best = t
		}
		if best.failed >= Replays*9/10 {
			break
		}
	}
	h.judge(best)
	return nil
}

// judge makes a finding of what has failed among few lanes, and a doubt of what has not.
func (h *hunter) judge(t *trial) {
	t.examined = true
	switch {
	case t.failed > 0:
		h.addFinding(Finding{
			Cause: t.cause, Script: t.script, Play: t.shown, Failed: t.failed, Replays: t.times,
			Found: t.found, Gates: t.gates, Accepted: h.accepted[t.kind],
		})
	case h.isGrave(t.suspect):
		h.outcome.Doubts = append(h.outcome.Doubts, t.doubt("never again among few"))
	}
}

// twins are checks that one cause fails together, as tokens fall where holds overlap.
var twins = map[string]string{checker.Exclusion: checker.Fencing, checker.Fencing: checker.Exclusion}

// addFinding makes one of twins.
func (h *hunter) addFinding(f Finding) {
	for i, known := range h.outcome.Findings {
		if known.Kind == f.Kind && known.Check == twins[f.Check] && known.Gates == f.Gates {
			h.outcome.Findings[i].Also = append(known.Also, f.Check)
			return
		}
	}
	h.outcome.Findings = append(h.outcome.Findings, f)
}

// settleDoubts plays again, with few lanes running, the suspects that would not fail the
// lock, and the plays that were inconclusive. Load explains most of those.
func (h *hunter) settleDoubts(ctx context.Context) error {
	h.enter("confirming")
	slight := slices.DeleteFunc(slices.Clone(h.suspects), func(s *suspect) bool { return s.examined })
	var trials []*trial
	for _, s := range slight {
		trials = append(trials, &trial{suspect: s, script: s.scripts[0], times: min(Replays, max(1, lanes.Few/len(slight)))})
	}
	if err := try(ctx, h.lanes.AmongFew, trials); err != nil {
		return err
	}
	for _, t := range trials {
		h.judge(t)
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
			h.outcome.Doubts = append(h.outcome.Doubts, Doubt{Text: p.Report.Doubts[0], Script: unsure[i], Play: &p})
		}
	})
	if err != nil {
		return err
	}
	return h.examine(ctx)
}

// learnAccepted finds out how the accepted scripts fail. One that shows a race gets more tries.
func (h *hunter) learnAccepted(ctx context.Context) error {
	unshown := h.Accepted
	for _, times := range []int{tries, Replays} {
		if len(unshown) == 0 {
			break
		}
		h.enter("playing the accepted scripts")
		shown := make([]bool, len(unshown))
		err := h.lanes.AmongFew(ctx, slices.Repeat(unshown, times), func(i int, p lanes.Play) {
			for _, c := range cause.Of(p.Header, p.Events, p.Report) {
				h.accepted[kindOf(c)], shown[i%len(unshown)] = true, true
				if twin, has := twins[c.Check]; has {
					h.accepted[kind{twin, c.Kind}] = true
				}
			}
		})
		if err != nil {
			return err
		}
		var rest []script.Script
		for i, s := range unshown {
			if !shown[i] {
				rest = append(rest, s)
			}
		}
		unshown = rest
	}
	return nil
}
