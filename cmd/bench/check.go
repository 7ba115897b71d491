package main

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"lockbench/checker"
	"lockbench/checker/model"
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
			"Several files are merged into one history, as the logs of several hosts.\n" +
			"A file may be compressed with gzip or zstd, and - is standard input.\n" +
			"A folder is a trial's, or a run's with all its trials.",
		Example: "  bench check runs/latest\n  bench check host1.jsonl host2.jsonl --skew 50ms --lease 10s\n" +
			"  kubectl logs web-1 | bench check - --field time=ts --time-format unix",
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, paths []string) error {
			if options.Skew < 0 || options.Lease < 0 {
				return errors.New("--skew and --lease cannot be negative")
			}
			if _, err := model.Parse(options.Model); err != nil {
				return err
			}
			if err := options.Dialect.Validate(); err != nil {
				return err
			}
			summary, err := results.Check(cmd.Context(), paths, options, out)
			if err == nil && out != "" {
				err = errors.Join(withoutSecrets(summary).Save(out), report.WriteAll(out, summary))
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
	flags.StringVar(&options.Model, "model", "",
		"the `kind` of lock: "+strings.Join(model.Names, ", ")+" (default: the history's, or mutex)")
	flags.StringVar(&options.Dialect.TimeFormat, "time-format", "",
		"the `format` of a log's times: unix, unix-ms, unix-us, unix-ns, or a layout of Go's such as '2006-01-02 15:04:05,000'")
	flags.StringSliceVar(&options.Require, "require", nil, "more `checks` that must pass, such as fairness")
	flags.StringSliceVar(&options.Allow, "allow", nil, "`checks` to report without letting them fail")
	flags.StringVar(&out, "out", "", "a new `folder` for the summary and the reports")
	flags.BoolVar(&asJSON, "json", false, "print the summary as JSON")
	scenario.LoosenLists(flags)
	// Not loosened, since a space may be part of a name.
	flags.StringSliceVar(&options.Dialect.Fields, "field", nil,
		"what a log calls a field, as `NAME=THEIRS`: time=ts, or key=mdc.lock for a nested one")
	return cmd
}
