// Package compare judges whether a change made a lock worse, in a way that can
// be trusted on a noisy machine. A regression must be both large and
// significant, a pass must rule one out, and all else is inconclusive.
package compare

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"lockbench/checker"
	"lockbench/results"
	"lockbench/results/internal/words"
)

// Comparison is the judgement of a new side against an old one.
type Comparison struct {
	Version int             `json:"version"`
	Verdict checker.Verdict `json:"verdict"`
	// Old and New name the sides.
	Old string `json:"old"`
	New string `json:"new"`
	// Threshold is a share of 1.
	Threshold float64 `json:"threshold"`
	// Interleaved says that the sides took turns within one run.
	Interleaved bool    `json:"interleaved"`
	Trials      []Trial `json:"trials"`
	Remarks
}

// Remarks are the reasons for a verdict.
type Remarks struct {
	// Failures are the new violations and the regressions, Doubts what else
	// stands in the way of a pass, and Notes what does not. Each is a sentence.
	Failures []string `json:"failures,omitempty"`
	Doubts   []string `json:"doubts,omitempty"`
	Notes    []string `json:"notes,omitempty"`
}

// Conclusion is the verdict that follows from the remarks.
func (r Remarks) Conclusion() checker.Verdict {
	switch {
	case len(r.Failures) > 0:
		return checker.Fail
	case len(r.Doubts) > 0:
		return checker.Inconclusive
	}
	return checker.Pass
}

// Trial compares the repeats of one recipe with one number of workers.
type Trial struct {
	Recipe  string   `json:"recipe"`
	Workers int      `json:"workers"`
	Changes []Change `json:"changes"`
}

// ParseThreshold reads a percentage such as "10%", and returns its share of 1.
func ParseThreshold(text string) (float64, error) {
	number, isPercent := strings.CutSuffix(strings.TrimSpace(text), "%")
	percent, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if err == nil && isPercent && percent > 0 && percent < 100 {
		return percent / 100, nil
	}
	return 0, fmt.Errorf("threshold %q: want a percentage above 0%% and below 100%%, with its sign, such as 10%%", text)
}

// Side is one of the two things compared.
type Side struct {
	Name string
	*results.Summary
}

// Files compares two saved runs, or the variants of one.
func Files(paths []string, threshold float64) (*Comparison, error) {
	var sides []Side
	for _, path := range paths {
		summary, err := results.Load(path)
		if err != nil {
			return nil, err
		}
		const unmeasured = "%s is from bench %s, which measures nothing: compare what bench run writes"
		if summary.IsAnswer() {
			return nil, fmt.Errorf("%s holds the answer to a question, and no repeated timings: compare what bench run writes", path)
		}
		if summary.IsSearch() {
			return nil, fmt.Errorf(unmeasured, path, "verify")
		}
		if summary.IsReplay() {
			return nil, fmt.Errorf(unmeasured, path, "replay")
		}
		sides = append(sides, Side{path, summary.Public()}) // a comparison is for others to read
	}
	if len(sides) == 1 {
		return Variants(sides[0].Summary, threshold)
	}
	return Runs(sides[0], sides[1], threshold), nil
}

// Runs compares two separate runs.
func Runs(before, after Side, threshold float64) *Comparison {
	c := &Comparison{Threshold: threshold}
	c.judge(before, after)
	c.Notes = append(c.Notes, "The sides ran at different times, so a change in the machine's load looks like a change in the lock. "+
		"On a shared machine, interleave them with `bench run --variant`.")
	return c
}

// Variants compares the two variants of one run or, if it has none, its two
// recipes. The old side is the one that ran first, unless the names say otherwise.
func Variants(run *results.Summary, threshold float64) (*Comparison, error) {
	sides := split(run, func(t *results.Trial) string { return t.Variant })
	if len(sides) == 1 {
		sides = split(run, func(t *results.Trial) string { return t.Recipe })
	}
	if len(sides) != 2 {
		return nil, errors.New("to be compared with itself a run needs exactly two variants or two recipes: " +
			"use `bench run --variant old='CMD' --variant new='CMD'`, or name two runs")
	}
	if slices.Contains([]string{"new", "head"}, strings.ToLower(sides[0].Name)) ||
		slices.Contains([]string{"old", "base"}, strings.ToLower(sides[1].Name)) {
		slices.Reverse(sides)
	}
	c := &Comparison{Threshold: threshold, Interleaved: true}
	c.judge(sides[0], sides[1])
	return c, nil
}

func split(run *results.Summary, nameOf func(*results.Trial) string) []Side {
	var sides []Side
	for _, t := range run.Trials {
		name := nameOf(&t)
		i := slices.IndexFunc(sides, func(s Side) bool { return s.Name == name })
		if i < 0 {
			i, sides = len(sides), append(sides, Side{name, &results.Summary{Error: run.Error}})
		}
		sides[i].Add(t)
	}
	return sides
}

func (c *Comparison) judge(before, after Side) {
	c.Version, c.Old, c.New, c.Trials = results.Version, before.Name, after.Name, []Trial{}
	for _, side := range []Side{before, after} {
		if side.Error != "" {
			c.doubt("The run of %s did not finish: %s", side.Name, words.Sentence(side.Error))
		}
	}
	pairs := c.match(before, after)
	if len(pairs) == 0 {
		c.doubt("The sides have no trial in common.")
	}
	for _, p := range pairs {
		c.compareChecks(p.before, p.after)
		c.compareReach(p)
		c.compareSetups(p)
		c.compareFigures(p, judge{c.Threshold, len(pairs), c.Interleaved})
	}
	c.Verdict = c.Conclusion()
}

type pair struct{ before, after results.Row }

// match pairs rows by lock and workers. If each side has one lock, that is
// what is being compared, and its name need not match.
func (c *Comparison) match(before, after Side) []pair {
	oldRows, newRows := before.Rows(), after.Rows()
	anyName := oneLock(oldRows) && oneLock(newRows)
	var pairs []pair
	for _, row := range newRows {
		i := slices.IndexFunc(oldRows, func(old results.Row) bool {
			sameVariant := c.Interleaved || strings.EqualFold(old[0].Variant, row[0].Variant)
			return old[0].Workers == row[0].Workers && (anyName || sameVariant && strings.EqualFold(old[0].Recipe, row[0].Recipe))
		})
		if i < 0 {
			c.doubt("%s is missing from %s.", row[0].Name(), before.Name)
			c.compareChecks(nil, row)
			continue
		}
		pairs = append(pairs, pair{oldRows[i], row})
		oldRows = slices.Delete(oldRows, i, i+1)
	}
	for _, row := range oldRows {
		c.doubt("%s is missing from %s.", row[0].Name(), after.Name)
	}
	return pairs
}

func oneLock(rows []results.Row) bool {
	return !slices.ContainsFunc(rows, func(r results.Row) bool { return r[0].Lock() != rows[0][0].Lock() })
}

func (c *Comparison) compareChecks(before, after results.Row) {
	name, known := after[0].Name(), violated(before)
	for _, check := range violated(after) {
		if slices.Contains(known, check) {
			c.doubt("%s violates %s on both sides. Fix that, or run with --allow to compare the timings all the same.", name, check)
		} else {
			note(&c.Failures, "%s has a new violation of %s.", name, check)
		}
	}
	if len(known) > 0 && after.Verdict() == checker.Pass {
		note(&c.Notes, "%s no longer violates %s.", name, words.List(known))
	}
	for i, side := range []results.Row{before, after} {
		if slices.ContainsFunc(side, func(t *results.Trial) bool { return t.Verdict == checker.Inconclusive }) {
			c.doubt("%s did not earn a pass in %s; that run's report says why.", side[0].Name(), []string{c.Old, c.New}[i])
		}
	}
}

// compareReach names the checks that the new side escapes, as by no longer giving
// tokens. Such a check cannot fail, so a lock does not pass by shedding one. Two
// recipes may differ in that by design.
func (c *Comparison) compareReach(p pair) {
	list := &c.Doubts
	if !strings.EqualFold(p.before[0].Recipe, p.after[0].Recipe) {
		list = &c.Notes
	}
	for _, t := range p.after {
		for _, check := range t.Checked(checker.Skipped) {
			passed := func(old *results.Trial) bool { return slices.Contains(old.Checked(checker.Pass), check) }
			// Only the workload skips exclusion, and that is the same on both sides.
			if check != checker.Exclusion && slices.ContainsFunc(p.before, passed) {
				note(list, "%s is no longer checked for %s: %s", t.Name(), check, words.Sentence(t.Checks[check].Reason))
			}
		}
	}
}

// violated names the checks that failed a row's repeats.
func violated(row results.Row) []string {
	var checks []string
	for _, t := range row {
		failed := t.Checked(checker.Fail)
		if t.Verdict == checker.Fail && len(failed) == 0 {
			failed = []string{"a check"}
		}
		checks = append(checks, failed...)
	}
	slices.Sort(checks)
	return slices.Compact(checks)
}

func (c *Comparison) compareFigures(p pair, j judge) {
	name := p.after[0].Name()
	trial := Trial{Recipe: p.after[0].Recipe, Workers: p.after[0].Workers, Changes: []Change{}}
	var reasons, unmeasured []string
	unclear := map[string][]string{}
	for _, r := range rules {
		change := j.change(r, p)
		if change.Old == nil && change.New == nil {
			unmeasured = append(unmeasured, r.Label)
			continue
		}
		trial.Changes = append(trial.Changes, change)
		if change.Outcome == Regression {
			note(&c.Failures, "%s regressed in %s: %s.", name, r.Label, words.Signed(change.Delta.Estimate))
		}
		if change.Outcome == Inconclusive {
			note(&reasons, "%s", change.Reason)
			unclear[change.Reason] = append(unclear[change.Reason], r.Label)
		}
	}
	for _, reason := range reasons {
		c.doubt("%s, %s: %s.", name, words.List(unclear[reason]), reason)
	}
	if len(trial.Changes) == 0 {
		c.doubt("%s has no figures to compare.", name)
	} else if len(unmeasured) > 0 {
		note(&c.Notes, "Not compared, since neither side measured them: %s.", words.List(unmeasured))
	}
	c.Trials = append(c.Trials, trial)
}

func (c *Comparison) doubt(format string, args ...any) { note(&c.Doubts, format, args...) }

// note adds a sentence to a list that does not have it yet.
func note(list *[]string, format string, args ...any) {
	if sentence := fmt.Sprintf(format, args...); !slices.Contains(*list, sentence) {
		*list = append(*list, sentence)
	}
}
