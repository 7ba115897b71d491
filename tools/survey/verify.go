package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

	"lockbench/catalog"
	"lockbench/checker"
	"lockbench/results"
)

// What the zoo asks of the search: of the first findings together, and of each.
const (
	longestToFind = 10.0 // seconds, as a median
	mostSteps     = 8
)

// bug is a lock with a known defect, and what came of searching it with each seed.
type bug struct {
	name, check string
	// flags name the lock to bench, and twinFlags the lock without the defect.
	flags, twinFlags []string
	runs             []outcome
	// twin is the verdict of the twin on the findings' scripts.
	twin checker.Verdict
}

func (s *survey) verifyCommand() *cobra.Command {
	var seeds int
	var mutants string
	cmd := &cobra.Command{
		Use:   "verify",
		Short: "Count the seeds on which bench verify finds each planted bug",
		RunE: func(cmd *cobra.Command, _ []string) error {
			bugs, err := s.bugs(cmd.Context(), mutants)
			if err == nil {
				err = s.search(cmd.Context(), bugs, seeds)
			}
			if err != nil {
				return err
			}
			return judgeSearches(bugs)
		},
	}
	countVar(cmd.Flags(), &seeds, "seeds", 10, "try seeds from 1 to this")
	cmd.Flags().StringVar(&mutants, "mutants", "", "in place of the zoo, a driver that takes a lock's name, or "+
		`--list for a JSON list of {"name", "backend", "check"}, in which the sound lock of a backend has no check`)
	return cmd
}

func (s *survey) bugs(ctx context.Context, mutants string) (bugs []*bug, err error) {
	if mutants != "" {
		return s.mutantsOf(ctx, mutants)
	}
	zoo, err := s.chosen(catalog.Zoo())
	for _, r := range zoo {
		bugs = append(bugs, &bug{
			name: r.Name, check: r.Defect.Check, flags: []string{"--recipe", r.Name}, twinFlags: []string{"--recipe", r.Defect.Sound},
		})
	}
	return bugs, err
}

func (s *survey) mutantsOf(ctx context.Context, driver string) (bugs []*bug, err error) {
	var locks []struct{ Name, Backend, Check string }
	list, err := exec.CommandContext(ctx, "sh", "-c", driver+" --list").Output()
	if err == nil {
		err = json.Unmarshal(list, &locks)
	}
	if err != nil {
		return nil, fmt.Errorf("%s --list: %w", driver, err)
	}
	flags, sound := map[string][]string{}, map[string]string{}
	for _, l := range locks {
		flags[l.Name] = []string{"--driver", driver + " " + shellquote.Join(l.Name), "--backend", l.Backend}
		if l.Check == "" {
			sound[l.Backend] = l.Name
		}
	}
	for _, l := range locks {
		if l.Check != "" && (len(s.only) == 0 || slices.Contains(s.only, l.Name)) {
			bugs = append(bugs, &bug{name: l.Name, check: l.Check, flags: flags[l.Name], twinFlags: flags[sound[l.Backend]]})
		}
	}
	if len(bugs) == 0 {
		return nil, errors.New("there is no such mutant")
	}
	return bugs, nil
}

// search then plays each bug's findings on its twin.
func (s *survey) search(ctx context.Context, bugs []*bug, seeds int) error {
	running := s.group()
	for seed := range seeds {
		for _, b := range bugs {
			if seed == 0 {
				b.runs = make([]outcome, seeds)
			}
			running.Go(func() error {
				flags := append([]string{"--fail-fast", "--seed", strconv.Itoa(seed + 1)}, b.flags...)
				summary, took, err := s.summarize(ctx, b.folder(seed), "verify", flags...)
				if err == nil {
					b.runs[seed] = outcome{summary.Trials[0], took}
				}
				return err
			})
		}
	}
	if err := running.Wait(); err != nil {
		return err
	}
	for _, b := range bugs {
		var scripts []string
		for seed, run := range b.runs {
			if f := firstFinding(run); f != nil {
				scripts = append(scripts, filepath.Join(s.out, b.folder(seed), f.Script))
			}
		}
		if len(scripts) == 0 {
			continue
		}
		running.Go(func() error {
			summary, _, err := s.summarize(ctx, b.name+"-twin", "replay", slices.Concat(b.twinFlags, scripts)...)
			if err == nil {
				b.twin = summary.Verdict
			}
			return err
		})
	}
	return running.Wait()
}

func (b *bug) folder(seed int) string { return fmt.Sprint(b.name, "-", seed+1) }

func firstFinding(run outcome) *results.Failure {
	if i := slices.IndexFunc(run.Failures, func(f results.Failure) bool { return f.Gates }); i >= 0 {
		return &run.Failures[i]
	}
	return nil
}

// judgeSearches prints the table, and says where it falls short.
func judgeSearches(bugs []*bug) (short error) {
	var rows [][]string
	var all []float64
	for _, b := range bugs {
		var found, took []float64
		var fit, steps int
		leastFailed, fired := 20, map[string]bool{}
		for _, run := range b.runs {
			f := firstFinding(run)
			if f == nil {
				continue
			}
			found, took = append(found, time.Duration(f.FoundNS).Seconds()), append(took, run.took.Seconds())
			steps, leastFailed, fired[f.Check] = max(steps, f.Steps), min(leastFailed, f.Failed), true
			if run.Checks[b.check].Verdict == checker.Fail {
				fit++
			}
		}
		row := []string{"`" + b.name + "`", b.check, fmt.Sprintf("%d of %d", fit, len(b.runs)), "-", "-", "-", "-", "-", "-"}
		if all = append(all, found...); len(found) > 0 {
			row = append(row[:3], fmt.Sprintf("%d: %s", len(found), strings.Join(slices.Sorted(maps.Keys(fired)), ", ")),
				fmt.Sprintf("%.1f s", results.Median(found)), fmt.Sprintf("%.0f s", results.Median(took)),
				strconv.Itoa(steps), strconv.Itoa(leastFailed), string(b.twin))
		}
		if rows = append(rows, row); float64(fit) < leastCaught*float64(len(b.runs)) || steps > mostSteps || b.twin == checker.Fail {
			short = errors.Join(short, fmt.Errorf("%s is caught too seldom, in too many steps, or along with its twin", b.name))
		}
	}
	printTable([]string{"lock", "fits", "caught by that", "by any", "found", "command", "most steps", "least of 20", "twin"}, rows)
	if len(all) > 0 {
		median := results.Median(all)
		if fmt.Printf("\nThe median of all %d first findings is %.1f s.\n", len(all), median); median > longestToFind {
			short = errors.Join(short, errors.New("the first findings come too late"))
		}
	}
	return short
}
