package main

import (
	"errors"

	"github.com/spf13/cobra"

	"lockbench/checker"
	"lockbench/results"
	"lockbench/results/report"
	"lockbench/scenario"
)

func checkCommand(c *console) *cobra.Command {
	var options checker.Options
	var out string
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "check FILE... | DIR",
		Short: "Judge saved histories, with no servers",
		Long: "Judge a saved history: lockbench's, Jepsen's, or one that your own program wrote.\n" +
			"Several files are merged into one history, as the logs of several hosts.\nA folder is a trial's, or a run's with all its trials.",
		Example: "  bench check runs/latest\n  bench check host1.jsonl host2.jsonl --skew 50ms --lease 10s",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, paths []string) error {
			if options.Skew < 0 || options.Lease < 0 {
				return errors.New("--skew and --lease cannot be negative")
			}
			summary, err := results.Check(cmd.Context(), paths, options, out)
			if err == nil && out != "" {
				err = report.WriteAll(out, summary)
			}
			if err != nil {
				return err
			}
			return c.conclude(summary, asJSON)
		},
	}
	flags := cmd.Flags()
	flags.DurationVar(&options.Skew, "skew", 0, "how far the clocks of different hosts may disagree")
	flags.DurationVar(&options.Lease, "lease", 0, "the lock's lease, which the progress check needs (default: the history's)")
	flags.StringSliceVar(&options.Require, "require", nil, "more `checks` that must pass, such as fairness")
	flags.StringSliceVar(&options.Allow, "allow", nil, "`checks` to report without letting them fail")
	flags.StringVar(&out, "out", "", "a new `folder` for the summary and the reports")
	flags.BoolVar(&asJSON, "json", false, "print the summary as JSON")
	scenario.LoosenLists(flags)
	return cmd
}
