package verify

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"lockbench/cause"
	"lockbench/checker"
	"lockbench/lanes"
	"lockbench/script"
	"lockbench/search"
)

// exploreAtOnce is a batch of made-up scripts. Two are in play, so that the last
// scripts of one leave no lanes idle.
const exploreAtOnce = 300

var (
	errTimeIsUp = errors.New("the time is up")
	errSuspect  = errors.New("there is a suspect")
)

// searchOn searches until the time is up or, with --fail-fast, until there is a new suspect.
func (h *hunter) searchOn(interrupt context.Context) (over bool, err error) {
	ctx, stop := context.WithCancelCause(interrupt)
	defer stop(nil)
	h.began = time.Now().Add(-h.outcome.Search)
	defer func() { h.outcome.Search = time.Since(h.began) }()
	given := h.Layout.Scenario.Duration
	deadline := h.began.Add(cmp.Or(given, UsualSearch))
	if given > 0 {
		defer time.AfterFunc(time.Until(deadline), func() { stop(errTimeIsUp) }).Stop()
	}
	play := func(ctx context.Context, scripts []script.Script) error {
		return h.lanes.Explore(ctx, scripts, func(i int, p lanes.Play) {
			if h.observe(scripts[i], p) && h.Layout.Scenario.FailFast {
				stop(errSuspect)
			}
		})
	}

	if err = h.enumerate(ctx, play); err == nil {
		defer time.AfterFunc(time.Until(deadline), func() { stop(errTimeIsUp) }).Stop()
		h.enter("exploring")
		err = h.explore(ctx, play, func() bool { return true })
	}
	switch {
	case errors.Is(context.Cause(ctx), errSuspect):
		return false, nil
	case errors.Is(context.Cause(ctx), errTimeIsUp):
		return true, nil
	}
	return true, err
}

type playFunc func(context.Context, []script.Script) error

// enumerate has the long scripts running from the first second. Faults on servers would
// hit those too, and so come after them.
func (h *hunter) enumerate(ctx context.Context, play playFunc) error {
	playOwed := func(ctx context.Context, stage search.Stage) error {
		h.mu.Lock()
		owed := h.search.Owed(stage)
		h.mu.Unlock()
		return play(ctx, owed)
	}
	h.enter("searching")
	both, bothCtx := errgroup.WithContext(ctx)
	longIsOver := make(chan struct{})
	both.Go(func() error {
		defer close(longIsOver)
		return playOwed(bothCtx, search.Long)
	})
	both.Go(func() error {
		if err := playOwed(bothCtx, search.Learning); err != nil {
			return err
		}
		if err := playOwed(bothCtx, search.Clients); err != nil {
			return err
		}
		return h.explore(bothCtx, play, func() bool {
			select {
			case <-longIsOver:
				return false
			default:
				return true
			}
		})
	})
	if err := both.Wait(); err != nil {
		return err
	}
	return playOwed(ctx, search.Servers)
}

// explore plays made-up scripts for as long as it is to go on, and there are any.
func (h *hunter) explore(ctx context.Context, play playFunc, goOn func() bool) error {
	batches, ctx := errgroup.WithContext(ctx)
	for range 2 {
		batches.Go(func() error {
			for goOn() {
				h.mu.Lock()
				scripts := h.search.Explore(exploreAtOnce)
				h.mu.Unlock()
				if err := play(ctx, scripts); err != nil || len(scripts) == 0 {
					return err
				}
			}
			return nil
		})
	}
	return batches.Wait()
}

// observe says whether the play is a new reason to fail the lock.
func (h *hunter) observe(s script.Script, p lanes.Play) (suspicious bool) {
	outcome := search.Read(p.Header, p.Events, p.Report.Verdict == checker.Fail)
	causes := cause.Of(p.Header, p.Events, p.Report)
	h.mu.Lock()
	defer h.mu.Unlock()
	defer h.report()
	if h.outcome.Scripts++; h.outcome.Trial == nil {
		h.outcome.Trial = p.Header.Trial
	}
	h.search.Observe(s, outcome)
	if least := h.outcome.LeastMargin; outcome.Margin != nil && (least == nil || *outcome.Margin < *least) {
		h.outcome.LeastMargin = outcome.Margin
	}
	for name, result := range p.Report.Checks {
		if _, known := h.outcome.Checks[name]; result.Verdict == checker.Pass || result.Verdict == checker.Skipped && !known {
			h.outcome.Checks[name] = result
		}
	}
	if isUnsure(p, outcome.Whole) {
		h.unsure = append(h.unsure, s)
	}
	for _, c := range causes {
		gates := p.Report.Checks[c.Check].Gates
		if !gates && outcome.Failed {
			continue // it mostly follows from the failure that does gate
		}
		i := slices.IndexFunc(h.suspects, func(known *suspect) bool { return known.kind == kindOf(c) })
		if i < 0 {
			i = len(h.suspects)
			h.suspects = append(h.suspects, &suspect{kind: kindOf(c), gates: gates, found: time.Since(h.began), first: s, play: p})
			suspicious = suspicious || gates && !h.accepted[kindOf(c)]
		}
		h.suspects[i].add(s)
	}
	return suspicious
}

// isUnsure says that a play is inconclusive for more than a step that could not happen,
// which in a search is to be expected.
func isUnsure(p lanes.Play, whole bool) bool {
	if p.Report.Verdict != checker.Inconclusive {
		return false
	}
	for _, result := range p.Report.Checks {
		if result.Gates && result.Verdict == checker.Inconclusive {
			return true
		}
	}
	return whole
}
