package main

import (
	"context"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"lockbench/lanes"
	"lockbench/scenario"
	"lockbench/verify"
)

func verifyCommand(c *console) *cobra.Command {
	request := verify.Request{Scenario: scenario.Default()}
	// A file may have any key of bench run, so that one serves both.
	keys := request.Scenario.Flags()
	cmd := &cobra.Command{
		Use:   "verify [scenario.yaml]",
		Short: "Search locks for bugs, shrink each to a few steps, and explain it",
		Long: "Search locks for bugs, shrink each to a few steps, and explain it.\n" +
			"Every flag is also a key of the scenario file, and wins over it.\n\n" +
			"Exit codes: 0 pass, 1 a finding that gates and is not accepted, 2 could not run,\n3 inconclusive.",
		Example: "  bench verify --recipe zk-library --fail-fast\n" +
			"  bench verify --driver 'python3 mylock.py' --backend redis\n" +
			"  bench verify --recipe redis-fenced --accept known/ --shard 2/8",
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := loadScenario(args, keys); err != nil {
				return err
			}
			return c.verify(cmd.Context(), request)
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.AddFlag(keys.Lookup("duration"))
	flags.StringArrayVar(&request.Accept, "accept", nil,
		"`script`, or folder of scripts, whose findings do not fail; may be repeated")
	flags.StringVar(&request.Shard, "shard", "", "the `part` of the search to make, such as 2/8")
	addPlayFlags(flags, keys, &request.Lanes)
	flags.VisitAll(func(flag *pflag.Flag) {
		if keys.Lookup(flag.Name) == nil {
			keys.AddFlag(flag)
		}
	})
	flags.Lookup("duration").Usage = "time to search each lock (default 1m, or until all is enumerated)"
	flags.Lookup("nemesis").Usage = "`faults` to try, as kind[:target] from bench list; or all,-kill (default all)"
	flags.Lookup("seed").Usage = "seed of the search's choices"
	flags.Lookup("fail-fast").Usage = "stop at the first finding that fails"
	completeNames(cmd)
	return cmd
}

func (c *console) verify(ctx context.Context, request verify.Request) error {
	s := &request.Scenario
	*s = s.WithoutLoad()
	subjects, err := chosen(ctx, s)
	if err != nil {
		return err
	}
	if err := lanes.Unsearchable(s); err != nil {
		return err
	}
	display := newDisplay(c.err)
	if !s.Quiet {
		request.OnProgress = display.showSearch
	}
	prepared, err := verify.Prepare(ctx, request, subjects)
	if err != nil {
		return err
	}
	return c.runInFolder(ctx, *s, display, seedNote(*s), prepared.Run)
}
