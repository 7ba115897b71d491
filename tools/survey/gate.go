package main

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"lockbench/checker"
	"lockbench/results"
	"lockbench/results/compare"
)

// threshold is the default of bench compare.
const threshold = 0.1

func (s *survey) gateCommand() *cobra.Command {
	var (
		comparisons               int
		backend, before, after, n string
	)
	cmd := &cobra.Command{
		Use:   "gate --backend NAME --old COMMAND --new COMMAND [-- FLAGS OF bench run]",
		Short: "Count what bench compare makes of two drivers, over many interleaved runs",
		Long:  "Run two drivers against each other many times, and count the verdicts. The runs stay in --out, for `survey judge`.",
		RunE: func(cmd *cobra.Command, more []string) error {
			args := []string{"--backend", backend, "--workers", n, "--variant", "old=" + before, "--variant", "new=" + after}
			return s.gate(cmd.Context(), cmd.ErrOrStderr(), comparisons, append(args, more...))
		},
	}
	const reference = "bin/bench driver --recipe zk"
	countVar(cmd.Flags(), &comparisons, "comparisons", 20, "how many to make")
	cmd.Flags().StringVar(&backend, "backend", "zookeeper", "servers of both drivers")
	cmd.Flags().StringVar(&n, "workers", "8", "clients")
	cmd.Flags().StringVar(&before, "old", reference, "the base driver")
	cmd.Flags().StringVar(&after, "new", reference, "the changed driver")
	return cmd
}

func judgeCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "judge DIR...",
		Short: "Count what the comparison makes of runs that gate has kept",
		Args:  cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, dirs []string) error {
			var t gateTally
			for _, dir := range dirs {
				if err := t.judge(cmd.ErrOrStderr(), dir); err != nil {
					return err
				}
			}
			t.print()
			return nil
		},
	}
}

// gate runs one comparison at a time, whatever the jobs: they are timings.
func (s *survey) gate(ctx context.Context, log io.Writer, comparisons int, args []string) error {
	var t gateTally
	for i := range comparisons {
		dir := filepath.Join(s.out, "gate-"+strconv.Itoa(i+1))
		run := []string{"run", "--quiet", "--repeat", "6", "--duration", "2s", "--out", dir}
		if err := s.execute(ctx, append(run, args...)...); err != nil {
			return err
		}
		if err := t.judge(log, dir); err != nil {
			return err
		}
	}
	t.print()
	return nil
}

// gateTally sums up comparisons.
type gateTally struct {
	verdicts map[checker.Verdict]int
	// changes are those in throughput.
	changes []float64
}

// judge compares the variants of a run as bench compare does, and logs one line.
func (t *gateTally) judge(log io.Writer, dir string) error {
	c, err := compare.Files([]string{dir}, threshold)
	if err != nil {
		return err
	}
	if t.verdicts == nil {
		t.verdicts = map[checker.Verdict]int{}
	}
	t.verdicts[c.Verdict]++
	line := []string{fmt.Sprintf("%s: %s.", dir, c.Verdict)}
	for _, trial := range c.Trials {
		for _, change := range trial.Changes {
			d := change.Delta
			if d == nil {
				continue
			}
			if change.Metric == results.Throughput.Name {
				t.changes = append(t.changes, d.Estimate)
			}
			line = append(line, fmt.Sprintf("%s %+.0f%% (%+.0f to %+.0f).", change.Metric, 100*d.Estimate, 100*d.Low, 100*d.High))
		}
	}
	if c.Verdict == checker.Inconclusive {
		line = append(line, c.Doubts...)
	}
	_, err = fmt.Fprintln(log, strings.Join(append(line, c.Failures...), " "))
	return err
}

func (t *gateTally) print() {
	row := []string{"-"}
	if len(t.changes) > 0 {
		row[0] = fmt.Sprintf("%+.1f%%", 100*results.Median(t.changes))
	}
	for _, verdict := range []checker.Verdict{checker.Pass, checker.Fail, checker.Inconclusive} {
		row = append(row, strconv.Itoa(t.verdicts[verdict]))
	}
	printTable([]string{"change in throughput", "pass", "regression", "inconclusive"}, [][]string{row})
}
