// Package assess asks all three questions of each lock: what load it takes, how long it is down,
// and whether it has bugs. Each is a run of its own, and one summary gathers them.
package assess

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"lockbench/checker"
	"lockbench/results"
	"lockbench/results/report"
	"lockbench/rig"
	"lockbench/scenario"
	"lockbench/trial"
	"lockbench/verify"
)

const (
	// UsualBudget leaves the rest of 4 minutes for stopping the servers.
	UsualBudget = 230 * time.Second
	// UsualTries and capacitySearch are less than those commands take alone, since
	// the search for bugs needs most of the time.
	UsualTries     = 3
	capacitySearch = 30 * time.Second
)

// Request says what to assess, and against which thresholds.
type Request struct {
	// Scenario gives the load, and the rate that is needed. Its faults are those of the search for
	// bugs, and its duration, if any, is the time for that search, which sets Budget aside.
	Scenario       scenario.Scenario
	P99, MaxOutage time.Duration
	Tries          int
	// Accept and Lanes are those of verify.Request.
	Accept []string
	Lanes  int
	// Budget is the time for each lock. What it cuts short is no pass.
	Budget time.Duration
	// OnTrial and OnSearch, if set, are told of progress.
	OnTrial  func(trial.Progress)
	OnSearch func(verify.Progress)
}

// Assessment is a request that has been checked as far as can be without starting anything.
type Assessment struct {
	Request
	locks []lock
}

// lock is the runs of one subject. Its gaps are known before they start.
type lock struct {
	name  string
	parts []part
	gaps  []string
}

// part is one run: the command that it stands for, and what it is in words.
type part struct {
	command, about string
	run            func(ctx context.Context, dir string) (*results.Summary, error)
}

// Prepare refuses what any of the runs would.
func Prepare(ctx context.Context, request Request, subjects []rig.Subject) (*Assessment, error) {
	a := &Assessment{Request: request}
	a.Scenario.Think, a.Scenario.Repeat = scenario.Default().Think, 1
	if err := a.Scenario.Normalize(); err != nil {
		return nil, err
	}
	// All locks get the same runtime, or their figures would not compare.
	_, err := rig.LayOut(ctx, &a.Scenario, subjects, func(image string) { a.showTrial(trial.Progress{Name: image, Stage: rig.Building}) })
	if err != nil {
		return nil, err
	}
	for i, subject := range subjects {
		l, err := a.prepare(ctx, subject, i+1, len(subjects))
		if err != nil {
			return nil, err
		}
		a.locks = append(a.locks, l)
	}
	return a, nil
}

func (a *Assessment) prepare(ctx context.Context, subject rig.Subject, n, of int) (lock, error) {
	l, alone := lock{name: subject.Name}, []rig.Subject{subject}
	add := func(command, about string, series *trial.Series) {
		series.OnProgress = func(p trial.Progress) {
			p.Trial, p.Trials, p.Stage = n, of, command+": "+cmp.Or(p.Stage, "measuring")
			a.showTrial(p)
		}
		l.parts = append(l.parts, part{command, about, series.Run})
	}

	s := a.Scenario
	s.Duration = min(cmp.Or(s.Duration, capacitySearch), trial.UsualCapacitySearch)
	series, err := trial.PrepareCapacity(ctx, trial.CapacityRequest{Scenario: s, P99: a.P99}, alone)
	if err != nil {
		return l, err
	}
	add("capacity", "the search for its capacity", series)

	// Only the search for capacity has the steady load by which fairness is judged.
	s = a.Scenario.WithoutFairness()
	series, err = trial.PrepareOutage(ctx, trial.OutageRequest{Scenario: s, Tries: a.Tries, Max: a.MaxOutage, Usual: true}, alone)
	switch {
	case err == nil:
		add("outage", "the timing of its outages", series)
	case !errors.Is(err, trial.ErrNoOutage):
		return l, err
	case a.MaxOutage > 0:
		l.gaps = []string{"no fault with an outage to time can apply"}
	}

	// A search examines its suspects last, so one that the budget ends would have no findings.
	s.FailFast = s.FailFast || s.Duration == 0
	search, err := verify.Prepare(ctx, verify.Request{Scenario: s, Accept: a.Accept, Lanes: a.Lanes, OnProgress: func(p verify.Progress) {
		if p.Lock, p.Locks, p.Stage = n, of, "verify: "+p.Stage; a.OnSearch != nil {
			a.OnSearch(p)
		}
	}}, alone)
	if err == nil {
		l.parts = append(l.parts, part{"verify", "the search for bugs", search.Run})
	}
	return l, err
}

func (a *Assessment) showTrial(p trial.Progress) {
	if a.OnTrial != nil {
		a.OnTrial(p)
	}
}

// Command is the command line that makes the assessment again.
func (a *Assessment) Command() string {
	words := []string{"bench", "assess", "--p99", a.P99.String()}
	if a.MaxOutage > 0 {
		words = append(words, "--max-outage", a.MaxOutage.String())
	}
	if a.Tries != UsualTries {
		words = append(words, "--tries", strconv.Itoa(a.Tries))
	}
	if a.Lanes != 0 {
		words = append(words, "--lanes", strconv.Itoa(a.Lanes))
	}
	for _, path := range a.Accept {
		words = append(words, "--accept", path)
	}
	return a.Scenario.WithFlags(words...)
}

// Run assesses one lock after another, and saves the summary in dir after each run. It returns the
// summary also with an error, which says why it could not finish. To be interrupted is no error,
// but then the summary is no pass.
func (a *Assessment) Run(ctx context.Context, dir string) (*results.Summary, error) {
	s := &results.Summary{Command: a.Command(), Started: time.Now().Round(time.Millisecond), Labels: a.Scenario.PublicLabels()}
	for _, l := range a.locks {
		s.Assessed = append(s.Assessed, results.Assessed{Lock: l.name, Gaps: l.gapsFrom(0)})
	}
	var err error
	for i := 0; i < len(a.locks) && err == nil && ctx.Err() == nil; i++ {
		if err = a.assess(ctx, dir, s, i); a.Scenario.FailFast && s.Verdict == checker.Fail {
			break
		}
	}
	if cause := cmp.Or(err, context.Cause(ctx)); cause != nil {
		s.Error = cause.Error()
	}
	return s, errors.Join(err, s.Save(dir))
}

// gapsFrom says what is missing if the parts from that one on are never made.
func (l lock) gapsFrom(first int) []string {
	gaps := slices.Clone(l.gaps)
	for _, p := range l.parts[first:] {
		gaps = append(gaps, p.about+" was not begun")
	}
	return gaps
}

// assess adds the trials of one lock to the summary. Each that it saves on the way has the gaps
// that are left, and so never reads as a pass if the harness is killed.
func (a *Assessment) assess(interrupt context.Context, dir string, s *results.Summary, i int) error {
	l, ctx := a.locks[i], interrupt
	if a.Scenario.Duration == 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, a.Budget, fmt.Errorf("the %v for each lock ran out", a.Budget))
		defer cancel()
	}
	for n, p := range l.parts {
		folder := path.Join(l.name, p.command)
		run, err := p.runIn(ctx, filepath.Join(dir, folder))
		for _, t := range run.Trials {
			s.Add(t.Within(folder))
		}
		var cut []string
		switch {
		case err != nil, interrupt.Err() != nil: // the summary's error says why
			cut = []string{p.about + " was cut short"}
		case ctx.Err() != nil:
			cut = []string{fmt.Sprintf("%s was cut short when %v", p.about, context.Cause(ctx))}
		}
		s.Assessed[i].Gaps = append(cut, l.gapsFrom(n+1)...)
		if err = errors.Join(err, s.Save(dir)); err != nil || ctx.Err() != nil {
			return err
		}
	}
	return nil
}

// runIn makes the run in a new folder, with its own reports.
func (p part) runIn(ctx context.Context, dir string) (*results.Summary, error) {
	if _, err := results.NewFolder(dir); err != nil {
		return &results.Summary{}, err
	}
	run, err := p.run(ctx, dir)
	if errors.Is(err, trial.ErrNotBegun) {
		err = nil // servers that were told to stop while starting are not broken
	}
	return run, errors.Join(err, report.WriteAll(dir, run))
}
