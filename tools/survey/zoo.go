package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"lockbench/catalog"
	"lockbench/checker"
	"lockbench/results"
)

// What the zoo asks of the nemesis, for every bug.
const (
	leastCaught   = 0.9
	longestMedian = 15.0 // seconds
)

func (s *survey) zooCommand() *cobra.Command {
	var seeds int
	cmd := &cobra.Command{
		Use:   "zoo",
		Short: "Count the seeds that catch each planted bug while its sound twin passes",
		RunE:  func(cmd *cobra.Command, _ []string) error { return s.zoo(cmd.Context(), seeds) },
	}
	countVar(cmd.Flags(), &seeds, "seeds", 10, "try seeds from 1 to this")
	return cmd
}

func (s *survey) zoo(ctx context.Context, seeds int) error {
	bugs, err := s.chosen(catalog.NemesisBugs())
	if err != nil {
		return err
	}
	outcomes := map[string][]outcome{}
	var sound []string
	running := s.group()
	hunt := func(recipe string) {
		bySeed := make([]outcome, seeds)
		outcomes[recipe] = bySeed
		for i := range bySeed {
			running.Go(func() (err error) {
				seed := strconv.Itoa(i + 1)
				bySeed[i], err = s.trial(ctx, recipe+"-"+seed, "--recipe", recipe, "--nemesis", "all", "--duration", "60s", "--fail-fast", "--seed", seed)
				return err
			})
		}
	}
	for _, bug := range bugs {
		if hunt(bug.Name); !slices.Contains(sound, bug.Defect.Sound) {
			sound = append(sound, bug.Defect.Sound)
		}
	}
	for _, recipe := range sound {
		hunt(recipe)
	}
	if err := running.Wait(); err != nil {
		return err
	}
	return judgeZoo(bugs, sound, outcomes)
}

// judgeZoo prints the outcomes, which are by recipe and seed, and says where
// they fall short.
func judgeZoo(bugs []catalog.Recipe, sound []string, outcomes map[string][]outcome) error {
	var rows [][]string
	var short error
	for _, bug := range bugs {
		seeds := len(outcomes[bug.Name])
		var times []float64
		fired := map[string]bool{}
		for i, o := range outcomes[bug.Name] {
			for _, check := range failedChecks(o.Trial) {
				fired[check] = true
			}
			if o.Checks[bug.Defect.Check].Verdict == checker.Fail && outcomes[bug.Defect.Sound][i].Verdict == checker.Pass {
				times = append(times, o.took.Seconds())
			}
		}
		median := "-"
		if len(times) > 0 {
			median = fmt.Sprintf("%.1f s", results.Median(times))
		}
		rows = append(rows, []string{"`" + bug.Name + "`", bug.About, fmt.Sprintf("%d of %d", len(times), seeds), median,
			bug.Defect.Check, strings.Join(slices.Sorted(maps.Keys(fired)), ", ")})
		if float64(len(times)) < leastCaught*float64(seeds) || results.Median(times) > longestMedian {
			short = errors.Join(short, fmt.Errorf("%s is caught too seldom or too late", bug.Name))
		}
	}
	printTable([]string{"recipe", "defect", "caught", "median", "by", "checks that fired"}, rows)
	for _, recipe := range sound {
		passed := slices.DeleteFunc(slices.Clone(outcomes[recipe]), func(o outcome) bool { return o.Verdict != checker.Pass })
		fmt.Printf("\n`%s` passed on %d of the same %d seeds.\n", recipe, len(passed), len(outcomes[recipe]))
		if slices.ContainsFunc(outcomes[recipe], func(o outcome) bool { return o.Verdict == checker.Fail }) {
			short = errors.Join(short, fmt.Errorf("%s is meant to be sound, and failed", recipe))
		}
	}
	return short
}

func failedChecks(t results.Trial) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(t.Checks)), func(name string) bool {
		return t.Checks[name].Verdict != checker.Fail || !t.Checks[name].Gates
	})
}
