package compare

import (
	"fmt"
	"math"
	"slices"

	"golang.org/x/perf/benchmath"

	"lockbench/results"
)

// FewestRepeats is how many repeats a side it takes to judge a metric at all.
const FewestRepeats = 4

// Outcome is the judgement of one metric.
type Outcome string

// The outcomes. Same means that a regression is ruled out, not that nothing changed.
const (
	Regression   Outcome = "regression"
	Better       Outcome = "better"
	Same         Outcome = "same"
	Inconclusive Outcome = "inconclusive"
)

// Change compares one metric of one trial.
type Change struct {
	Metric string `json:"metric"`
	// Old or New is nil if that side did not measure the metric.
	Old *Sample `json:"old,omitempty"`
	New *Sample `json:"new,omitempty"`
	// Delta is nil if there are too few repeats to estimate it.
	Delta   *Delta  `json:"delta,omitempty"`
	Outcome Outcome `json:"outcome"`
	// Reason says why the outcome is inconclusive, and what to do.
	Reason string `json:"reason,omitempty"`

	metric results.Metric
}

// Sample sums up one side's repeats.
type Sample struct {
	Median float64 `json:"median"`
	N      int     `json:"n"`

	// spread is the median's 95% interval as benchstat gives it, such as "3%".
	spread string
}

// Delta is new over old, less one: -0.2 is a fall by a fifth.
type Delta struct {
	Estimate float64 `json:"estimate"`
	// Low and High bound a 90% interval.
	Low  float64 `json:"low"`
	High float64 `json:"high"`
	// P is one-sided, and makes no allowance for the number of comparisons.
	P float64 `json:"p"`
}

// Rule says how one metric is judged.
type Rule struct {
	results.Metric
	// alpha is the metric's share of a 5% risk of a false alarm. Most goes to
	// the metrics where it buys power: the counters are steady enough without,
	// and no share would make the tail steady.
	alpha float64
	// floor is the value below which differences mean nothing.
	floor float64
	tolerance
}

// tolerance says how much worse the new side may look in a pass, in thresholds.
type tolerance struct {
	// chance bounds the estimate, and slack the bad end of its interval.
	chance, slack float64
	// outlier bounds a new repeat against the old one of the same rank, and
	// erratic against the new side's own median.
	outlier, erratic float64
}

var (
	steadyFigure = tolerance{chance: 1, slack: 2, outlier: 5, erratic: 15}
	// A few stalls decide a p99, so that it is often beyond the threshold by chance.
	tailFigure = tolerance{chance: 5, slack: 20, outlier: 15, erratic: 40}
)

var rules = []Rule{
	{results.Throughput, 0.02, 1e-3, steadyFigure},
	{results.P50, 0.02, 1, steadyFigure},
	{results.P99, 0.004, 1, tailFigure},
	{results.Wakeups, 0.003, 0.1, steadyFigure},
	{results.Requests, 0.003, 0.1, steadyFigure},
}

// Rules has one for each metric that is judged.
func Rules() []Rule { return slices.Clone(rules) }

// Alpha is the metric's share of the risk of a false alarm.
func (r Rule) Alpha() float64 { return r.alpha }

// Leeway is how much worse the metric may look in a pass, as a share of 1.
func (r Rule) Leeway(threshold float64) float64 { return r.chance * threshold }

// judge is what the comparisons of one run have in common.
type judge struct {
	threshold float64
	// trials is how many share the risk of a false alarm.
	trials int
	paired bool
}

func (j judge) change(r Rule, p pair) Change {
	allBefore, allAfter := p.before.Values(r.Metric), p.after.Values(r.Metric)
	c := Change{Metric: r.Name, Old: sampleOf(allBefore), New: sampleOf(allAfter), Outcome: Inconclusive, metric: r.Metric}
	before, after, test := allBefore, allAfter, unpairedEstimate
	if j.paired {
		before, after = p.rounds(r.Metric)
		test = pairedEstimate
	}
	repeats := min(len(before), len(after))
	switch {
	case c.Old == nil || c.New == nil:
		c.Reason = "measured on one side only"
		return c
	case repeats < FewestRepeats:
		c.Reason = fmt.Sprintf("too few repeats to tell (%d old, %d new); run with --repeat 6 or more", len(before), len(after))
		return c
	}

	// Noise scales with the value, so work on logarithms.
	e := test(r.Logs(before), r.Logs(after))
	width := e.halfWidth()
	c.Delta = new(e.delta())

	// A throughput must fall by the threshold, and the others rise by it.
	worse, limit, chance := e.difference, math.Log1p(j.threshold), math.Log1p(r.Leeway(j.threshold))
	if r.HigherIsBetter {
		worse, limit = -worse, -math.Log1p(-j.threshold)
	}
	margin := math.Log1p(r.slack * j.threshold)
	significant := e.p() < r.alpha/float64(j.trials)
	outlier := j.outlier(r, allBefore, allAfter)
	switch {
	case significant && worse > limit:
		c.Outcome = Regression
	// The repeat that has no figure may be the very one that went wrong.
	case len(allAfter) < len(p.after):
		c.Reason = fmt.Sprintf("missing in %d of %d new repeats", len(p.after)-len(allAfter), len(p.after))
	case outlier != "":
		c.Reason = outlier
	case significant && -worse > limit:
		c.Outcome = Better
	case worse > max(limit, chance) || worse-width > limit:
		c.Reason = fmt.Sprintf("looks worse than the threshold, but that may be noise; run with --repeat %d", 2*repeats)
	// In wide noise the new side often looks fast by luck, which would pull the
	// interval's bad end within the margin. So its width is bounded too.
	case worse+width > margin || width > margin*widest:
		c.Reason = fmt.Sprintf("too noisy to rule out a regression; run with --repeat %d, a longer --duration or on a quieter machine",
			enoughRepeats(repeats, width, margin))
	default:
		c.Outcome = Same
	}
	return c
}

// rounds returns a metric from the rounds in which both sides measured it.
func (p pair) rounds(m results.Metric) (before, after []float64) {
	unmatched := slices.Clone(p.before)
	for _, t := range p.after {
		i := slices.IndexFunc(unmatched, func(old *results.Trial) bool { return old.Repeat == t.Repeat })
		if i < 0 {
			continue
		}
		if was, is := m.Of(unmatched[i]), m.Of(t); was != nil && is != nil {
			before, after = append(before, *was), append(after, *is)
		}
		unmatched = slices.Delete(unmatched, i, i+1)
	}
	return before, after
}

// widest is the share of the margin that half an interval may take in a pass.
const widest = 0.8

// enoughRepeats estimates how many repeats would narrow an interval to half the
// margin, at which identical code passes nearly always.
func enoughRepeats(repeats int, width, margin float64) int {
	const most = 100
	tooWide := 2 * width / margin
	return max(2*repeats, int(min(math.Ceil(float64(repeats)*tooWide*tooWide), most)))
}

// Logs returns the logarithms of the values, of which none counts as less than the metric's floor.
func (r Rule) Logs(values []float64) []float64 {
	logs := make([]float64, len(values))
	for i, v := range values {
		logs[i] = math.Log(max(v, r.floor))
	}
	return logs
}

func sampleOf(values []float64) *Sample {
	if len(values) == 0 {
		return nil
	}
	// NewSample sorts what it is given, and the order pairs the repeats.
	summary := benchmath.AssumeNothing.Summary(benchmath.NewSample(slices.Clone(values), &benchmath.DefaultThresholds), 0.95)
	sample := &Sample{Median: summary.Center, N: len(values)}
	if len(summary.Warnings) == 0 {
		sample.spread = summary.PctRangeString()
	}
	return sample
}
