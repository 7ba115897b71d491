package results

import (
	"slices"
	"strconv"

	"lockbench/checker"
	"lockbench/results/internal/words"
)

// Metric is a figure that locks are compared by.
type Metric struct {
	// Name is its name in JSON, and Label in a table.
	Name, Label    string
	HigherIsBetter bool
	Format         func(float64) string
	// Of returns nil if the trial did not measure it.
	Of func(*Trial) *float64
}

// The metrics. Those of time are taken from a trial's Fair figures.
var (
	Throughput = Metric{"throughput", "locks/s", true, words.Number, func(t *Trial) *float64 {
		return measuredIf(t.MeasuredNS > 0 || t.Throughput > 0, t.Fair().Throughput)
	}}
	P50 = Metric{"p50", "p50", false, words.Duration, func(t *Trial) *float64 {
		return measuredIf(t.Fair().AcquireNS != Latency{}, float64(t.Fair().AcquireNS.P50))
	}}
	P99 = Metric{"p99", "p99", false, words.Duration, func(t *Trial) *float64 {
		return measuredIf(t.Fair().AcquireNS != Latency{}, float64(t.Fair().AcquireNS.P99))
	}}
	Wakeups    = Metric{"wakeups_per_handoff", "wake-ups", false, words.Number, func(t *Trial) *float64 { return t.WakeupsPerHandoff }}
	Requests   = Metric{"requests_per_handoff", "requests", false, words.Number, func(t *Trial) *float64 { return t.RequestsPerHandoff }}
	Unfairness = Metric{"overtake_share", "unfair", false, words.Percent, func(t *Trial) *float64 {
		if t.Fairness == nil {
			return nil
		}
		return &t.Fairness.OvertakeShare
	}}
)

func measuredIf(measured bool, value float64) *float64 {
	if !measured {
		return nil
	}
	return &value
}

// Row holds the repeats of one lock with one number of workers. It is never empty.
type Row []*Trial

// Rows folds repeats together, in the order in which they first ran.
func (s *Summary) Rows() []Row {
	var rows []Row
	for _, repeats := range groupBy(s.all(), (*Trial).Name) {
		rows = append(rows, repeats)
	}
	return rows
}

func (s *Summary) all() []*Trial {
	trials := make([]*Trial, len(s.Trials))
	for i := range trials {
		trials[i] = &s.Trials[i]
	}
	return trials
}

// Verdict is the worst of the repeats'.
func (r Row) Verdict() checker.Verdict {
	verdict := checker.Pass
	for _, t := range r {
		verdict = Worse(verdict, t.Verdict)
	}
	return verdict
}

// Values returns a metric for each repeat that measured it.
func (r Row) Values(m Metric) []float64 {
	var values []float64
	for _, t := range r {
		if value := m.Of(t); value != nil {
			values = append(values, *value)
		}
	}
	return values
}

// Attempts adds up the repeats' attempts.
func (r Row) Attempts() Attempts {
	var sum Attempts
	for _, t := range r {
		sum.Refused += t.Attempts.Refused
		sum.Failed += t.Attempts.Failed
		sum.NeverReturned += t.Attempts.NeverReturned
		sum.Unserved += t.Attempts.Unserved
		sum.FailedReleases += t.Attempts.FailedReleases
		sum.LostHolds += t.Attempts.LostHolds
	}
	return sum
}

// Telling returns the first repeat whose findings explain the row's verdict, or
// nil if there is nothing to explain.
func (r Row) Telling() *Trial {
	verdict := r.Verdict()
	for _, t := range r {
		if t.Verdict == verdict && len(t.Findings()) > 0 {
			return t
		}
	}
	return nil
}

// Table gives each row's medians, with the spread of throughput and p99.
func (s *Summary) Table() words.Grid { return s.table(true) }

func (s *Summary) table(tailSpread bool) words.Grid {
	table := words.Grid{Header: []string{
		"recipe", "workers", Throughput.Label, P50.Label, P99.Label, Wakeups.Label, Requests.Label, Unfairness.Label,
		"refused", "failed", "verdict",
	}}
	for _, r := range s.Rows() {
		attempts := r.Attempts()
		table.Rows = append(table.Rows, []string{
			words.Printable(r[0].Lock()), strconv.Itoa(r[0].Workers),
			r.cell(Throughput, true), r.cell(P50, false), r.cell(P99, tailSpread),
			r.cell(Wakeups, false), r.cell(Requests, false), r.cell(Unfairness, false),
			words.Count(attempts.Refused), words.Count(attempts.Failed + attempts.NeverReturned), string(r.Verdict()),
		})
	}
	return table
}

func (r Row) cell(m Metric, spread bool) string {
	values := r.Values(m)
	if len(values) == 0 {
		return words.Unmeasured
	}
	median := Median(values)
	if !spread || len(values) == 1 || median == 0 {
		return m.Format(median)
	}
	halfRange := (slices.Max(values) - slices.Min(values)) / 2
	return m.Format(median) + " ±" + strconv.FormatFloat(100*halfRange/median, 'f', 0, 64) + "%"
}

// Median returns the middle of some values, of which there must be at least one.
func Median[N int64 | float64](values []N) N {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// groupBy gathers the items that share a key, in the order of their first.
func groupBy[T *Trial | Fault](items []T, key func(T) string) [][]T {
	var groups [][]T
	index := map[string]int{}
	for _, item := range items {
		k := key(item)
		if _, seen := index[k]; !seen {
			index[k] = len(groups)
			groups = append(groups, nil)
		}
		groups[index[k]] = append(groups[index[k]], item)
	}
	return groups
}

// appendNew appends those of the items that the list does not have yet.
func appendNew[S ~string](list []S, items ...S) []S {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}
