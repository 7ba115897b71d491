package report

import (
	"fmt"
	"io"
	"net/url"

	"golang.org/x/perf/benchfmt"

	"lockbench/results"
)

var benchmarkUnits = []struct {
	results.Metric
	unit string
}{
	{results.Throughput, "locks/s"},
	{results.P50, "p50-ns/op"},
	{results.P99, "p99-ns/op"},
	{results.Wakeups, "wakeups/op"},
	{results.Requests, "requests/op"},
}

// writeBenchmarks writes a line for each trial in the format that benchstat reads.
func writeBenchmarks(w io.Writer, s *results.Summary) error {
	var records []benchfmt.Record
	for _, u := range benchmarkUnits {
		better := "lower"
		if u.HigherIsBetter {
			better = "higher"
		}
		records = append(records, &benchfmt.UnitMetadata{UnitMetadataKey: benchfmt.UnitMetadataKey{Key: "better"}, OrigUnit: u.unit, Value: better})
	}
	for i := range s.Trials {
		if result := benchmarkOf(&s.Trials[i]); len(result.Values) > 0 && !s.IsAnswer() {
			records = append(records, result)
		}
	}
	writer := benchfmt.NewWriter(w)
	for _, record := range records {
		if err := writer.Write(record); err != nil {
			return err
		}
	}
	return nil
}

func benchmarkOf(t *results.Trial) *benchfmt.Result {
	// A space or a slash would end the name or its part.
	name := "Lock/recipe=" + url.PathEscape(t.Recipe)
	if t.Variant != "" {
		name += "/variant=" + url.PathEscape(t.Variant)
	}
	result := &benchfmt.Result{Name: fmt.Appendf(nil, "%s/workers=%d", name, t.Workers), Iters: int(max(t.Fair().Acquisitions, 1))}
	for _, u := range benchmarkUnits {
		if value := u.Of(t); value != nil {
			result.Values = append(result.Values, benchfmt.Value{Value: *value, Unit: u.unit})
		}
	}
	return result
}
