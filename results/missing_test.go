package results

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestANullOrAbsentFigureIsMissingAndZeroIsNot(t *testing.T) {
	const (
		window = `"measured_ns": 9, "acquisitions": 9, `
		calm   = window + `"throughput": 9, "acquire_ns": {"p50": 9, "p99": 9, "count": 9}, "calm": {` + window
	)
	for _, test := range []struct {
		Metric
		// trial has a place for the figure, which is named as the metric is.
		trial string
	}{
		{Throughput, window + `%s "seed": 1`},
		{Throughput, calm + `%s "acquire_ns": {"p50": 9, "p99": 9, "count": 9}}`},
		{P50, window + `"acquire_ns": {%s "p99": 9, "count": 9}`},
		{P50, calm + `"acquire_ns": {%s "p99": 9, "count": 9}}`},
		{P99, window + `"acquire_ns": {%s "p50": 9, "count": 9}`},
		{P99, calm + `"acquire_ns": {%s "p50": 9, "count": 9}}`},
		{Wakeups, `%s "seed": 1`},
		{Requests, `%s "seed": 1`},
		{Unfairness, `"fairness": {%s "overtakes": 0}`},
	} {
		for _, figure := range []string{``, `"NAME": null,`, `"NAME": 0,`} {
			trial := fmt.Sprintf(test.trial, strings.Replace(figure, "NAME", test.Name, 1))
			got := test.Of(loadTrial(t, trial))
			if isZero := strings.Contains(figure, "0"); (got != nil) != isZero || isZero && *got != 0 {
				t.Errorf("%s of {%s}: measured is %v, want %v", test.Name, trial, got != nil, isZero)
			}
		}
	}

	f := loadTrial(t, `"under_faults": {"measured_ns": 9, "throughput": null, "handoff_ns": {"p50": 0, "p99": null, "max": 9}}`).UnderFaults
	if want := (Latency{P99: Missing, P999: Missing, Max: 9}); f.Throughput != Missing || f.HandoffNS != want {
		t.Errorf("under faults, got %+v", f)
	}
}

func loadTrial(t *testing.T, fields string) *Trial {
	t.Helper()
	path := filepath.Join(t.TempDir(), SummaryFile)
	if err := os.WriteFile(path, []byte(`{"version": 1, "trials": [{"verdict": "pass", `+fields+`}]}`), 0o600); err != nil {
		t.Fatal(err)
	}
	s, err := Load(path)
	if err != nil {
		t.Fatal(err)
	}
	return &s.Trials[0]
}
