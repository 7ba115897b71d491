package results

import (
	"context"
	"errors"
	"fmt"
	"time"

	"lockbench/checker"
)

// Series makes the trials of a run one after another, and saves the summary after each.
type Series struct {
	// Dir is the run's folder, and Command repeats the run.
	Dir, Command string
	// Labels are stored with the run.
	Labels map[string]string
	// Names has one for each trial, and Noun is what they are names of, in the plural.
	Names []string
	Noun  string
	// FailFast ends the series with the first trial that fails.
	FailFast bool
	// Whole makes an interruption the summary's error. Otherwise the trial that it hits is judged as far as it got.
	Whole bool
	// Blank takes the secrets out of an error.
	Blank func(string) string
}

// blanked is an error that can be matched, but shows none of the secrets of its cause.
type blanked struct {
	text  string
	cause error
}

func (b blanked) Error() string        { return b.text }
func (b blanked) Is(target error) bool { return errors.Is(b.cause, target) }

// Run asks for each trial by its index; one that came to nothing is nil. It returns the summary
// also with an error, which says why the series could not be finished. To be interrupted is no error.
func (s Series) Run(ctx context.Context, run func(i int) (*Trial, error)) (*Summary, error) {
	summary := &Summary{Version: Version, Command: s.Command, Started: time.Now().Round(time.Millisecond), Labels: s.Labels}
	for i, name := range s.Names {
		trial, err := run(i)
		if trial != nil {
			summary.Add(*trial)
		}
		done := i == len(s.Names)-1 || s.FailFast && summary.Verdict == checker.Fail
		switch {
		case err != nil:
			err = blanked{s.Blank(fmt.Sprintf("%s: %v", name, err)), err}
			summary.Error = err.Error()
		case s.Whole && ctx.Err() != nil:
			summary.Error = context.Cause(ctx).Error()
		case !done:
			// If the harness is killed, what it has saved must not read as a pass.
			summary.Error = fmt.Sprintf("the run ended after %d of %d %s", i+1, len(s.Names), s.Noun)
		default:
			summary.Error = ""
		}
		if err = errors.Join(err, summary.Save(s.Dir)); err != nil || done || ctx.Err() != nil {
			return summary, err
		}
	}
	return summary, nil
}
