package report

import (
	"cmp"
	"embed"
	"fmt"
	"html/template"
	"io"
	"maps"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"lockbench/checker"
	"lockbench/results"
	"lockbench/results/internal/words"
)

// These keep the page small however long the run. The summary has the rest.
const (
	mostTrials    = 24
	mostWitnesses = 5
	mostFaults    = 200
	// mostOpen is how many trials are unfolded at first.
	mostOpen = 4
)

//go:embed page.html answers.html trend.html charts.html style.css
var templates embed.FS

type page struct {
	*results.Summary
	// Tone is the class that colours the headline.
	Headline, Tone, Reason string
	Findings               []findings
	Scripts                []script
	Diagnoses              []diagnosis
	Plots                  []*chart
	Bars                   []*lanes
	Sections               []section
	// Undrawn counts the trials that have no section, and Untold the cases that have no diagnosis.
	Undrawn, Untold int
}

// findings are those of one trial.
type findings struct {
	Title string
	// Open is set on the repeat that tells its row's story.
	Open bool
	List []finding
}

type finding struct {
	results.Finding
	Shown []witness
}

type witness struct {
	checker.Witness
	Timeline *lanes
}

// section shows one trial.
type section struct {
	*results.Trial
	Open         bool
	Wide, Narrow []*chart
	// Missing says why there are no charts.
	Missing          string
	Timings, Applied words.Grid
	Facts, Files     [][2]string
}

func writeHTML(w io.Writer, dir string, s *results.Summary) error {
	if s = s.Public(); s.IsAnswer() {
		return writeAnswersHTML(w, dir, s)
	}
	p := page{Summary: s, Reason: words.Capital(s.Sentence())}
	p.Headline, p.Tone = string(s.Verdict), string(s.Verdict)
	if s.Verdict == checker.Pass && s.Shortfall() != "" {
		p.Headline, p.Tone = "pass, but did not keep up", "behind"
	}
	rows := s.Rows()
	p.Plots, p.Bars = overview(rows)
	p.Scripts = scriptsOf(dir, s)
	cases, more := worstCases(s)
	p.Diagnoses, p.Untold = diagnosesOf(dir, cases), more

	var names []string
	var curves [][]results.Percentile
	for i, pick := range mostTelling(rows) {
		t := pick.trial
		if list := findingsOf(t.Findings(), t.Faults); len(list) > 0 && !t.Scripted() {
			p.Findings = append(p.Findings, findings{t.Title(), pick.first, list})
		}
		section := section{Trial: t, Open: pick.first && i < mostOpen, Timings: timingsOf(t), Applied: faultsOf(t), Facts: factsOf(t), Files: filesOf(dir, t)}
		if t.Scripted() {
			section.Open = false
		} else if data, err := results.LoadCharts(dir, t); err != nil {
			section.Missing = "There are no charts, since this trial's " + results.ChartsFile + " could not be read."
		} else {
			section.Wide, section.Narrow = trialCharts(t, data)
			if pick.first && len(curves) < styles && len(data.Calm) > 0 {
				names, curves = append(names, t.Name()), append(curves, data.Calm)
			}
		}
		p.Sections = append(p.Sections, section)
	}
	p.Undrawn = len(s.Trials) - len(p.Sections)
	if len(curves) > 1 {
		p.Plots = drawn(append(p.Plots, percentileChart("Wait by percentile", "In calm times, from one repeat of each.", names, curves)))
	}

	return render(w, "page.html", s.Phrase, p)
}

// render writes a page from the template of that name, in which phrase rewords the prose.
func render[P page | answersPage | trendPage](w io.Writer, name string, phrase func(string) string, p P) error {
	parsed, err := template.New(name).Funcs(template.FuncMap{"text": words.Printable, "phrase": phrase}).ParseFS(templates, "*")
	if err != nil {
		return err
	}
	return parsed.Execute(w, p)
}

type pick struct {
	trial *results.Trial
	// first marks the one repeat that stands for its row.
	first bool
}

// mostTelling chooses the trials to draw: one of each row before any second,
// and those that did not pass before those that did.
func mostTelling(rows []results.Row) []pick {
	var picks []pick
	for _, r := range rows {
		first := cmp.Or(r.Telling(), r[0])
		for _, t := range r {
			picks = append(picks, pick{t, t == first})
		}
	}
	place := func(p pick) int {
		if !p.first {
			return rank(p.trial.Verdict) + 3
		}
		return rank(p.trial.Verdict)
	}
	slices.SortStableFunc(picks, func(a, b pick) int { return place(a) - place(b) })
	return picks[:min(len(picks), mostTrials)]
}

// rank counts the verdicts from the worst.
func rank(verdict checker.Verdict) int {
	return slices.Index([]checker.Verdict{checker.Fail, checker.Inconclusive, checker.Pass}, verdict)
}

func findingsOf(found []results.Finding, faults []results.Fault) []finding {
	var list []finding
	for _, f := range found {
		shown := finding{Finding: f}
		for _, w := range f.Witnesses[:min(len(f.Witnesses), mostWitnesses)] {
			shown.Shown = append(shown.Shown, witness{w, witnessChart(w, faults)})
		}
		list = append(list, shown)
	}
	return list
}

// filesOf links the trial's files.
func filesOf(dir string, t *results.Trial) [][2]string {
	return links(dir, path.Join(t.Dir, results.HistoryFile), path.Join(t.Dir, results.HistogramFile),
		path.Join(t.Dir, results.VisualizationFile))
}

// links gives those of the paths that exist within the run's folder, as pairs of name and address.
func links(dir string, paths ...string) (files [][2]string) {
	for _, file := range paths {
		if _, err := os.Stat(filepath.Join(dir, file)); err == nil && filepath.IsLocal(file) {
			files = append(files, [2]string{path.Base(file), "./" + (&url.URL{Path: file}).EscapedPath()})
		}
	}
	return files
}

func timingsOf(t *results.Trial) words.Grid {
	grid := words.Grid{Header: []string{"time of", "p50", "p99", "p99.9", "max", "samples"}}
	add := func(when string, f *results.Figures) {
		if f == nil {
			return
		}
		for i, l := range []results.Latency{f.AcquireNS, f.ReleaseNS, f.HandoffNS} {
			if l.Count > 0 {
				row := []string{[]string{"acquire", "release", "handoff"}[i] + when}
				for _, ns := range []int64{l.P50, l.P99, l.P999, l.Max} {
					if ns == results.Missing {
						row = append(row, words.Unmeasured)
					} else {
						row = append(row, words.Duration(float64(ns)))
					}
				}
				grid.Rows = append(grid.Rows, append(row, words.Count(l.Count)))
			}
		}
	}
	if t.UnderFaults == nil {
		add("", &t.Figures)
	}
	add(", calm", t.Calm)
	add(", under faults", t.UnderFaults)
	return grid
}

func faultsOf(t *results.Trial) words.Grid {
	grid := words.Grid{Header: []string{"fault", "at", "for", "no grant for", "next grant after the heal", "hit workers"}}
	for _, f := range t.Faults[:min(len(t.Faults), mostFaults)] {
		outage, recovery := words.Unmeasured, "never"
		if f.OutageNS != nil {
			outage = words.Duration(float64(*f.OutageNS))
		}
		if f.RecoveryNS != nil {
			recovery = words.Duration(float64(*f.RecoveryNS))
		}
		grid.Rows = append(grid.Rows, []string{
			strings.TrimSpace(describe(f) + " " + f.Error), words.Duration(float64(f.StartNS)), words.Duration(float64(f.EndNS - f.StartNS)),
			outage, recovery, words.List(f.Phases),
		})
	}
	return grid
}

// factsOf lists what a trial found and ran on, as pairs of name and value.
func factsOf(t *results.Trial) [][2]string {
	var checks []string
	for _, name := range slices.Sorted(maps.Keys(t.Checks)) {
		check := name + " " + string(t.Checks[name].Verdict)
		if !t.Checks[name].Gates {
			check += " (does not gate)"
		}
		checks = append(checks, check)
	}
	facts := [][2]string{{"checks", strings.Join(checks, ", ")}}
	if t.CPU != nil {
		facts = append(facts, [2]string{"CPU", fmt.Sprintf("%s busy, %s by the harness", words.Percent(t.CPU.Machine), words.Percent(t.CPU.Harness))})
	}
	for _, c := range t.Conditions() {
		if c.Value != "" {
			facts = append(facts, [2]string{c.Name, c.Value})
		}
	}
	return facts
}
