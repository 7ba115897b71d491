package trend

import (
	"fmt"
	"math"

	"lockbench/results"
	"lockbench/results/compare"
	"lockbench/results/internal/words"
)

// judge judges one figure of a series. Its indexes count the runs that measured the figure.
type judge struct {
	course
	series *Series
	// places has the index in the series of each such run.
	places []int
	values []float64
	// start is the run that later ones are held against: the last before Since, or else the first.
	start            int
	bounds, proposed []int
}

// newJudge finds the steps of a figure. It returns nil if no run measured that.
func (t *Trend) newJudge(s *Series, rule compare.Rule) *judge {
	j := &judge{series: s}
	for i, p := range s.Runs {
		if value, measured := p.Values[rule.Name]; measured {
			if !t.counts(p) {
				j.start = len(j.values)
			}
			j.places, j.values = append(j.places, i), append(j.values, value)
		}
	}
	if len(j.values) == 0 {
		return nil
	}
	j.course = course{rule, t.Threshold, rule.Logs(j.values)}
	j.bounds, j.proposed = j.split()
	return j
}

func (j judge) run(i int) *Run { return j.series.Runs[j.places[i]].Run }

func (j judge) figure() *Figure {
	f := &Figure{Metric: j.rule.Name, Steps: []Step{}, Outcome: compare.Inconclusive, Rule: j.rule}
	for i, end := range j.bounds[1:] {
		from := j.bounds[i]
		f.Levels = append(f.Levels, Level{j.places[from], j.places[end-1], results.Median(j.values[from:end])})
		if i > 0 {
			d := j.stepAt(j.bounds, i)
			f.Steps = append(f.Steps, Step{j.places[from], j.run(from), d, j.worseBy(d.Estimate) > 0})
		}
	}
	return f
}

// against calls visit with each earlier level that counts, latest first: the index of the
// run that ended it, and the change from it to the last level.
func (j judge) against(bounds []int, visit func(end int, d compare.Delta)) {
	last := len(bounds) - 2
	for i := last; i > 0 && bounds[i] > j.start; i-- {
		visit(bounds[i], compare.Unpaired(j.logs[bounds[i-1]:bounds[i]], j.logs[bounds[last]:]))
	}
}

// regression says how the figure became worse and stayed so, and by how much, or is empty.
func (j judge) regression() (what string, change float64) {
	j.against(j.bounds, func(end int, d compare.Delta) {
		if what == "" && j.worseBy(d.Estimate) > j.threshold && j.significant(d) {
			what, change = "became worse at "+j.run(end).Name(), d.Estimate
		}
	})
	if d, from := j.drift(); what == "" && j.worseBy(d.Estimate) > j.threshold && j.significant(d) {
		return "became worse little by little since " + j.run(from).Name(), d.Estimate
	}
	return what, change
}

// drift compares the first and the last quarter of the last level, as far as that
// counts. It also returns the run at which the first begins.
func (j judge) drift() (compare.Delta, int) {
	n := len(j.logs)
	from := max(j.bounds[len(j.bounds)-2], min(j.start+1-shortest, n-fewestRuns))
	if n-from < fewestRuns {
		return compare.Delta{P: 1}, from
	}
	quarter := max((n-from)/4, shortest)
	return compare.Unpaired(j.logs[from:from+quarter], j.logs[n-quarter:]), from
}

// doubt says why a regression is not ruled out, or is empty.
func (j judge) doubt() (doubt string) {
	n, leeway := len(j.logs), j.rule.Leeway(j.threshold)
	switch {
	case j.places[n-1] < len(j.series.Runs)-1:
		return "not measured since " + j.run(n-1).Name()
	case n < fewestRuns:
		return fmt.Sprintf("measured in only %s", words.Plural(n, "run"))
	}
	// A step in the last few runs has no level yet.
	usual, noise := results.Median(j.logs[j.bounds[len(j.bounds)-2]:]), j.noise()
	stray := func(log float64) bool {
		return j.worseBy(math.Expm1(log-usual)) > leeway && math.Abs(log-usual) > 2*noise
	}
	from := n
	for from > 0 && stray(j.logs[from-1]) {
		from--
	}
	if from < n {
		return "worse since " + j.run(from).Name() + ", but it takes more runs to tell a step from noise"
	}
	j.against(j.proposed, func(end int, d compare.Delta) {
		if doubt == "" && j.worseBy(d.Estimate) > leeway {
			doubt = "looks worse since " + j.run(end).Name() + ", but that may be noise"
		}
	})
	if doubt != "" {
		return doubt
	}
	d, _ := j.drift()
	worst := max(j.worseBy(d.Low), j.worseBy(d.High))
	if noise > leeway || j.worseBy(d.Estimate) > leeway || worst > 2*leeway {
		return "too noisy to rule out a regression; give each run a --repeat, a longer --duration or a quieter machine"
	}
	return ""
}

// better reports whether the last level is better than the first that counts.
func (j judge) better() (better bool) {
	j.against(j.bounds, func(_ int, d compare.Delta) { better = -j.worseBy(d.Estimate) > j.threshold && j.significant(d) })
	return better
}
