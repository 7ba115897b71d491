package verify

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"lockbench/cause"
	"lockbench/checker"
	"lockbench/lanes"
	"lockbench/script"
	"lockbench/search"
)

// exploreAtOnce is a batch of made-up scripts. Several are in play, so that the last
// scripts of one leave no lanes idle.
const exploreAtOnce, exploringBatches = 200, 4

// firstScripts have the machine to themselves.
const firstScripts = 100

// mostStops is how often --fail-fast stops the search for a suspect that then proves nothing.
const mostStops = 3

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

	h.enter("searching")
	exploring, enough := context.WithCancel(ctx)
	defer enough()
	var explorers errgroup.Group
	err = h.enumerate(ctx, play, func() {
		explorers.Go(func() error { return h.explore(exploring, play, deadline) })
	})
	if err == nil {
		defer time.AfterFunc(time.Until(deadline), func() { stop(errTimeIsUp) }).Stop()
		h.enter("exploring")
		err = explorers.Wait()
	} else {
		enough()
		_ = explorers.Wait() // the first error is the one to tell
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

// enumerate plays the tracks side by side. It calls spare once what is left of them needs
// more time than lanes.
func (h *hunter) enumerate(ctx context.Context, play playFunc, spare func()) error {
	tracks, ctx := errgroup.WithContext(ctx)
	// begin plays its tracks in turn.
	begin := func(list ...search.Track) <-chan struct{} {
		over := make(chan struct{})
		tracks.Go(func() error {
			defer close(over)
			for _, track := range list {
				if err := h.playAll(ctx, play, func() []script.Script { return h.search.Owed(track) }); err != nil {
					return err
				}
			}
			return nil
		})
		return over
	}
	mostOver := begin(search.OnMessages)
	restOver := []<-chan struct{}{begin(search.OnClients), begin(search.OnRecoveries), begin(search.Long)}
	onServers := []search.Track{search.OnServers, search.OnFirstCalls}
	if h.lanes.HasSecondSite() {
		select { // starting more servers would hold up the likeliest scripts
		case <-h.underWay:
		case <-mostOver:
		}
		begin(onServers...)
		<-mostOver
	} else if <-mostOver; slices.ContainsFunc(onServers, h.owes) { // which would hit all other lanes too
		for _, over := range restOver {
			<-over
		}
		<-begin(onServers...)
	}
	spare()
	return tracks.Wait()
}

func (h *hunter) owes(track search.Track) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return len(h.search.Owed(track)) > 0
}

// explore plays made-up scripts for as long as there are any. Past the deadline it only
// waits for the enumeration, and leaves that most of the machine.
func (h *hunter) explore(ctx context.Context, play playFunc, deadline time.Time) error {
	playing, ctx := errgroup.WithContext(ctx)
	for batch := range exploringBatches {
		playing.Go(func() error {
			return h.playAll(ctx, play, func() []script.Script {
				switch {
				case time.Now().Before(deadline):
					return h.search.Explore(exploreAtOnce)
				case batch == 0:
					return h.search.Explore(exploreAtOnce / 2)
				}
				return nil
			})
		})
	}
	return playing.Wait()
}

// playAll plays one batch from the search after another, until one is empty.
func (h *hunter) playAll(ctx context.Context, play playFunc, next func() []script.Script) error {
	for {
		h.mu.Lock()
		scripts := next()
		h.mu.Unlock()
		if err := play(ctx, scripts); err != nil || len(scripts) == 0 {
			return err
		}
	}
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
	if h.outcome.Scripts == firstScripts {
		close(h.underWay)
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
	unjudged, _ := p.Report.SplitDoubts()
	maps.Copy(h.unjudged, unjudged)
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
		}
		known := h.suspects[i]
		if known.examined && known.unproven > 0 {
			known.reopen()
		}
		suspicious = suspicious || len(known.scripts) == 0 && known.unproven < mostStops && h.isGrave(known)
		known.add(s)
	}
	return suspicious
}

// isUnsure says that a play is inconclusive for more than what a search has to expect: a
// step that could not happen, or nothing for some check to judge.
func isUnsure(p lanes.Play, whole bool) bool {
	if p.Report.Verdict != checker.Inconclusive {
		return false
	}
	for _, result := range p.Report.Checks {
		if result.Gates && result.Verdict == checker.Inconclusive {
			return true
		}
	}
	_, doubts := p.Report.SplitDoubts()
	return whole && len(doubts) > 0
}
