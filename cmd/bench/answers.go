package main

import (
	"context"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"lockbench/rig"
	"lockbench/scenario"
	"lockbench/trial"
)

// question is the settings of the commands that answer one.
type question struct {
	scenario.Scenario
	maxOutage time.Duration
	tries     int
}

// keys are those of a scenario file, so that one file serves all of these commands.
func (q *question) keys() *pflag.FlagSet {
	keys := pflag.NewFlagSet("question", pflag.ContinueOnError)
	keys.SortFlags = false
	keys.DurationVar(&q.maxOutage, "max-outage", 0, "fail a lock that is down for longer")
	keys.IntVar(&q.tries, "tries", trial.UsualTries, "times to apply each fault")
	ofRun := q.Flags()
	ofRun.VisitAll(keys.AddFlag)
	keys.Lookup("workers").Usage = "`number` of clients; of several, the largest"
	return keys
}

// ask completes a command with all keys as its flags but those named, and has it answered.
func (q *question) ask(cmd *cobra.Command, answer func(context.Context, []rig.Subject) error, without ...string) *cobra.Command {
	q.Scenario = scenario.Default()
	keys := q.keys()
	cmd.Flags().SortFlags = false
	keys.VisitAll(func(flag *pflag.Flag) {
		if !slices.Contains(without, flag.Name) {
			cmd.Flags().AddFlag(flag)
		}
	})
	completeNames(cmd)
	cmd.Args = cobra.MaximumNArgs(1)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := loadScenario(args, keys); err != nil {
			return err
		}
		subjects, err := chosen(cmd.Context(), &q.Scenario)
		if err != nil {
			return err
		}
		return answer(cmd.Context(), subjects)
	}
	return cmd
}

// display is one that shows nothing with --quiet.
func (q *question) display(c *console) (*display, func(trial.Progress)) {
	display := newDisplay(c.err)
	if q.Quiet {
		return display, nil
	}
	return display, display.show
}

func outageCommand(c *console) *cobra.Command {
	q := new(question)
	cmd := q.ask(&cobra.Command{
		Use:   "outage [scenario.yaml]",
		Short: "Time how long locks are down when a server or a holder is lost",
		Long: "Time how long locks go without a grant when a server or a holder is lost, over several tries.\n" +
			"Every flag is also a key of the scenario file, and wins over it.\n\n" +
			"Exit codes: 0 pass, 1 a violation, no recovery or an outage beyond --max-outage,\n2 could not run, 3 inconclusive.",
		Example: "  bench outage --recipe zk,etcd\n" +
			"  bench outage --recipe zk --nemesis kill:leader --tries 10 --max-outage 5s",
	}, func(ctx context.Context, subjects []rig.Subject) error {
		series, err := trial.PrepareOutage(ctx, trial.OutageRequest{Scenario: q.Scenario, Tries: q.tries, Max: q.maxOutage}, subjects)
		if err != nil {
			return err
		}
		display, show := q.display(c)
		series.OnProgress = show
		return c.runInFolder(ctx, q.Scenario, display, "", series.Run)
	}, "keys", "key-choice", "hold", "think", "rate", "duration", "repeat")
	cmd.Flags().Lookup("nemesis").Usage = "`faults` to time (default kill:leader,partition:leader,kill-client:holder)"
	cmd.Flags().Lookup("seed").Usage = "seed of the choice of victims"
	return cmd
}
