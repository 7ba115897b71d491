// Package replay plays given scripts on locks, as often as asked, and sums up their
// plays in a run's folder. Package lanes does the playing.
package replay

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"

	"lockbench/lanes"
	"lockbench/nemesis"
	"lockbench/results"
	"lockbench/rig"
	"lockbench/scenario"
	"lockbench/script"
)

// The limits of a replay. Those of scripts and plays are for all its locks together.
const (
	MaxTimes   = 100_000
	MaxLanes   = lanes.Most
	MaxScripts = 100_000
	MaxPlays   = 1_000_000
)

// Request says what to replay.
type Request struct {
	// Scenario gives the servers, the lease and the checks. Its load plays no part, and
	// its faults, if it has any, are all that the scripts may use.
	Scenario scenario.Scenario
	// Paths are of scripts, or of folders of them.
	Paths []string
	// Times is how often each script is played on each lock.
	Times int
	// Lanes is the most plays at once, or 0 for as many as the machine bears.
	Lanes int
	// OnProgress, if set, is called one call at a time.
	OnProgress func(Progress)
}

// Progress is where a replay has got to.
type Progress struct {
	// Lock counts from 1, and is 0 before the first.
	Lock, Locks int
	Name, Stage string
}

// Replay is a request that has been checked as far as can be without starting anything.
type Replay struct {
	Request
	files    []script.File
	subjects []rig.Subject
	layouts  []rig.Layout
}

// Prepare loads the scripts, and refuses any that cannot be played on every lock.
func Prepare(ctx context.Context, request Request, subjects []rig.Subject) (_ *Replay, err error) {
	r := &Replay{Request: request, subjects: subjects}
	limitsErr := errors.Join(
		scenario.Within("times", r.Times, 1, MaxTimes), scenario.Within("lanes", r.Lanes, 0, MaxLanes))
	if err := errors.Join(r.Scenario.Normalize(), limitsErr); err != nil {
		return nil, err
	}
	if err := r.load(); err != nil {
		return nil, err
	}
	building := func(image string) { r.report(0, image, rig.Building) }
	if r.layouts, err = rig.LayOut(ctx, &r.Scenario, subjects, building); err != nil {
		return nil, err
	}
	for i, layout := range r.layouts {
		check := func(s script.Script) error { return lanes.Check(layout, s) }
		if err := Refusals(r.files, " on "+subjects[i].Name, check); err != nil {
			return nil, err
		}
	}
	return r, nil
}

// Load is script.Load, but has a script once that was named by itself and by its folder.
func Load(paths ...string) ([]script.File, error) {
	files, err := script.Load(paths...)
	seen := map[string]bool{}
	return slices.DeleteFunc(files, func(file script.File) bool {
		path := filepath.Clean(file.Path)
		again := seen[path]
		seen[path] = true
		return again
	}), err
}

func (r *Replay) load() (err error) {
	if r.files, err = Load(r.Paths...); err != nil {
		return err
	}
	switch scripts := len(r.files) * len(r.subjects); {
	case scripts == 0:
		return errors.New("a replay needs a script and a lock")
	case scripts > MaxScripts:
		return fmt.Errorf("the replay would have %d scripts over all its locks; the limit is %d", scripts, MaxScripts)
	case scripts*r.Times > MaxPlays:
		return fmt.Errorf("the replay would have %d plays; the limit is %d", scripts*r.Times, MaxPlays)
	case len(r.Scenario.Nemesis) == 0:
		return nil
	}
	faults, _ := nemesis.Parse(r.Scenario.Nemesis) // Normalize has checked them
	return Refusals(r.files, "", faults.Permits)
}

// Refusals has a line for each of the first few scripts that a check refuses.
func Refusals(files []script.File, where string, check func(script.Script) error) error {
	const most = 10
	var errs []error
	for _, file := range files {
		if err := check(file.Script); err != nil {
			errs = append(errs, fmt.Errorf("%s%s: %w", file.Path, where, err))
		}
	}
	if len(errs) > most {
		errs = append(errs[:most], fmt.Errorf("and %d more scripts", len(errs)-most))
	}
	return errors.Join(errs...)
}

// Command is the command line that makes the replay. It has no seed, since a script leaves nothing to chance.
func (r Request) Command() string {
	words := []string{"bench", "replay"}
	for _, path := range r.Paths {
		if len(path) > 0 && path[0] == '-' {
			path = "./" + path
		}
		words = append(words, path)
	}
	if r.Times != 1 {
		words = append(words, "--times", strconv.Itoa(r.Times))
	}
	if r.Lanes != 0 {
		words = append(words, "--lanes", strconv.Itoa(r.Lanes))
	}
	return r.Scenario.WithFlagsBut("seed", words...)
}

func (r *Replay) report(lock int, name, stage string) {
	if r.OnProgress != nil {
		r.OnProgress(Progress{Lock: lock, Locks: len(r.subjects), Name: name, Stage: stage})
	}
}

// Run plays the scripts on one lock after another, and saves the summary in dir after each.
// It returns the summary also with an error, which says why the replay could not be
// finished. To be interrupted is no error, but then the summary is no pass.
func (r *Replay) Run(ctx context.Context, dir string) (*results.Summary, error) {
	scripts, err := r.copyScripts(dir)
	if err != nil {
		return &results.Summary{Command: r.Command(), Error: err.Error()}, err
	}
	series := results.Series{
		Dir: dir, Command: r.Command(), Noun: "locks",
		FailFast: r.Scenario.FailFast, Whole: true, Blank: r.Scenario.Secrets().Blank,
	}
	for _, subject := range r.subjects {
		series.Names = append(series.Names, subject.Name)
	}
	return series.Run(ctx, func(i int) (*results.Trial, error) { return r.playOn(ctx, i, dir, scripts) })
}
