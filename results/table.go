package results

import (
	"slices"
	"strconv"

	"lockbench/results/internal/words"
)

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

// Legend explains the columns of the table.
func (s *Summary) Legend() string {
	legend := "p50, p99: from wanting the lock to having it. wake-ups, requests: per handoff, by the servers' counters. " +
		"unfair: grants that overtook an earlier waiter. failed: attempts that ended in an error or never returned."
	if slices.ContainsFunc(s.all(), func(t *Trial) bool { return t.Fair() == t.Calm }) {
		legend += " Timings are from the calm times between faults."
	}
	if len(s.Rows()) < len(s.Trials) {
		legend += " Figures are medians over the repeats, ± half their range; counts are totals."
	}
	return legend
}
