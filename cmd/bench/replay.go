package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"lockbench/replay"
	"lockbench/results"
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
	flags, ofRun := cmd.Flags(), request.Scenario.Flags()
	flags.SortFlags = false
	flags.IntVar(&request.Times, "times", 1, fmt.Sprintf("how often to play each script, up to %d", replay.MaxTimes))
	flags.IntVar(&request.Lanes, "lanes", 0,
		fmt.Sprintf("the most plays at once, up to %d (default what the machine bears)", replay.MaxLanes))
	for _, name := range []string{
		"recipe", "driver", "backend", "lease", "nemesis", "latency", "server-latency", "seed", "fail-fast",
		"require", "allow", "runtime", "nodes", "image", "connect", "tls", "tls-ca", "tls-cert", "tls-key",
		"out", "json", "quiet",
	} {
		flags.AddFlag(ofRun.Lookup(name))
	}
	flags.Lookup("driver").Usage = "`command` that serves your own lock"
	flags.Lookup("nemesis").Usage = "refuse a script with other `faults` than these (default any)"
	flags.Lookup("seed").Usage = "noted in the results; a script leaves nothing to chance"
	flags.Lookup("fail-fast").Usage = "stop at the first play that fails"
	completeNames(cmd)
	return cmd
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
	dir, err := results.NewFolder(s.Out)
	if err != nil {
		return err
	}
	if !s.Quiet {
		fmt.Fprintf(c.err, "Results go to %s\n", dir)
	}
	summary, err := prepared.Run(ctx, dir)
	display.clear()
	return c.finish(dir, summary, err, s.JSON)
}
