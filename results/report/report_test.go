package report

import (
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"golang.org/x/perf/benchfmt"

	"lockbench/checker"
	"lockbench/history"
	"lockbench/results"
)

// odd is text that each of the formats would take for its own.
const odd = "</title><i id=odd>\"'&]]> | `x` [a](b)\nBenchmarkOdd 1 1 ns/op\x1b"

// run makes a folder with a trial for each verdict, all of whose texts are text.
func run(t *testing.T, text string, verdicts ...checker.Verdict) (string, *results.Summary) {
	t.Helper()
	dir, s := t.TempDir(), &results.Summary{Command: text}
	charts := results.Charts{
		EndNS: 10e9, StepNS: 50e6, FromNS: 1e9, UntilNS: 9e9, Grants: []int64{5, 9, 7},
		Calm: []results.Percentile{{Nines: 0.3, NS: 1e6}, {Nines: 2, NS: 9e6}},
	}
	for i := range int64(200) {
		charts.Slices = append(charts.Slices, results.Slice{Grants: i % 7, P50NS: 1e6 + i*1e4, P99NS: 5e7})
	}
	content, _ := json.Marshal(charts)
	for i, verdict := range verdicts {
		check := checker.Result{Verdict: verdict, Gates: true, Reason: text}
		if verdict == checker.Fail {
			check.Witnesses = []checker.Witness{{
				Summary: "both held " + text, Lines: []string{text}, StartNS: 3e9, EndNS: 3.1e9,
				Spans: []checker.Span{{Worker: text, Holding: true, StartNS: 2e9, EndNS: 4e9}, {Worker: "2", Holding: true, StartNS: 3e9, EndNS: 3.1e9}},
			}}
		}
		trial := results.Trial{
			Recipe: text, Variant: text + "2", Workers: 8 << (i % 2), Dir: fmt.Sprint("trial #", i),
			Report:  checker.Report{Verdict: verdict, Checks: map[string]checker.Result{checker.Exclusion: check}},
			Figures: results.Figures{MeasuredNS: 8e9, Acquisitions: 800, Throughput: 100, AcquireNS: results.Latency{P50: 2e6, P99: 9e6, Count: 800}},
			Setup:   history.Setup{Topology: text, Settings: map[string]string{text: text}},
			Notes:   []string{text},
		}
		for at := range int64(100) {
			trial.Faults = append(trial.Faults, results.Fault{FaultDetail: history.FaultDetail{Kind: text, Target: text}, StartNS: at * 1e8, EndNS: at*1e8 + 1e7})
		}
		s.Add(trial)
		if err := os.CopyFS(filepath.Join(dir, trial.Dir), fstest.MapFS{results.ChartsFile: {Data: content}, results.HistogramFile: {}}); err != nil {
			t.Fatal(err)
		}
	}
	return dir, s
}

func written(t *testing.T, dir string, s *results.Summary, name string) string {
	t.Helper()
	if err := WriteAll(dir, s); err != nil {
		t.Fatal(err)
	}
	content, err := os.ReadFile(filepath.Join(dir, name))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestJUnitHasACaseForEachOutcome(t *testing.T) {
	dir, s := run(t, odd, checker.Pass, checker.Fail, checker.Inconclusive)
	s.Error = odd
	var got junitSuites
	if err := xml.Unmarshal([]byte(written(t, dir, s, JUnitFile)), &got); err != nil {
		t.Fatal(err)
	}
	suite, names := got.Suite, map[string]bool{}
	for _, c := range suite.Cases {
		names[c.Class+" "+c.Name] = true
	}
	if suite.Tests != 4 || len(names) != 4 || suite.Failures != 1 || suite.Skipped != 1 || suite.Errors != 1 {
		t.Fatalf("got %+v", suite)
	}
	if failure := suite.Cases[2].Failure; failure == nil || !strings.Contains(failure.Text, "both held </title>") {
		t.Errorf("got %+v", failure)
	}
}

func TestBenchmarksAreReadBack(t *testing.T) {
	dir, s := run(t, odd, checker.Pass, checker.Pass)
	reader, lines := benchfmt.NewReader(strings.NewReader(written(t, dir, s, BenchmarkFile)), BenchmarkFile), 0
	for reader.Scan() {
		switch record := reader.Result().(type) {
		case *benchfmt.SyntaxError:
			t.Error(record)
		case *benchfmt.Result:
			lines++
			_, parts := record.Name.Parts()
			if throughput, _ := record.Value("locks/s"); throughput != 100 || len(parts) != 3 || len(record.Values) != 3 {
				t.Errorf("got %s with %v", record.Name, record.Values)
			}
		}
	}
	if better := reader.Units().GetBetter("locks/s"); lines != 2 || better != 1 {
		t.Errorf("got %d lines, and better = %d", lines, better)
	}
}

func TestMarkdownKeepsTextAsText(t *testing.T) {
	dir, s := run(t, odd, checker.Fail)
	// Every other piece is within a fence, where nothing needs escaping.
	for i, piece := range strings.Split(written(t, dir, s, MarkdownFile), "```\n") {
		if i%2 == 0 && (strings.Contains(piece, "<i id=odd>") || strings.Contains(piece, "[a](b)") || strings.Contains(piece, " | `x")) {
			t.Errorf("got %s", piece)
		}
	}
}

func TestThePageStaysSmallAndDrawsFailuresFirst(t *testing.T) {
	dir, s := run(t, "some-recipe", append(slices.Repeat([]checker.Verdict{checker.Pass}, 60), checker.Fail)...)
	page := written(t, dir, s, HTMLFile)
	if len(page) > 2e6 || !strings.Contains(page, "both held") || !strings.Contains(page, "has 37 more") {
		t.Errorf("got %d bytes", len(page))
	}
}

func TestAPageNeedsOnlyASummary(t *testing.T) {
	_, s := run(t, "a", checker.Pass)
	for want, summary := range map[string]*results.Summary{"could not be read": s, "No trial ran": {}} {
		if page := written(t, t.TempDir(), summary, HTMLFile); !strings.Contains(page, want) {
			t.Errorf("the page does not say %q", want)
		}
	}
}

func TestAnyFigureCanBeDrawn(t *testing.T) {
	for _, extreme := range []float64{0, -1, math.SmallestNonzeroFloat64, math.MaxFloat64} {
		dir, s := run(t, "a", checker.Pass, checker.Pass)
		s.Trials[0].Throughput = extreme
		if page := written(t, dir, s, HTMLFile); !strings.Contains(page, "Throughput against workers") {
			t.Errorf("%v: the chart is missing", extreme)
		}
	}
}

func TestRewriteTouchesOnlyARunsFolder(t *testing.T) {
	dir, s := run(t, "a", checker.Pass)
	baseline := filepath.Join(dir, "baseline.json")
	if err := errors.Join(s.Save(dir), results.WriteFile(baseline, s.WriteJSON)); err != nil {
		t.Fatal(err)
	}
	_, refusal := Rewrite(baseline)
	if _, err := os.Stat(filepath.Join(dir, JUnitFile)); refusal == nil || err == nil {
		t.Error("reports were written beside a copy of the summary")
	}
	if page, err := Rewrite(filepath.Join(dir, results.SummaryFile)); err != nil || page != filepath.Join(dir, HTMLFile) {
		t.Errorf("got %s, %v", page, err)
	}
}

func TestTicks(t *testing.T) {
	for want, s := range map[string]*scale{
		"0 500 1000 1500 2000 2500": fromZero(2100, numberTick),
		"0 0.5 1 1.5":               fromZero(1.26, numberTick),
		"-2.5s 0":                   {Ticks: []tick{{Label: durationTick(-2.5e9)}, {Label: durationTick(0)}}},
		"100µs 1ms 10ms 100ms":      logarithmic(2e5, 3e7, durationTick),
	} {
		var labels []string
		for _, tick := range s.Ticks {
			labels = append(labels, tick.Label)
		}
		if got := strings.Join(labels, " "); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
