package locktest

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"lockbench/checker"
	"lockbench/results"
	"lockbench/results/report"
)

// hammer runs the trials of the scenario. An inconclusive one fails.
func (j *job) hammer(t testing.TB) ([]results.Trial, result, string) {
	j.trials.Command = seeded(t, j.scenario.Seed)
	dir := runFolder(t)
	summary, err := j.trials.Run(j.ctx, dir)
	if err = errors.Join(err, report.WriteAll(dir, summary)); err != nil {
		return nil, failed, tell(err.Error() + "\n" + findings(summary))
	}
	if summary.Verdict != checker.Pass {
		return nil, failed, tell("the lock did not pass\n" + findings(summary))
	}
	text := fmt.Sprintf("seed %d: %s\n%s\n", j.scenario.Seed, summary.Sentence(), strings.Join(summary.NotTried(), "\n"))
	return summary.Trials, passed, tell(strings.TrimSpace(text + findings(summary)))
}

// hammerTime is how long the trials measure, all together.
func (j *job) hammerTime() time.Duration {
	s := j.trials.Scenario
	return (s.Warmup + s.Duration) * time.Duration(s.Repeat*len(s.Workers))
}

// findings tells of each trial that has any, also of a violation that s.Allow lets pass.
func findings(summary *results.Summary) string {
	var text strings.Builder
	for _, t := range summary.Trials {
		if t.Verdict != checker.Pass || len(t.Findings()) > 0 {
			_ = results.WriteTrialText(&text, t) // a Builder takes everything
		}
	}
	if text.Len() == 0 && summary.Verdict == checker.Pass {
		return ""
	}
	return text.String() + "To replay the same faults, and keep the history and report.html:\n  " + summary.Command
}
