package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"lockbench/checker"
	"lockbench/results"
	"lockbench/results/report"
	"lockbench/rig"
	"lockbench/scenario"
	"lockbench/trial"
)

func runCommand(c *console) *cobra.Command {
	s := scenario.Default()
	flags := s.Flags()
	cmd := &cobra.Command{
		Use:   "run [scenario.yaml]",
		Short: "Hammer locks on real servers under faults, and judge them",
		Long:  "Hammer locks on real servers under faults, and judge them.\nEvery flag is also a key of the scenario file, and wins over it.",
		Example: "  bench run --recipe zk,zk-herd --workers 8,64\n" +
			"  bench run --recipe zk-library --nemesis all --fail-fast\n" +
			"  bench run --driver 'python3 mylock.py' --backend redis --nemesis all",
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := loadScenario(args, flags); err != nil {
				return err
			}
			return c.run(cmd.Context(), s)
		},
	}
	cmd.Flags().SortFlags = false
	cmd.Flags().AddFlagSet(flags)
	completeNames(cmd)
	return cmd
}

// loadScenario reads the scenario file, if the arguments name one.
func loadScenario(args []string, flags *pflag.FlagSet) error {
	if len(args) == 0 {
		return nil
	}
	err := scenario.Load(args[0], flags)
	if err != nil && (flags.Changed("driver") || errors.Is(err, os.ErrNotExist)) {
		const hint = "quote a command that has spaces, and join a list with commas"
		return fmt.Errorf("%w\n%q was taken for a scenario file: %s", err, args[0], hint)
	}
	return err
}

// chosen normalizes a scenario, and looks up its locks or else the usual one.
func chosen(ctx context.Context, s *scenario.Scenario) ([]rig.Subject, error) {
	if err := s.Normalize(); err != nil {
		return nil, err
	}
	if len(s.Recipes)+len(s.Drivers)+len(s.Variants) == 0 {
		s.Recipes = []string{"zk"}
	}
	if s.Mix {
		return mixed(ctx, *s)
	}
	return subjects(ctx, *s)
}

func (c *console) run(ctx context.Context, s scenario.Scenario) error {
	subjects, err := chosen(ctx, &s)
	if err != nil {
		return err
	}
	series, err := trial.Prepare(ctx, s, subjects)
	if err != nil {
		return err
	}
	saved, err := series.Scenario.YAML()
	if err != nil {
		return err
	}
	display := newDisplay(c.err)
	if !s.Quiet {
		series.OnProgress = display.show
	}
	return c.runInFolder(ctx, s, display, seedNote(s), func(ctx context.Context, dir string) (*results.Summary, error) {
		if err := os.WriteFile(filepath.Join(dir, "scenario.yaml"), saved, 0o644); err != nil {
			return &results.Summary{Error: err.Error()}, err
		}
		return series.Run(ctx, dir)
	})
}

func seedNote(s scenario.Scenario) string { return fmt.Sprintf("Seed %d. ", s.Seed) }

// runInFolder makes a run's folder, says after the note where that is, and sees the run through.
func (c *console) runInFolder(
	ctx context.Context, s scenario.Scenario, display *display, note string,
	run func(ctx context.Context, dir string) (*results.Summary, error),
) error {
	dir, err := results.NewFolder(s.Out)
	if err != nil {
		return err
	}
	if !s.Quiet {
		display.clear()
		fmt.Fprintf(c.err, "%sResults go to %s\n", note, dir)
	}
	summary, err := run(ctx, dir)
	display.clear()
	return c.finish(dir, summary, err, s.JSON)
}

// finish writes the reports of a run that may have ended in an error, and tells its outcome.
func (c *console) finish(dir string, summary *results.Summary, runErr error, asJSON bool) error {
	runErr = errors.Join(runErr, report.WriteAll(dir, summary))
	if runErr != nil && len(summary.Trials) == 0 {
		return runErr
	}
	outcome := c.conclude(summary, asJSON)
	if runErr == nil {
		return outcome
	}
	if summary.Verdict != checker.Fail {
		return runErr
	}
	c.complain(runErr) // but a violation decides the exit code
	return outcome
}
