package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"lockbench/results"
	"lockbench/results/trend"
)

func TestALabelledRunIsFollowedOverTime(t *testing.T) {
	stored, err := filepath.Abs("testdata/stored")
	must(t, err)
	inScratch(t)
	const odd = "<i id=odd>\x1b[2J|"
	must(t, os.WriteFile("lock.yaml", []byte("recipe: memory\nlabel: [Commit=a1, 'db=redis://me:s3cret@db']"), 0o600))
	benchSays(t, 0, "PASS", "run", "lock.yaml", "--duration=50ms", "--warmup=0s", "--out=first")
	s, err := results.Load("first")
	must(t, err)
	if s.Labels["commit"] != "a1" || strings.Contains(fmt.Sprint(s.Labels), "s3cret") || strings.Contains(s.Command, "label") || s.Started.IsZero() {
		t.Fatalf("labels %v, command %q, started %v", s.Labels, s.Command, s.Started)
	}
	benchSays(t, 0, "PASS", "check", "first", "--out=again")
	benchSays(t, 3, "a copy of another run", "trend", "first", "again")
	benchSays(t, 3, "redis-fenced with 3 workers: 1 run", "trend", stored)

	for i := range 12 {
		dir := fmt.Sprint("runs/", i)
		s.Started, s.Labels["commit"] = time.Now().AddDate(0, 0, i-12), fmt.Sprint(odd, i)
		s.Trials[0].Throughput = float64(500 - 100*(i/6) + i%2)
		must(t, os.MkdirAll(dir, 0o755))
		must(t, s.Save(dir))
	}
	if text := benchSays(t, 1, "(runs/6): locks/s -20.0%", "trend", "runs", "--since=30d", "--html=trend.html"); strings.Contains(text, "\x1b") {
		t.Errorf("a label commands the terminal: %q", text)
	}
	fileSays(t, "trend.html", `Stepped -20.0% at commit=&lt;i id=odd&gt;\x1b[….`)
	fileSays(t, "step.md", "lockbench trend: FAIL")
	benchSays(t, 0, "PASS", "trend", "runs", "--since=3d")
	benchSays(t, 0, "PASS", "trend", "runs", "--threshold=25%")
	benchSays(t, exitCouldNotRun, "--since takes", "trend", "runs", "--since=1m")

	var got trend.Trend
	must(t, json.Unmarshal([]byte(benchSays(t, 1, "", "trend", "runs", "--json")), &got))
	if step := got.Series[0].Figures[0].Steps[0]; step.Run.Labels["commit"] != odd+"6" || !step.Worse {
		t.Errorf("the step is %+v", step)
	}
}
