package main

import (
	"encoding/json"
	"net"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"lockbench/checker"
	"lockbench/results"
	"lockbench/results/report"
)

// benchSays runs a command line in this process, and returns its standard output.
func benchSays(t *testing.T, code int, text string, args ...string) string {
	t.Helper()
	var out, errs strings.Builder
	got := execute(t.Context(), args, &console{out: &out, err: &errs})
	if all := out.String() + errs.String(); got != code || !strings.Contains(strings.Join(strings.Fields(all), " "), text) {
		t.Fatalf("%v: exit code %d, want %d and %q in:\n%s", args, got, code, text, all)
	}
	return out.String()
}

// inScratch moves the test to an empty folder, away from any real step summary.
func inScratch(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("GITHUB_STEP_SUMMARY", "step.md")
}

func fileSays(t *testing.T, path, text string) {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	if !strings.Contains(string(content), text) {
		t.Errorf("%s lacks %q", path, text)
	}
}

const twoHolders = `{"format":"lockbench-history","version":1}
{"time":100,"worker":1,"op":"acquire","type":"invoke","key":"a"}
{"time":200,"worker":1,"op":"acquire","type":"ok","key":"a"}
{"time":300,"worker":2,"op":"acquire","type":"invoke","key":"a"}
{"time":400,"worker":2,"op":"acquire","type":"ok","key":"a"}
{"time":500,"worker":1,"op":"release","type":"invoke","key":"a"}
{"time":600,"worker":2,"op":"release","type":"invoke","key":"a"}
`

func TestCheckJudgesAFile(t *testing.T) {
	inScratch(t)
	must(t, os.WriteFile("mine.jsonl", []byte(twoHolders), 0o600))
	benchSays(t, 2, "typo.jsonl", "check", "typo.jsonl", "--out", "out")
	benchSays(t, 1, "FAIL: mine.jsonl with 2 workers violated exclusion", "check", "mine.jsonl", "--out", "out")
	fileSays(t, "step.md", "lockbench: FAIL")
	fileSays(t, filepath.Join("out", report.HTMLFile), results.VisualizationFile)
	benchSays(t, 2, "never overwritten", "check", "mine.jsonl", "--out", "out")
	benchSays(t, 0, "does not gate", "check", "mine.jsonl", "--allow", "exclusion,fencing")
	benchSays(t, 2, "negative", "check", "mine.jsonl", "--skew=-1s")
	benchSays(t, 2, "name the history's files", "check", ".")

	must(t, os.Remove(filepath.Join("out", report.HTMLFile)))
	benchSays(t, 0, report.HTMLFile, "report", "out")
	fileSays(t, filepath.Join("out", report.HTMLFile), "Locks granted a second")
	benchSays(t, 2, results.SummaryFile, "report", ".")
}

func TestCheckReadsALogFromStandardInput(t *testing.T) {
	inScratch(t)
	const log = `starting
ts=1772355600.001 thread=a op=acquire type=ok
ts=1772355600.002 thread=b op=acquire type=ok
ts=1772355600.003 thread=a op=release type=invoke
ts=1772355600.004 thread=b op=release type=invoke
`
	must(t, os.WriteFile("app.log", []byte(log), 0o600))
	stdin, err := os.Open("app.log")
	must(t, err)
	defer stdin.Close()
	defer func(real *os.File) { os.Stdin = real }(os.Stdin)
	os.Stdin = stdin
	benchSays(t, 1, "violated exclusion", "check", "-", "--field", "time=ts,worker=thread", "--time-format", "unix")
	benchSays(t, 2, "given twice", "check", "-", "-")
	benchSays(t, 2, "--field worker=", "check", "app.log")
	benchSays(t, 2, "--time-format unix", "check", "app.log", "--field", "time=ts", "--field", "worker=thread")
	benchSays(t, 2, "nor a layout", "check", "app.log", "--time-format", "seconds")
	benchSays(t, 2, "the models are", "check", "app.log", "--model", "latch")
}

func TestCheckOfARunAgreesWithTheRun(t *testing.T) {
	inScratch(t)
	benchSays(t, 0, "PASS", "run", "--recipe=memory", "--duration=200ms", "--warmup=20ms", "--repeat=2")
	latest := filepath.Join("runs", "latest")
	live, err := results.Load(latest)
	must(t, err)
	var again results.Summary
	must(t, json.Unmarshal([]byte(benchSays(t, 0, "", "check", latest, "--json")), &again))
	if !reflect.DeepEqual(&again, live) {
		t.Errorf("the run gave\n%+v\nand check\n%+v", live, &again)
	}

	benchSays(t, 0, "PASS", "check", filepath.Join(latest, live.Trials[0].Dir))
	must(t, os.RemoveAll(filepath.Join(latest, live.Trials[1].Dir)))
	benchSays(t, 3, "is missing", "check", latest)
}

func TestARunThatEndsBeforeItsFirstTrialLeavesItsReports(t *testing.T) {
	inScratch(t)
	server, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer server.Close()
	benchSays(t, 2, "driver is broken", "run", "--driver=exit 7", "--connect", server.Addr().String(), "--out=out")
	fileSays(t, filepath.Join("out", report.JUnitFile), `errors="1"`)
}

func TestCompareExitsWithItsVerdict(t *testing.T) {
	inScratch(t)
	for name, throughputs := range map[string][]float64{
		"old": {100, 101, 99, 102, 98, 100}, "slow": {80, 81, 79, 82, 78, 80}, "once": {100},
	} {
		var s results.Summary
		for _, throughput := range throughputs {
			s.Add(results.Trial{Recipe: "a", Report: checker.Report{Verdict: checker.Pass}, Figures: results.Figures{Throughput: throughput}})
		}
		must(t, os.Mkdir(name, 0o700))
		must(t, s.Save(name))
	}
	benchSays(t, 0, "PASS", "compare", "old", filepath.Join("old", results.SummaryFile))
	benchSays(t, 1, `"outcome": "regression"`, "compare", "old", "slow", "--json")
	fileSays(t, "step.md", "regressed in locks/s")
	benchSays(t, 0, "| locks/s |", "compare", "old", "slow", "--threshold=25%", "--markdown")
	benchSays(t, 3, "too few repeats", "compare", "old", "once")
	benchSays(t, 2, "two variants", "compare", "old")
	benchSays(t, 2, "such as 10%", "compare", "old", "slow", "--threshold=0.1")
}
