// Package verify searches locks for bugs. A Hunt searches one lock. A Verification hunts
// on one lock after another, and keeps what comes of it in a run's folder.
package verify

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"lockbench/lanes"
	"lockbench/replay"
	"lockbench/results"
	"lockbench/rig"
	"lockbench/scenario"
	"lockbench/script"
	"lockbench/search"
)

// Request says what to verify.
type Request struct {
	// Scenario gives the servers, the lease, the checks, the faults (by default all)
	// and the time to search. Its load plays no part.
	Scenario scenario.Scenario
	// Lanes is the most plays at once, or 0 for as many as the machine bears.
	Lanes int
	// Shard is a part of the search such as 2/8, or empty for the whole.
	Shard string
	// Accept has the paths of scripts, or of folders of them, whose findings do not fail.
	Accept []string
	// OnProgress, if set, is called one call at a time.
	OnProgress func(Progress)
}

// Progress is where a verification has got to.
type Progress struct {
	// Lock counts from 1, and is 0 before the first.
	Lock, Locks int
	Name        string
	Standing
}

// Verification is a request that has been checked as far as can be without starting anything.
type Verification struct {
	Request
	hunts []Hunt
}

// everyFault is what is tried if no fault is named.
var everyFault = []string{"all"}

// Prepare refuses the faults and the accepted scripts that cannot apply to every lock.
func Prepare(ctx context.Context, request Request, subjects []rig.Subject) (*Verification, error) {
	v := &Verification{Request: request}
	if v.Scenario = v.Scenario.WithoutLoad(); len(v.Scenario.Nemesis) == 0 {
		v.Scenario.Nemesis = everyFault
	}
	if len(v.Scenario.Variants) > 0 {
		return nil, errors.New("variants are for bench compare: verify one build at a time, with --driver")
	}
	if len(v.Scenario.WithoutFairness().Require) < len(v.Scenario.Require) {
		return nil, errors.New("fairness is judged under a steady load, which no script has: require it of bench run")
	}
	shard, shardErr := v.shard()
	accepted, acceptErr := replay.Load(v.Accept...)
	err := errors.Join(v.Scenario.Normalize(), scenario.Within("lanes", v.Lanes, 0, lanes.Most), shardErr, acceptErr)
	if err != nil {
		return nil, err
	}
	layouts, err := rig.LayOut(ctx, &v.Scenario, subjects, func(image string) {
		v.report(Progress{Name: image, Standing: Standing{Stage: rig.Building}})
	})
	if err != nil {
		return nil, err
	}
	for _, layout := range layouts {
		hunt := Hunt{Layout: layout, Lanes: v.Lanes, Shard: shard}
		if err := checkHunt(hunt, accepted); err != nil {
			return nil, err
		}
		hunt.Accepted = accepted
		v.hunts = append(v.hunts, hunt)
	}
	return v, nil
}

func (r *Request) shard() (search.Shard, error) {
	if r.Shard == "" {
		return search.Shard{}, nil
	}
	return search.ParseShard(r.Shard)
}

// checkHunt tries the accepted scripts one by one, so that an error can name the file.
func checkHunt(hunt Hunt, accepted []script.File) error {
	name := hunt.Layout.Subject.Name
	if err := hunt.Check(); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return replay.Refusals(accepted, " on "+name, func(s script.Script) error {
		hunt.Accepted = []script.File{{Script: s}}
		return hunt.Check()
	})
}

// Command is the command line that makes the verification again.
func (v *Verification) Command() string {
	s, words := v.Scenario, []string{"bench", "verify"}
	if slices.Equal(s.Nemesis, everyFault) {
		s.Nemesis = nil
	}
	if v.Lanes != 0 {
		words = append(words, "--lanes", strconv.Itoa(v.Lanes))
	}
	if v.Shard != "" {
		words = append(words, "--shard", v.Shard)
	}
	for _, path := range v.Accept {
		words = append(words, "--accept", path)
	}
	return s.WithFlags(words...)
}

func (v *Verification) report(p Progress) {
	if v.OnProgress != nil {
		p.Locks = len(v.hunts)
		v.OnProgress(p)
	}
}

// Run searches one lock after another, and saves the summary in dir after each. It returns
// the summary also with an error, which says why the verification could not be finished.
// To be interrupted is no error, but then the summary is no pass.
func (v *Verification) Run(ctx context.Context, dir string) (*results.Summary, error) {
	series := results.Series{
		Dir: dir, Command: v.Command(), Noun: "locks",
		FailFast: v.Scenario.FailFast, Whole: true, Blank: v.Scenario.Secrets().Blank,
	}
	for _, hunt := range v.hunts {
		series.Names = append(series.Names, hunt.Layout.Subject.Name)
	}
	folder := &runFolder{dir: dir}
	return series.Run(ctx, func(i int) (*results.Trial, error) {
		hunt, name := v.hunts[i], series.Names[i]
		hunt.Dir = filepath.Join(dir, name)
		if err := os.Mkdir(hunt.Dir, 0o755); err != nil {
			return nil, err
		}
		hunt.OnProgress = func(s Standing) { v.report(Progress{Lock: i + 1, Name: name, Standing: s}) }
		hunt.OnProgress(Standing{Stage: "starting"})
		outcome, err := hunt.Run(ctx)
		if err = replay.UnlessStopped(ctx, err); err != nil && outcome.Scripts+len(outcome.Findings) == 0 {
			return nil, err
		}
		trial, saveErr := folder.save(hunt, outcome, err)
		return &trial, errors.Join(err, saveErr)
	})
}
