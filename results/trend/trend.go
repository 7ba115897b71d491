// Package trend follows each figure of a lock over many stored runs, finds the runs
// at which it stepped, and judges whether the lock has become worse. It joins only
// the runs that package compare would compare.
package trend

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"lockbench/checker"
	"lockbench/results"
	"lockbench/results/compare"
	"lockbench/results/internal/words"
)

// Options say which runs to judge, and how.
type Options struct {
	// Threshold is the smallest change that is a step, as a share of 1.
	Threshold float64
	// Since, unless it is zero, leaves earlier runs only the part of a baseline.
	Since time.Time
	// Labels are those that a run must have.
	Labels map[string]string
}

// Trend is the judgement of all runs.
type Trend struct {
	Version   int             `json:"version"`
	Verdict   checker.Verdict `json:"verdict"`
	Threshold float64         `json:"threshold"`
	Since     time.Time       `json:"since,omitzero"`
	Series    []*Series       `json:"series"`
	LeftOut   []Omission      `json:"left_out,omitempty"`
	compare.Remarks
}

// Series is the runs of one lock whose figures can be compared, oldest first.
type Series struct {
	// Name tells it from the other series.
	Name    string    `json:"name"`
	Recipe  string    `json:"recipe"`
	Variant string    `json:"variant,omitempty"`
	Workers int       `json:"workers"`
	Runs    []Point   `json:"runs"`
	Figures []*Figure `json:"figures"`
	// Notes say why it is apart from the lock's other series, and what changed within it.
	Notes []string `json:"notes,omitempty"`

	// spoilt is the latest run of this set-up, if that has no figures to trust.
	spoilt *Point
}

// Point is a lock in one run.
type Point struct {
	*Run
	// Values has the median over the repeats of each metric that was measured, by its name.
	Values map[string]float64 `json:"values"`

	row results.Row
}

// Figure is one metric over a series.
type Figure struct {
	Metric string `json:"metric"`
	// Levels are the stretches between its steps.
	Levels  []Level         `json:"levels"`
	Steps   []Step          `json:"steps"`
	Outcome compare.Outcome `json:"outcome"`

	Rule compare.Rule `json:"-"`
}

// Level is a stretch of runs with no step. First and Last are indexes of the series' runs.
type Level struct {
	First  int     `json:"first"`
	Last   int     `json:"last"`
	Median float64 `json:"median"`
}

// Step is a lasting change beyond the threshold.
type Step struct {
	// Index is that of Run in the series, which is the first at the new level.
	Index int           `json:"index"`
	Run   *Run          `json:"run"`
	Delta compare.Delta `json:"delta"`
	Worse bool          `json:"worse"`
}

// Of judges the runs in and below the paths.
func Of(ctx context.Context, paths []string, options Options) (*Trend, error) {
	t := &Trend{Version: results.Version, Threshold: options.Threshold, Since: options.Since, Series: []*Series{}}
	runs, err := t.read(ctx, paths, options.Labels)
	if err != nil {
		return nil, err
	}
	if len(runs) == 0 {
		problem := "found no run of `bench run` in " + words.List(paths)
		return nil, errors.New(strings.Join(append([]string{problem}, t.Omissions()...), "\n"))
	}
	for _, l := range t.sort(runs) {
		t.judgeLock(l)
	}
	if len(t.Series) == 0 {
		t.doubt("There is no run with figures%s.", t.period())
	}
	// It names no lock, so it may be that of any: a driver that no longer starts ends so.
	if last := runs[len(runs)-1]; len(last.summary.Trials) == 0 && !last.Started.Before(t.Since) {
		t.doubt("The latest run has no trial: %s.", last.Name())
	}
	t.Verdict = t.Conclusion()
	return t, nil
}

func (t *Trend) fail(format string, args ...any) {
	t.Failures = append(t.Failures, fmt.Sprintf(format, args...))
}

func (t *Trend) doubt(format string, args ...any) {
	t.Doubts = append(t.Doubts, fmt.Sprintf(format, args...))
}
