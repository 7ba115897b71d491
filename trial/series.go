// Package trial runs a scenario: it starts the servers, sets the workload and
// the nemesis going, and has the history judged while it is recorded.
package trial

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"lockbench/nemesis"
	"lockbench/results"
	"lockbench/rig"
	"lockbench/scenario"
)

// Series is the trials of one scenario, checked as far as can be done without
// starting anything.
type Series struct {
	// Scenario has the runtime, the duration and the warm-up filled in.
	Scenario scenario.Scenario
	// Command repeats the series. It begins as the scenario's.
	Command string
	// OnProgress, if set, is called several times a second, one call at a time.
	OnProgress func(Progress)

	trials []trial
	// p99, if set, makes each trial a search for the highest rate that meets it.
	p99 time.Duration
}

// Progress is where a series has got to.
type Progress struct {
	// Trial counts from 1.
	Trial, Trials int
	Name, Stage   string
	// Elapsed is the part of Duration that has been measured.
	Elapsed, Duration time.Duration
	results.Live
}

// Prepare lays the trials out. Each repetition has every trial once, and every
// other one runs backwards, so that a machine that drifts favours none.
func Prepare(ctx context.Context, s scenario.Scenario, subjects []rig.Subject) (*Series, error) {
	if err := s.Normalize(); err != nil {
		return nil, err
	}
	if n := s.Repeat * len(s.Workers) * len(subjects); n > scenario.MaxTrials {
		return nil, fmt.Errorf("the run would have %d trials; the limit is %d", n, scenario.MaxTrials)
	}
	series := &Series{Scenario: s}
	faults, _ := nemesis.Parse(s.Nemesis) // Normalize has checked it
	layouts, err := rig.Sketch(&series.Scenario, subjects)
	if err != nil {
		return nil, err
	}
	for repeat := 1; repeat <= s.Repeat; repeat++ {
		var round []trial
		for _, workers := range s.Workers {
			for i := range layouts {
				round = append(round, trial{
					Series: series, layout: &layouts[i], faults: faults, workers: workers, repeat: repeat, seed: s.Seed + int64(repeat-1),
				})
			}
		}
		if repeat%2 == 0 {
			slices.Reverse(round)
		}
		series.trials = append(series.trials, round...)
	}
	if err := series.draftPlans(); err != nil {
		return nil, err
	}
	err = rig.ChooseRuntime(ctx, layouts, series.building)
	series.Command = series.Scenario.Command()
	return series, err
}

// draftPlans refuses the faults that cannot apply, and fits the times to the rest.
func (s *Series) draftPlans() (err error) {
	shortest, usual, warmup := time.Duration(0), scenario.DefaultDuration, scenario.ShortWarmup
	roundUp := func(d time.Duration) time.Duration { return (d + time.Second - 1).Truncate(time.Second) }
	for i := range s.trials {
		t := &s.trials[i]
		if t.draft, err = t.plan(t.layout.Setting(t.parts())); err != nil {
			return err
		}
		if t.draft.Empty() {
			warmup = max(warmup, t.layout.Topology.Warmup)
		}
		shortest, usual = max(shortest, roundUp(t.draft.Shortest())), max(usual, roundUp(t.draft.Usual()))
	}
	if s.Scenario.Warmup == scenario.AutoWarmup {
		s.Scenario.Warmup = warmup
	}
	if s.Scenario.Duration == 0 {
		s.Scenario.Duration = usual
	}
	if s.Scenario.Duration < shortest {
		return &TooShortError{Given: s.Scenario.Duration, Lease: s.Scenario.Lease, Shortest: shortest}
	}
	return nil
}

// TooShortError refuses a duration in which some fault would not be tried.
type TooShortError struct{ Given, Lease, Shortest time.Duration }

func (e *TooShortError) Error() string {
	return fmt.Sprintf("--duration %v is too short to try each fault once with a %v lease; give it %v or more, or leave it out",
		e.Given, e.Lease, e.Shortest)
}

func (s *Series) building(image string) {
	s.report(Progress{Name: image, Stage: rig.Building})
}

func (s *Series) report(p Progress) {
	if s.OnProgress != nil {
		s.OnProgress(p)
	}
}

// Run runs the trials, each in a folder of its own within dir, and saves the
// summary after each. It returns the summary also with an error, which says why
// the series could not be finished. A trial that is interrupted is judged as far
// as it got, and ends the series.
func (s *Series) Run(ctx context.Context, dir string) (*results.Summary, error) {
	series := results.Series{
		Dir: dir, Command: s.Command, Noun: "trials", FailFast: s.Scenario.FailFast, Blank: s.Scenario.Secrets().Blank,
		Labels: s.Scenario.PublicLabels(),
	}
	for _, t := range s.trials {
		series.Names = append(series.Names, t.name())
	}
	return series.Run(ctx, func(i int) (*results.Trial, error) {
		t := s.trials[i]
		t.number, t.dir = i+1, filepath.Join(dir, t.name())
		if s.p99 > 0 {
			return t.run(ctx, t.searchCapacity)
		}
		return t.run(ctx, t.hammer)
	})
}
