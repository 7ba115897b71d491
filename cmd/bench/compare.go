package main

import (
	"errors"

	"github.com/spf13/cobra"

	"lockbench/results"
	"lockbench/results/compare"
	"lockbench/results/report"
)

func compareCommand(c *console) *cobra.Command {
	var threshold string
	var asJSON, asMarkdown bool
	cmd := &cobra.Command{
		Use:   "compare OLD NEW | DIR",
		Short: "Judge whether a change made a lock worse",
		Long: "Compare two runs, each a folder or its summary.json, or the two variants of one run.\n\n" +
			"Exit codes: 0 no regression, 1 a new violation or a regression, 2 could not run,\n3 too few repeats, too much noise, an outlier, a missing figure or unlike set-ups.",
		Example: "  bench run --backend zookeeper --variant old=./a --variant new=./b --repeat 10 --duration 2s --out runs/ab\n  bench compare runs/ab",
		Args:    cobra.RangeArgs(1, 2),
		RunE: func(_ *cobra.Command, paths []string) error {
			share, err := compare.ParseThreshold(threshold)
			if err != nil {
				return err
			}
			comparison, err := compare.Files(paths, share)
			if err != nil {
				return err
			}
			switch {
			case asJSON:
				err = comparison.WriteJSON(c.out)
			case asMarkdown:
				err = comparison.WriteMarkdown(c.out)
			default:
				err = comparison.WriteText(c.out, c.style())
			}
			if err = errors.Join(err, report.AppendStepSummary(comparison.WriteMarkdown)); err != nil {
				return err
			}
			return exitWith(results.ExitCode(comparison.Verdict))
		},
	}
	cmd.Flags().StringVar(&threshold, "threshold", "10%", "the smallest change for the worse that is a regression")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the comparison as JSON")
	cmd.Flags().BoolVar(&asMarkdown, "markdown", false, "print the comparison as Markdown, for a pull request")
	cmd.MarkFlagsMutuallyExclusive("json", "markdown")
	return cmd
}
