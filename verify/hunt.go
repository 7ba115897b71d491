package verify

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"lockbench/cause"
	"lockbench/checker"
	"lockbench/history"
	"lockbench/lanes"
	"lockbench/nemesis"
	"lockbench/rig"
	"lockbench/script"
	"lockbench/search"
)

// Hunt is the search of one lock for its bugs.
type Hunt struct {
	// Layout's scenario gives the faults, the seed, whether to stop at the first
	// finding, and the time to search.
	Layout rig.Layout
	// Dir gets the logs of the servers and the drivers.
	Dir   string
	Lanes int
	Shard search.Shard
	// Accepted are scripts whose kinds of failure are known, and do not fail the lock.
	Accepted []script.File
	// OnProgress, if set, is called one call at a time.
	OnProgress func(Standing)
}

// Standing is where a hunt has got to.
type Standing struct {
	Stage                                      string
	Scripts, Enumerated, ToEnumerate, Findings int
}

// Outcome is what a hunt has found.
type Outcome struct {
	// Trial is that of one play, or nil if there was none.
	Trial *history.Trial
	// Checks are as they stand in the plays that did not fail them.
	Checks   map[string]checker.Result
	Scripts  int
	Search   time.Duration
	Coverage []search.Coverage
	// Untried are the kinds of fault that were left out or cannot apply.
	Untried []string
	// LeastMargin runs from a loss notice to the next grant.
	LeastMargin *time.Duration
	Findings    []Finding
	// Doubts keep it from being a pass.
	Doubts []Doubt
	// Needless are the accepted scripts that no longer fail.
	Needless []script.File
	// Unclosed counts the plays whose clients did not close in time.
	Unclosed int
}

// Finding is one cause of failures, with the simplest script that shows it.
type Finding struct {
	cause.Cause
	// Also are further checks that the same cause fails.
	Also   []string
	Script script.Script
	// Play is one that failed.
	Play            lanes.Play
	Failed, Replays int
	// Found is when the search first saw it.
	Found           time.Duration
	Gates, Accepted bool
}

// Doubt is about one script or, if Play is nil, about the search.
type Doubt struct {
	Text   string
	Script script.Script
	Play   *lanes.Play
}

// UsualSearch is how long a search lasts if it is not told, unless its enumeration takes longer.
const UsualSearch = time.Minute

// anyWorkers is enough for every fault to apply: each script brings its own clients.
const anyWorkers = 3

// hunter is a hunt under way.
type hunter struct {
	Hunt
	lanes *lanes.Lanes
	// underWay is closed once the first scripts have been played.
	underWay chan struct{}

	// mu guards the rest while the search has several batches playing.
	mu       sync.Mutex
	search   *search.Search
	outcome  Outcome
	began    time.Time // of the search, less the time spent on findings since
	stage    string
	accepted map[kind]bool
	suspects []*suspect
	unsure   []script.Script
	// unjudged has a doubt for each required check that some play gave nothing to judge.
	unjudged map[string]string
}

func (h Hunt) faults() nemesis.Request {
	request, _ := nemesis.Parse(h.Layout.Scenario.Nemesis) // Normalize has checked them
	return request
}

// Check refuses faults and accepted scripts that cannot apply. It starts nothing.
func (h Hunt) Check() error {
	_, err := h.faults().Plan(h.Layout.Setting(anyWorkers), 0)
	for _, accepted := range h.Accepted {
		err = errors.Join(err, lanes.Check(h.Layout, accepted.Script))
	}
	return err
}

// Run starts the servers, searches, makes findings of the failures, and ends the
// servers. The outcome holds what there is, also with an error or after an interruption.
func (h Hunt) Run(ctx context.Context) (outcome Outcome, err error) {
	r := &hunter{
		Hunt: h, underWay: make(chan struct{}), accepted: map[kind]bool{}, unjudged: map[string]string{},
		outcome: Outcome{Checks: map[string]checker.Result{}},
	}
	r.enter("starting")
	draft, err := h.faults().Plan(h.Layout.Setting(anyWorkers), 0)
	if err != nil {
		return r.outcome, err
	}
	options := lanes.Options{Most: h.Lanes, Scripts: scriptsOf(h.Accepted), Needs: draft.Needs(), SecondSite: true}
	if r.lanes, err = lanes.Open(ctx, h.Layout, h.Dir, options); err != nil {
		return r.outcome, err
	}
	if err = r.hunt(ctx); ctx.Err() != nil {
		err = nil
		r.outcome.Doubts = append([]Doubt{{Text: "the search was interrupted"}}, r.outcome.Doubts...)
	}
	r.outcome.Unclosed = r.lanes.Unclosed()
	return r.outcome, errors.Join(err, r.lanes.Close())
}

func (h *hunter) hunt(ctx context.Context) error {
	setting, faults := h.lanes.Setting(), h.faults()
	setting.Workers = anyWorkers
	plan, err := faults.Plan(setting, 0)
	if err != nil {
		return err
	}
	h.outcome.Untried = plan.Untried()
	h.search = search.New(search.Config{
		Seed: h.Layout.Scenario.Seed, Shard: h.Shard, Lease: setting.Lease, Faults: nemesis.KindsOf,
		Allows: func(s script.Script) bool { return faults.Permits(s) == nil && setting.Allows(s) == nil },
		Shares: func(s script.Script) string {
			beat, _ := nemesis.BeatOf(s)
			return beat.Steps
		},
	})
	defer h.conclude()
	if err := h.learnAccepted(ctx); err != nil {
		return err
	}
	// With --fail-fast the search stops at each suspect, and goes on if that proves nothing.
	for over := false; !over && !h.failed(); {
		if over, err = h.searchOn(ctx); err != nil {
			return err
		}
		if err := h.examine(ctx); err != nil {
			return err
		}
	}
	return h.settleDoubts(ctx)
}

func (h *hunter) failed() bool {
	return slices.ContainsFunc(h.outcome.Findings, func(f Finding) bool { return f.Gates && !f.Accepted })
}

// conclude says what keeps the search from being a pass.
func (h *hunter) conclude() {
	h.outcome.Coverage = h.search.Coverage()
	for _, s := range h.suspects {
		switch {
		case !h.isGrave(s):
		case s.unproven > 0:
			h.outcome.Doubts = append(h.outcome.Doubts, s.doubt("never again among few"))
		case !s.examined && !h.failed():
			h.outcome.Doubts = append(h.outcome.Doubts, s.doubt("there was no time to play it again"))
		}
	}
	if h.failed() {
		return
	}
	if planned, owed := h.search.Progress(); !h.search.Done() {
		h.doubt(fmt.Sprintf("the search was cut short, after %d of the %d scripts enumerated so far", planned-owed, planned))
		return
	}
	for _, check := range slices.Sorted(maps.Keys(h.unjudged)) {
		if h.outcome.Checks[check].Verdict != checker.Pass {
			h.doubt(h.unjudged[check])
		}
	}
	for _, c := range h.outcome.Coverage {
		if c.Confirmed == 0 {
			h.doubt(fmt.Sprintf("the fault %s was never confirmed, in %d scripts", c.Fault, c.Played))
		}
	}
}

func (h *hunter) doubt(text string) { h.outcome.Doubts = append(h.outcome.Doubts, Doubt{Text: text}) }

func (h *hunter) enter(stage string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.stage = stage
	h.report()
}

// report needs h.mu.
func (h *hunter) report() {
	if h.OnProgress == nil {
		return
	}
	standing := Standing{Stage: h.stage, Scripts: h.outcome.Scripts}
	if h.search != nil {
		planned, owed := h.search.Progress()
		standing.Enumerated, standing.ToEnumerate = planned-owed, planned
	}
	for _, s := range h.suspects {
		if h.isGrave(s) {
			standing.Findings++
		}
	}
	h.OnProgress(standing)
}
