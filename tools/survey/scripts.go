package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"

	"github.com/spf13/cobra"

	"lockbench/catalog"
	"lockbench/results"
)

// replays is how often each script is played on each lock.
const replays = 20

// leastFailures is how many replays must show a bug. Clients can be sent to a
// server together, but not made to arrive within one millisecond.
func leastFailures(bug string) int {
	if bug == "bug-redis-same-millisecond" {
		return 5
	}
	return 18
}

func (s *survey) scriptsCommand() *cobra.Command {
	var dir string
	cmd := &cobra.Command{
		Use:   "scripts",
		Short: "Count the replays in which a script shows its planted bug, and passes the sound twin",
		RunE:  func(cmd *cobra.Command, _ []string) error { return s.scripts(cmd.Context(), dir) },
	}
	cmd.Flags().StringVar(&dir, "scripts", filepath.Join("examples", "scripts"), "folder of the scripts")
	return cmd
}

// replayed is one script's plays on a bug and on its twin.
type replayed struct {
	bug            catalog.Recipe
	broken, mended results.Trial
}

func (s *survey) scripts(ctx context.Context, dir string) error {
	bugs, err := s.chosen(catalog.ScriptedBugs())
	if err != nil {
		return err
	}
	all := make([]replayed, len(bugs))
	running := s.group()
	for i, bug := range bugs {
		running.Go(func() error {
			summary, _, err := s.summarize(ctx, bug.Name, "replay", filepath.Join(dir, bug.Defect.Script),
				"--recipe", bug.Name+","+bug.Defect.Sound, "--times", strconv.Itoa(replays))
			if err != nil {
				return err
			}
			if len(summary.Trials) != 2 {
				return fmt.Errorf("the replay of %s was cut short: %s", bug.Name, summary.Error)
			}
			all[i] = replayed{bug, summary.Trials[0], summary.Trials[1]}
			return nil
		})
	}
	if err := running.Wait(); err != nil {
		return err
	}
	return judgeScripts(all)
}

// judgeScripts prints the rates, and says where they fall short.
func judgeScripts(all []replayed) (short error) {
	var rows [][]string
	for _, r := range all {
		defect, failed, passed := r.bug.Defect, 0, r.mended.Played[0].Passed
		for _, failure := range r.broken.Failures {
			if failure.Check == defect.Check {
				failed = failure.Failed
			}
		}
		rows = append(rows, []string{
			"`" + r.bug.Name + "`", r.bug.About, "`" + defect.Script + "`", defect.Check,
			fmt.Sprintf("%d of %d", failed, replays), fmt.Sprintf("`%s`, %d of %d", defect.Sound, passed, replays),
		})
		if failed < leastFailures(r.bug.Name) {
			short = errors.Join(short, fmt.Errorf("%s is shown too seldom", r.bug.Name))
		}
		if passed < replays {
			short = errors.Join(short, fmt.Errorf("%s is meant to be sound, and did not always pass %s",
				defect.Sound, defect.Script))
		}
	}
	printTable([]string{"recipe", "defect", "script", "check", "fails", "its twin passes"}, rows)
	return short
}
