package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"lockbench/assess"
	"lockbench/results/report"
	"lockbench/rig"
	"lockbench/scenario"
	"lockbench/trial"
)

// question is the settings of the commands that answer one.
type question struct {
	scenario.Scenario
	p99, maxOutage time.Duration
	tries, lanes   int
	accept         []string
}

// keys are those of a scenario file, so that one file serves all of these commands.
func (q *question) keys() *pflag.FlagSet {
	keys := pflag.NewFlagSet("question", pflag.ContinueOnError)
	keys.SortFlags = false
	keys.DurationVar(&q.p99, "p99", trial.UsualP99, "the longest that 99 requests in 100 may wait")
	keys.DurationVar(&q.maxOutage, "max-outage", 0, "fail a lock that is down for longer")
	keys.IntVar(&q.tries, "tries", cmp.Or(q.tries, trial.UsualTries), "times to apply each fault whose outage is timed")
	keys.StringArrayVar(&q.accept, "accept", nil, "`script`, or folder of scripts, whose findings do not fail; may be repeated")
	keys.IntVar(&q.lanes, "lanes", 0, "the most plays at once in the search for bugs (default what the machine bears)")
	ofRun := q.Flags()
	ofRun.VisitAll(keys.AddFlag)
	keys.Lookup("workers").Usage = "`number` of clients; of several, the largest"
	keys.Lookup("rate").Usage = "fail a lock that cannot take so many requests a second"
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

func (q *question) run(ctx context.Context, c *console, series *trial.Series) error {
	display := newDisplay(c.err)
	if !q.Quiet {
		series.OnProgress = display.show
	}
	return c.runInFolder(ctx, q.Scenario, display, "", series.Run)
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
		return q.run(ctx, c, series)
	}, "p99", "accept", "lanes", "keys", "key-choice", "hold", "think", "rate", "duration", "repeat")
	cmd.Flags().Lookup("nemesis").Usage = "`faults` to time (default kill:leader,partition:leader,kill-client:holder)"
	cmd.Flags().Lookup("seed").Usage = "seed of the choice of victims"
	return cmd
}

func capacityCommand(c *console) *cobra.Command {
	q := new(question)
	cmd := q.ask(&cobra.Command{
		Use:   "capacity [scenario.yaml]",
		Short: "Find how many locks a second meet a target of latency",
		Long: "Find the highest steady rate of requests at which each lock meets a target of latency.\n" +
			"Every flag is also a key of the scenario file, and wins over it.\n\n" +
			"Exit codes: 0 pass, 1 a violation, no rate that meets the target, or less than --rate,\n2 could not run, 3 inconclusive.",
		Example: "  bench capacity --p99 50ms --recipe zk,redis-fenced\n" +
			"  bench capacity --p99 20ms --keys 100 --workers 64 --hold 5ms --rate 2000",
	}, func(ctx context.Context, subjects []rig.Subject) error {
		series, err := trial.PrepareCapacity(ctx, trial.CapacityRequest{Scenario: q.Scenario, P99: q.p99}, subjects)
		if err != nil {
			return err
		}
		return q.run(ctx, c, series)
	}, "max-outage", "tries", "accept", "lanes", "think", "repeat", "nemesis")
	cmd.Flags().Lookup("duration").Usage = fmt.Sprintf("time to search each lock (default %v)", trial.UsualCapacitySearch)
	cmd.Flags().Lookup("seed").Usage = "seed of the choice of keys and holds"
	return cmd
}

func assessCommand(c *console) *cobra.Command {
	q := &question{tries: assess.UsualTries}
	cmd := q.ask(&cobra.Command{
		Use:   "assess [scenario.yaml]",
		Short: "Put capacity, outage and bugs of each lock on one page",
		Long: "Run capacity, outage and verify on each lock, in at most 4 minutes a lock, and put the answers\n" +
			"side by side on one page. Every flag is also a key of the scenario file, and wins over it.\n\n" +
			"Exit codes: 0 every lock passed, 1 one has a bug or missed a threshold, 2 could not run,\n" +
			"3 inconclusive, as after a search that was cut short.",
		Example: "  bench assess locks.yaml\n" +
			"  bench assess --recipe zk,redis-fenced --p99 50ms --rate 100 --max-outage 5s",
	}, func(ctx context.Context, subjects []rig.Subject) error {
		request := assess.Request{
			Scenario: q.Scenario, P99: q.p99, MaxOutage: q.maxOutage, Tries: q.tries, Accept: q.accept, Lanes: q.lanes,
			Budget: assess.UsualBudget,
		}
		display := newDisplay(c.err)
		if !q.Quiet {
			request.OnTrial, request.OnSearch = display.show, display.showSearch
		}
		prepared, err := assess.Prepare(ctx, request, subjects)
		if err != nil {
			return err
		}
		return c.runInFolder(ctx, q.Scenario, display, "The page will be "+report.HTMLFile+". ", prepared.Run)
	}, "variant", "think", "repeat")
	cmd.Flags().Lookup("duration").Usage = "time to search each lock for bugs, with no limit on the whole (default what is left of 4m)"
	cmd.Flags().Lookup("nemesis").Usage = "`faults` to try, as kind[:target] from bench list; or all,-kill (default all)"
	cmd.Flags().Lookup("seed").Usage = "seed of the search's choices"
	return cmd
}
