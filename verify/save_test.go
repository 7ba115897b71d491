package verify

import (
	"encoding/json"
	"encoding/xml"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"lockbench/cause"
	"lockbench/checker"
	"lockbench/history"
	"lockbench/internal/recipetest"
	"lockbench/lanes"
	"lockbench/results"
	"lockbench/results/report"
	"lockbench/rig"
	"lockbench/scenario"
	"lockbench/script"
	"lockbench/search"
)

// madeUp is a finding of a check. Only leak does not gate.
func madeUp(t *testing.T, check string, change ...func(*Finding)) Finding {
	s, err := script.Parse("a acquire", "a cut")
	recipetest.Must(t, err)
	gates := check != checker.Leak
	f := Finding{
		Cause:  cause.Cause{Check: check, Kind: "some-kind", Why: "the <b>why</b>\nsteps: \x1b[2J", Fix: "the fix"},
		Script: s, Failed: 20, Replays: 20, Found: time.Second, Gates: gates,
		Play: lanes.Play{
			Header: history.Header{Version: history.Version, Trial: &history.Trial{Script: s.Lines()}},
			Events: []history.Event{
				{Worker: history.NoWorker, Op: history.Step, Type: history.Invoke, Detail: &history.Detail{Step: 1}},
			},
			Report: checker.Report{Verdict: checker.Fail, Checks: map[string]checker.Result{check: {
				Verdict: checker.Fail, Gates: gates, Violations: 1,
				Witnesses: []checker.Witness{{Summary: "the witness of " + check, Lines: []string{"an error: hunter1"}}},
			}}},
		},
	}
	for _, apply := range change {
		apply(&f)
	}
	return f
}

func accept(f *Finding) { f.Accepted = true }

func searched(findings ...Finding) Outcome {
	pass := checker.Result{Verdict: checker.Pass, Gates: true}
	return Outcome{
		Trial: &history.Trial{}, Scripts: 1234, Search: time.Minute, Findings: findings,
		Checks:   map[string]checker.Result{checker.Exclusion: pass, checker.Progress: pass},
		Coverage: []search.Coverage{{Fault: "cut-client", Planned: 1000, Played: 999, Confirmed: 999}},
		Untried:  []string{"partition"}, LeastMargin: new(250 * time.Millisecond),
	}
}

// saved keeps an outcome for a recipe, and any second for a driver. It returns
// each output by its file's name, and the terminal's as "".
func saved(t *testing.T, huntErr error, outcomes ...Outcome) (dir string, _ *results.Summary, _ map[string]string) {
	t.Helper()
	s := scenario.Default()
	s.Recipes, s.Drivers, s.Backend = []string{"mine"}, []string{"./lock hunter1"}, "redis"
	s.Nemesis, s.Lease, s.Duration, s.FailFast = []string{"cut-client"}, time.Second, time.Minute, true
	dir = t.TempDir()
	folder, summary := &runFolder{dir: dir}, &results.Summary{Command: s.WithFlags("bench", "verify")}
	for i, outcome := range outcomes {
		lock := rig.Layout{Scenario: &s, Subject: rig.Subject{Name: []string{"mine", "driver"}[i]}, Secrets: s.Secrets()}
		trial, err := folder.save(Hunt{Layout: lock}, outcome, huntErr)
		recipetest.Must(t, err)
		summary.Add(trial)
	}
	recipetest.Must(t, summary.Save(dir))
	_, err := report.Rewrite(dir)
	recipetest.Must(t, err)
	summary, err = results.Load(dir)
	recipetest.Must(t, err)
	var terminal strings.Builder
	recipetest.Must(t, results.WriteText(&terminal, summary, results.Style{}))
	outputs := map[string]string{"": terminal.String()}
	for _, name := range []string{results.SummaryFile, report.HTMLFile, report.MarkdownFile, report.JUnitFile} {
		content, err := os.ReadFile(filepath.Join(dir, name))
		recipetest.Must(t, err)
		outputs[name] = string(content)
	}
	return dir, summary, outputs
}

func expectAll(t *testing.T, name, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(strings.Join(strings.Fields(text), " "), want) {
			t.Errorf("%q lacks %q:\n%s", name, want, text)
		}
	}
}

func TestOnlyAFindingThatGatesAndIsNotAcceptedFails(t *testing.T) {
	overlap, known := madeUp(t, checker.Exclusion), madeUp(t, checker.Exclusion, accept)
	doubted := func(o Outcome) Outcome {
		o.Doubts = []Doubt{{Text: "it was cut short"}, {Text: "it failed once", Script: overlap.Script, Play: &overlap.Play}}
		return o
	}
	for _, c := range []struct {
		outcome            Outcome
		err                error
		verdict, exclusion checker.Verdict
		says               string
		// These count the cases of junit.xml.
		tests, failures, skipped int
	}{
		{searched(), nil, "pass", "pass", "PASS: exclusion and progress held in 1234 scripts.", 1, 0, 0},
		{searched(known), nil, "pass", "pass", "PASS: progress held in 1234 scripts, with 1 accepted finding.", 2, 0, 0},
		{searched(madeUp(t, checker.Leak)), nil, "pass", "pass", "leak (some-kind), which does not gate", 2, 0, 0},
		{searched(overlap), nil, "fail", "fail", "FAIL: mine violated exclusion (1 finding).", 1, 1, 0},
		{searched(known, madeUp(t, checker.Progress)), nil, "fail", "pass", "violated progress (1 finding)", 2, 1, 0},
		{doubted(searched(overlap)), nil, "fail", "fail", "it was cut short", 2, 1, 1},
		{doubted(searched(known)), nil, "inconclusive", "pass", "doubts/1.yaml --times 20", 2, 0, 1},
		{searched(), errors.New("broken"), "inconclusive", "pass", "ended in an error", 1, 0, 1},
		{Outcome{}, nil, "inconclusive", "", "No script was played", 1, 0, 1},
	} {
		_, summary, outputs := saved(t, c.err, c.outcome)
		got := summary.Trials[0].Checks[checker.Exclusion].Verdict
		if summary.Verdict != c.verdict || got != c.exclusion {
			t.Errorf("%s: the verdict is %q, and that of exclusion %q", c.says, summary.Verdict, got)
		}
		expectAll(t, "the terminal", outputs[""], c.says)
		var junit struct {
			Suite struct {
				Tests    int `xml:"tests,attr"`
				Failures int `xml:"failures,attr"`
				Skipped  int `xml:"skipped,attr"`
			} `xml:"testsuite"`
		}
		recipetest.Must(t, xml.Unmarshal([]byte(outputs[report.JUnitFile]), &junit))
		if got := junit.Suite; got.Tests != c.tests || got.Failures != c.failures || got.Skipped != c.skipped {
			t.Errorf("%s: junit.xml has %+v", c.says, got)
		}
	}
}

func TestACheckWithAnAcceptedFindingIsNotCalledSkipped(t *testing.T) {
	outcome := searched(madeUp(t, checker.Fencing, accept))
	outcome.Checks[checker.Fencing] = checker.Result{Verdict: checker.Skipped, Gates: true}
	if _, summary, _ := saved(t, nil, outcome); len(summary.Notes()) > 0 {
		t.Errorf("got %q", summary.Notes())
	}
}

func TestAPassSaysWhatWasCovered(t *testing.T) {
	_, _, outputs := saved(t, nil, searched())
	for _, name := range []string{"", report.HTMLFile, report.MarkdownFile} {
		expectAll(t, name, outputs[name], "1234 scripts in 60.0s", "250ms", "cut-client", "99%", "Not tried: partition")
	}
	expectAll(t, results.SummaryFile, outputs[results.SummaryFile],
		`"findings": []`, `"scripts": 1234`, `"search_ns": 60000000000`, `"least_margin_ns": 250000000`)
}

func TestEveryOutputExplainsAFinding(t *testing.T) {
	rare := madeUp(t, checker.Progress, func(f *Finding) { f.Failed = 7 })
	dir, summary, outputs := saved(t, nil, searched(madeUp(t, checker.Exclusion)), searched(rare))
	for name, output := range outputs {
		if name != results.SummaryFile {
			expectAll(t, name, output,
				"Finding 1: mine violates exclusion (some-kind)", "Finding 2: driver violates progress",
				"- a cut", "1 a acquire", "the witness of progress", "Likely cause: the", "Usual fix: the fix.",
				"failed 20 of 20", "failed 7 of 20", "findings/1.yaml --recipe mine --lease 1s")
		}
		if name != results.SummaryFile && name != report.JUnitFile {
			expectAll(t, name, output, "2 driver: progress (some-kind)", "7/20")
		}
		isPage := name != "" && name != results.SummaryFile
		unfit := strings.Contains(output, "hunter1") || strings.Contains(output, "<b>why")
		if strings.Contains(output, "\x1b") || isPage && unfit {
			t.Errorf("%q has a driver's argument, or text as markup:\n%s", name, output)
		}
	}
	want := "bench replay " + dir + "/findings/2.yaml --times 20 --driver './lock hunter1' --backend redis --lease 1s" +
		" --nemesis cut-client" // which keeps holds brief
	if got := summary.Trials[1].Failures[0].Command; got != want {
		t.Errorf("got %s, want %s", got, want)
	}

	var stored struct {
		Trials []struct{ Findings []map[string]json.RawMessage }
	}
	recipetest.Must(t, json.Unmarshal([]byte(outputs[results.SummaryFile]), &stored))
	for key, want := range map[string]string{
		"check": `"progress"`, "script": `"findings/2.yaml"`, "steps": "2", "failed": "7", "replays": "20",
		"found_ns": "1000000000", "gates": "true", "accepted": "false", "kind": `"some-kind"`, "fix": `"the fix"`,
	} {
		if got := string(stored.Trials[1].Findings[0][key]); got != want {
			t.Errorf("%s is %s, want %s", key, got, want)
		}
	}
}

func TestTheFolderOfFindingsCanBeAccepted(t *testing.T) {
	f := madeUp(t, checker.Exclusion)
	outcome := searched(f)
	outcome.Doubts = []Doubt{{Text: "it failed once", Script: f.Script, Play: &f.Play}}
	dir, _, _ := saved(t, nil, outcome)
	files, err := script.Load(filepath.Join(dir, findingsFolder))
	if err != nil || len(files) != 1 || !slices.Equal(files[0].Lines(), f.Script.Lines()) {
		t.Errorf("got %v, %v", files, err)
	}
	for name, want := range map[string]string{
		"findings/1.yaml": "# exclusion (some-kind) # Likely cause: the", "findings/1.txt": "1 a acquire",
		"doubts/1.yaml": "# Doubt: it failed once", "findings/1.jsonl.zst": "", "doubts/1.jsonl.zst": "",
	} {
		content, err := os.ReadFile(filepath.Join(dir, name))
		recipetest.Must(t, err)
		expectAll(t, name, string(content), want)
	}
}

func TestAFindingIsReplayedOnTheTopologyThatItWasFoundOn(t *testing.T) {
	s := scenario.Default()
	s.Recipes, s.Backend = []string{"mine"}, "redis-sentinel"
	lock := rig.Layout{Scenario: &s, Subject: rig.Subject{Name: "mine", Backend: s.Backend}}
	if got := (&runFolder{}).replayCommand(lock, "1.yaml", 1); !strings.Contains(got, "--backend redis-sentinel") {
		t.Errorf("got %s", got)
	}
}
