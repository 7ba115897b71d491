package results

import (
	"cmp"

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
		return measuredIf(t.Fair().MeasuredNS > 0 || t.Fair().Throughput > 0, t.Fair().Throughput)
	}}
	P50 = Metric{"p50", "p50", false, words.Duration, func(t *Trial) *float64 {
		return measuredIf(t.Fair().AcquireNS != Latency{}, float64(t.Fair().AcquireNS.P50))
	}}
	P99 = Metric{"p99", "p99", false, words.Duration, func(t *Trial) *float64 {
		return p99Of(t.Fair().AcquireNS)
	}}
	ReadP99 = Metric{"read_p99", "read p99", false, words.Duration, func(t *Trial) *float64 {
		return p99Of(cmp.Or(t.ReadWrite, &ReadWrite{}).ReadNS)
	}}
	WriteP99 = Metric{"write_p99", "write p99", false, words.Duration, func(t *Trial) *float64 {
		return p99Of(cmp.Or(t.ReadWrite, &ReadWrite{}).WriteNS)
	}}
	InUse = Metric{"permits_in_use", "in use", true, words.Number, func(t *Trial) *float64 {
		return measuredIf(t.Permits != nil, cmp.Or(t.Permits, &Permits{}).Mean)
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

func p99Of(l Latency) *float64 { return measuredIf(l != Latency{}, float64(l.P99)) }

func measuredIf(measured bool, value float64) *float64 {
	if !measured || value <= Missing {
		return nil
	}
	return &value
}
