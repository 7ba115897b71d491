package results

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"lockbench/checker"
)

func trial(recipe string, verdict checker.Verdict, throughput float64) Trial {
	return Trial{
		Recipe: recipe, Workers: 64, Seed: 7, Repeat: 1, Dir: "dir", Faults: []Fault{},
		Report: checker.Report{Verdict: verdict, Checks: map[string]checker.Result{checker.Exclusion: {Verdict: verdict, Gates: true}}},
		Figures: Figures{
			MeasuredNS: 1e9, Acquisitions: int64(throughput), Throughput: throughput,
			AcquireNS: Latency{P50: 12_500_000, P99: int64(throughput) * 100_000, Count: 1},
		},
	}
}

func TestVerdictOfARun(t *testing.T) {
	const pass, fail, unsure = checker.Pass, checker.Fail, checker.Inconclusive
	for _, test := range []struct {
		trials []checker.Verdict
		err    string
		want   int
	}{
		{nil, "", 3},
		{[]checker.Verdict{pass, pass}, "", 0},
		{[]checker.Verdict{pass}, "interrupted", 3},
		{[]checker.Verdict{unsure, pass}, "", 3},
		{[]checker.Verdict{""}, "", 3},
		{[]checker.Verdict{unsure, fail, pass}, "interrupted", 1},
	} {
		var s Summary
		for _, verdict := range test.trials {
			s.Add(trial("a", verdict, 1))
		}
		s.Error = test.err
		if err := s.Save(t.TempDir()); err != nil || ExitCode(s.Verdict) != test.want {
			t.Errorf("%v: got %s, %v", test, s.Verdict, err)
		}
	}
}

func TestWhatWasNotMeasuredIsLeftOut(t *testing.T) {
	for measured, wantThroughput := range map[int64]bool{0: false, 1e9: true} {
		content, err := json.Marshal(Trial{Figures: Figures{MeasuredNS: measured}})
		if err != nil {
			t.Fatal(err)
		}
		got := string(content)
		if strings.Contains(got, `"throughput"`) != wantThroughput || strings.Contains(got, "acquire_ns") || strings.Contains(got, "per_handoff") {
			t.Errorf("got %s", got)
		}
	}
}

func saved(t testing.TB) (*Summary, string) {
	s, dir := &Summary{}, t.TempDir()
	s.Add(trial("é", checker.Fail, 100))
	if err := s.Save(dir); err != nil {
		t.Fatal(err)
	}
	if entries, _ := os.ReadDir(dir); len(entries) != 1 {
		t.Errorf("saving left %v", entries)
	}
	content, err := os.ReadFile(filepath.Join(dir, SummaryFile))
	if err != nil {
		t.Fatal(err)
	}
	return s, string(content)
}

func loadText(t *testing.T, content string) (*Summary, error) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, SummaryFile), []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load(dir)
}

func TestLoadReadsFilesAsPeopleSaveThem(t *testing.T) {
	want, clean := saved(t)
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for name, content := range map[string]string{
		"clean": clean, "BOM": "\ufeff" + clean, "UTF-16": wide,
		"CRLF and blank lines": "\r\n" + strings.ReplaceAll(clean, "\n", "\r\n\r\n"),
		"letter case":          strings.NewReplacer(`"verdict"`, `"Verdict"`, `"fail"`, `"FAIL"`, "exclusion", "Exclusion").Replace(clean),
	} {
		if got, err := loadText(t, content); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestLoadNamesWhatIsWrong(t *testing.T) {
	for content, want := range map[string]string{
		"":                          "summary.json:1:",
		"{\n\"version\": 1,\n}":     "summary.json:3:",
		`{"name":"x"}`:              "not a summary",
		`{"version":2,"trials":[]}`: "not a summary of version 1",
		`{"version":1,"trials":[{"verdict":"ok"}]}`: `trial 1 has the verdict "ok"`,
		`{"version":1,"trials":[{"workers":"8"}]}`:  "workers",
		strings.Repeat("[", 1e5):                    "depth",
	} {
		if _, err := loadText(t, content); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %q", content, err, want)
		}
	}
	huge := filepath.Join(t.TempDir(), "huge.json")
	if err := os.WriteFile(huge, nil, 0o600); err != nil || os.Truncate(huge, maxFileBytes+1) != nil {
		t.Fatal("could not make a sparse file", err)
	}
	if _, err := Load(huge); err == nil || !strings.Contains(err.Error(), "limit of 128 MiB") {
		t.Errorf("got %v", err)
	}
}

func FuzzLoad(f *testing.F) {
	_, clean := saved(f)
	f.Add(clean)
	f.Add(`{"version":1,"trials":[{"verdict":"pass","faults":[{}],"calm":{}}]}`)
	f.Fuzz(func(t *testing.T, content string) {
		if s, err := loadText(t, content); err == nil && strings.Contains(text(t, s, Style{}), "\x1b") {
			t.Error("an escape code reached the terminal")
		}
	})
}
