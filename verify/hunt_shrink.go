package verify

import (
	"context"
	"slices"
	"time"

	"lockbench/lanes"
	"lockbench/script"
	"lockbench/search"
)

const (
	// tries is how often a contender, or a part of one, is played.
	tries = 3
	// shrinkFor is when no further round of shrinking begins, but for a script of more
	// than fewSteps. That gets until shrinkLongFor.
	shrinkFor, shrinkLongFor = 15 * time.Second, 45 * time.Second
	fewSteps                 = 8
)

// shrink tries the suspects' scripts and their parts, in rounds. A script is sure, and is
// shrunk further, if it fails every try.
func (h *hunter) shrink(ctx context.Context, suspects []*suspect) error {
	shrinkers, round := map[*suspect]*search.Shrinker{}, map[*suspect][]script.Script{}
	for _, s := range suspects {
		shrinkers[s] = search.NewShrinker(s.scripts[0], func(candidate script.Script) bool {
			return h.search.Permits(candidate) && lanes.ShareServers(candidate, s.scripts[0])
		})
		// The simplest is mostly sure, so its parts need not wait to hear that.
		round[s] = slices.DeleteFunc(slices.Clone(s.scripts), func(other script.Script) bool {
			return !lanes.ShareServers(other, s.scripts[0]) // it would need an outage of its own
		})
		round[s] = append(round[s], shrinkers[s].Candidates()...)
	}
	for began := time.Now(); len(round) > 0; {
		sure, err := h.playRound(ctx, suspects, round)
		if err != nil {
			return err
		}
		absorb(suspects)
		clear(round)
		for s, scripts := range sure {
			shrinkers[s].Failed(scripts)
			spent, long := time.Since(began), len(shrinkers[s].Best.Steps) > fewSteps
			if !s.examined && (spent < shrinkFor || long && spent < shrinkLongFor) {
				round[s] = shrinkers[s].Candidates()
			}
		}
	}
	return nil
}

// playRound returns the scripts to shrink further: those that are sure or, for a suspect
// whose best is long and not sure, those that failed at all.
func (h *hunter) playRound(
	ctx context.Context, suspects []*suspect, round map[*suspect][]script.Script,
) (map[*suspect][]script.Script, error) {
	var trials []*trial
	for _, s := range suspects {
		for _, next := range round[s] {
			trials = append(trials, &trial{suspect: s, script: next, times: tries})
		}
	}
	if err := try(ctx, h.lanes.Explore, trials); err != nil {
		return nil, err
	}
	for _, t := range trials {
		t.note(t)
	}
	sure := map[*suspect][]script.Script{}
	for _, t := range trials {
		if best := t.trials[0]; t.isSure() || t.failed > 0 && !best.isSure() && best.isLong() {
			sure[t.suspect] = append(sure[t.suspect], t.script)
		}
	}
	return sure, nil
}

// absorb sets aside the suspects that another of the same check explains.
func absorb(suspects []*suspect) {
	for _, other := range suspects {
		other.examined = other.examined || slices.ContainsFunc(suspects, func(s *suspect) bool {
			return s != other && !s.examined && s.kind.check == other.kind.check && s.explains(other)
		})
	}
}
