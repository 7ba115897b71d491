package results

import (
	"slices"
	"strconv"
	"strings"

	"lockbench/results/internal/words"
)

// columns returns the metrics that some trial measured.
func (s *Summary) columns() []Metric {
	all := Row(s.all())
	metrics := []Metric{Throughput, P50, P99, ReadP99, WriteP99, InUse, Wakeups, Requests, Unfairness}
	return slices.DeleteFunc(metrics, func(m Metric) bool {
		return len(all.Values(m)) == 0
	})
}

// Table gives each row's medians, with the spread of throughput and p99. It has
// no column that would be empty.
func (s *Summary) Table() words.Grid { return s.table(true) }

// Tables is the Table of a run that has trials, or the counts of a replay. A search has none.
func (s *Summary) Tables() []words.Grid {
	if s.IsSearch() {
		return nil
	}
	if len(s.Trials) == 0 || s.IsReplay() {
		return s.playsTables()
	}
	return []words.Grid{s.Table()}
}

func (s *Summary) table(tailSpread bool) words.Grid {
	columns, table := s.columns(), words.Grid{Header: []string{"recipe", "workers"}}
	for _, m := range columns {
		table.Header = append(table.Header, m.Label)
	}
	table.Header = append(table.Header, "refused", "failed", "verdict")
	for _, r := range s.Rows() {
		cells, attempts := []string{r[0].Lock(), strconv.Itoa(r[0].Workers)}, r.Attempts()
		for _, m := range columns {
			cells = append(cells, r.cell(m, m.Name == Throughput.Name || m.Name == P99.Name && tailSpread))
		}
		table.Rows = append(table.Rows,
			append(cells, words.Count(attempts.Refused), words.Count(attempts.Failed+attempts.FailedReleases+attempts.NeverReturned), string(r.Verdict())))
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
	if s.IsSearch() {
		return "Counts are of enumerated scripts. One is confirmed if each of its steps happened; " +
			"some aim at a message that this lock never sends."
	}
	if s.IsReplay() {
		return "Counts are of plays. An inconclusive one showed no violation, but did not earn a pass."
	}
	var legend string
	columns := s.columns()
	explain := func(meaning string, metrics ...Metric) {
		var labels []string
		for _, m := range metrics {
			if slices.ContainsFunc(columns, func(shown Metric) bool { return shown.Name == m.Name }) {
				labels = append(labels, m.Label)
			}
		}
		if len(labels) > 0 {
			legend += strings.Join(labels, ", ") + ": " + meaning + ". "
		}
	}
	explain("from wanting the lock to having it", P50, P99, ReadP99, WriteP99)
	explain("permits held, on average", InUse)
	explain("per handoff, by the servers' counters", Wakeups, Requests)
	explain("grants that overtook an earlier waiter", Unfairness)
	legend += "failed: acquires and releases that ended in an error or never returned."
	if slices.ContainsFunc(s.all(), func(t *Trial) bool { return t.Fair() == t.Calm }) {
		legend += " Timings are from the calm times between faults."
	}
	if len(s.Rows()) < len(s.Trials) {
		legend += " Figures are medians over the repeats, ± half their range; counts are totals."
	}
	return legend
}
