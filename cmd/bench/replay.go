package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"lockbench/replay"
	"lockbench/scenario"
	"lockbench/trial"
)

func replayCommand(c *console) *cobra.Command {
	request := replay.Request{Scenario: scenario.Default()}
	cmd := &cobra.Command{
		Use:   "replay SCRIPT|DIR...",
		Short: "Play scripts of faults on locks, and draw what happened",
		Long: "Play scripts of faults on locks, many at once, and draw what happened.\n" +
			"A folder stands for the *.yaml and *.yml files in and below it.\n\n" +
			"Exit codes: 0 every play passed, 1 one failed, 2 could not run, 3 one was inconclusive.",
		Example: "  bench replay stale-release.yaml --recipe redis-fenced\n" +
			"  bench replay scripts/ --times 20 --driver 'python3 mylock.py' --backend redis",
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, paths []string) error {
			request.Paths = paths
			return c.replay(cmd.Context(), request)
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.IntVar(&request.Times, "times", 1, fmt.Sprintf("how often to play each script, up to %d", replay.MaxTimes))
	addPlayFlags(flags, request.Scenario.Flags(), &request.Lanes)
	flags.Lookup("nemesis").Usage = "refuse a script with other `faults` than these (default any)"
	flags.Lookup("seed").Usage = "noted in the results; a script leaves nothing to chance"
	flags.Lookup("fail-fast").Usage = "stop at the first play that fails"
	completeNames(cmd)
	return cmd
}

// addPlayFlags adds --lanes, and those flags of bench run that bear on scripts.
func addPlayFlags(flags, ofRun *pflag.FlagSet, lanes *int) {
	flags.IntVar(lanes, "lanes", 0,
		fmt.Sprintf("the most plays at once, up to %d (default what the machine bears)", replay.MaxLanes))
	for _, name := range []string{
		"recipe", "driver", "backend", "model", "mix", "workers-per-client",
		"lease", "leases", "nemesis", "latency", "server-latency", "seed", "fail-fast",
		"require", "allow", "runtime", "nodes", "image", "connect", "tls", "tls-ca", "tls-cert", "tls-key",
		"out", "json", "quiet",
	} {
		flags.AddFlag(ofRun.Lookup(name))
	}
	flags.Lookup("workers-per-client").Usage = "number of the crowd that share a client; a script names other threads itself"
	flags.Lookup("driver").Usage = "`command` that serves your own lock"
}

func (c *console) replay(ctx context.Context, request replay.Request) error {
	s := &request.Scenario
	subjects, err := chosen(ctx, s)
	if err != nil {
		return err
	}
	display := newDisplay(c.err)
	if !s.Quiet {
		request.OnProgress = func(p replay.Progress) {
			display.show(trial.Progress{Trial: p.Lock, Trials: p.Locks, Name: p.Name, Stage: p.Stage})
		}
	}
	prepared, err := replay.Prepare(ctx, request, subjects)
	if err != nil {
		return err
	}
	return c.runInFolder(ctx, *s, display, "", prepared.Run)
}
