package results

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"lockbench/results/internal/words"
)

// Ordeal sums up the faults that one lock went through in all its trials.
type Ordeal struct {
	Lock string
	// Sentence says how many were confirmed, and how long workers waited.
	Sentence string
	Coverage []Coverage
}

// Ordeals has an entry for each lock that had faults.
func (s *Summary) Ordeals() []Ordeal {
	var ordeals []Ordeal
	for _, trials := range groupBy(s.all(), (*Trial).Lock) {
		faults, confirmed := faultsOf(trials), 0
		if len(faults) == 0 {
			continue
		}
		o := Ordeal{Lock: trials[0].Lock(), Coverage: coverageOf(faults)}
		for _, c := range o.Coverage {
			confirmed += c.Confirmed
		}
		o.Sentence = fmt.Sprintf("%d of %s confirmed.", confirmed, words.Plural(len(faults), "fault"))
		var worst Latency
		for _, t := range trials {
			worst.P99, worst.Max = max(worst.P99, t.AcquireNS.P99), max(worst.Max, t.AcquireNS.Max)
		}
		if worst.Max > 0 {
			o.Sentence += fmt.Sprintf(" Faults included, p99 reached %s and the longest wait %s.",
				words.Duration(float64(worst.P99)), words.Duration(float64(worst.Max)))
		}
		ordeals = append(ordeals, o)
	}
	return ordeals
}

func faultsOf(trials []*Trial) []Fault {
	var faults []Fault
	for _, t := range trials {
		faults = append(faults, t.Faults...)
	}
	return faults
}

// describe says a median and, if it reads otherwise, the worst.
func (s *Spread) describe() string {
	median, worst := words.Duration(float64(s.Median)), words.Duration(float64(s.Max))
	if worst == median {
		return median
	}
	return median + ", at worst " + worst
}

// outage says in words how long the lock went without a grant.
func (c Coverage) outage() string {
	var parts []string
	if c.OutageNS != nil {
		parts = []string{c.OutageNS.describe()}
	} else if c.RecoveryNS != nil { // all that an older summary has
		parts = []string{"after the heal, " + c.RecoveryNS.describe()}
	}
	if c.Unrecovered > 0 {
		parts = append(parts, "the rest of the trial, after "+words.Plural(c.Unrecovered, "fault"))
	}
	return cmp.Or(strings.Join(parts, "; "), words.Unmeasured)
}

// Table gives the coverage of each kind of fault, as text.
func (o Ordeal) Table() words.Grid {
	table := words.Grid{Header: []string{"fault", "confirmed"}}
	for _, phase := range Phases {
		table.Header = append(table.Header, string(phase))
	}
	table.Header = append(table.Header, "no grant for")
	for _, c := range o.Coverage {
		row := []string{c.Kind, fmt.Sprintf("%d/%d", c.Confirmed, c.Applied)}
		for _, phase := range Phases {
			row = append(row, strconv.Itoa(c.Phases[phase]))
		}
		table.Rows = append(table.Rows, append(row, c.outage()))
	}
	return table
}
