package results

import (
	"slices"

	"lockbench/checker"
)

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

// Median returns the middle of some values, of which there must be at least one.
func Median[N int64 | float64](values []N) N {
	sorted := slices.Sorted(slices.Values(values))
	low, high := sorted[(len(sorted)-1)/2], sorted[len(sorted)/2]
	return low + (high-low)/2 // their sum could overflow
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
