package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"github.com/spf13/cobra"

	"lockbench/results"
)

func (s *survey) gateCommand() *cobra.Command {
	var (
		comparisons               int
		backend, before, after, n string
	)
	cmd := &cobra.Command{
		Use:   "gate --backend NAME --old COMMAND --new COMMAND",
		Short: "Count what bench compare makes of two drivers, over many interleaved runs",
		RunE: func(cmd *cobra.Command, _ []string) error {
			return s.gate(cmd.Context(), comparisons, "--backend", backend, "--workers", n, "--variant", "old="+before, "--variant", "new="+after)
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

// gate runs one comparison at a time, whatever the jobs: they are timings.
func (s *survey) gate(ctx context.Context, comparisons int, args ...string) error {
	exits := map[int]int{}
	throughputs := map[string][]float64{}
	for i := range comparisons {
		dir := filepath.Join(s.out, "gate-"+strconv.Itoa(i+1))
		if _, err := s.execute(ctx, append([]string{"run", "--quiet", "--repeat", "6", "--duration", "2s", "--out", dir}, args...)...); err != nil {
			return err
		}
		exit, err := s.execute(ctx, "compare", dir)
		if err != nil {
			return err
		}
		summary, err := results.Load(dir)
		if err != nil {
			return err
		}
		for _, t := range summary.Trials {
			throughputs[t.Variant] = append(throughputs[t.Variant], t.Throughput)
		}
		exits[exit]++
		fmt.Fprintf(os.Stderr, "%s: exit %d\n", dir, exit)
	}
	change := results.Median(throughputs["new"])/results.Median(throughputs["old"]) - 1
	printTable([]string{"change in throughput", "pass", "regression", "inconclusive"},
		[][]string{{fmt.Sprintf("%+.1f%%", 100*change), strconv.Itoa(exits[0]), strconv.Itoa(exits[1]), strconv.Itoa(exits[3])}})
	return nil
}
