package results

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"

	"lockbench/checker"
	"lockbench/history"
)

// The files of a run. The summary is in the run's folder, the rest in each trial's.
const (
	SummaryFile       = "summary.json"
	HistoryFile       = "history.jsonl.zst"
	HistogramFile     = "latency.hlog"
	ChartsFile        = "charts.json"
	VisualizationFile = "porcupine.html"
)

// maxFileBytes bounds the JSON files that are read back: thousands of trials
// with a hundred faults each stay well below it.
const maxFileBytes = 128 << 20

// Save writes summary.json in dir, whole or not at all.
func (s *Summary) Save(dir string) error {
	return WriteFile(filepath.Join(dir, SummaryFile), s.WriteJSON)
}

// WriteFile replaces a file with what write produces, whole or not at all.
func WriteFile(path string, write func(io.Writer) error) error {
	var content bytes.Buffer
	err := write(&content)
	if err == nil {
		err = renameio.WriteFile(path, content.Bytes(), 0o644, renameio.WithTempDir(filepath.Dir(path)))
	}
	if err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	return nil
}

// Load reads a summary from a file, or from the run's folder that holds it.
func Load(path string) (*Summary, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path = filepath.Join(path, SummaryFile)
	}
	stored, err := readJSON[storedSummary](path)
	if err != nil {
		return nil, err
	}
	s := (*Summary)(stored)
	if s.Version != Version || s.Trials == nil {
		return nil, fmt.Errorf("%s is not a summary of version %d, as `bench run` writes", path, Version)
	}
	for i := range s.Trials {
		t := &s.Trials[i]
		foldCase(&t.Report)
		for _, p := range t.Played {
			if p.Shown != nil {
				foldCase(&p.Shown.Report)
			}
		}
		if Worse(t.Verdict, checker.Pass) != t.Verdict {
			return nil, fmt.Errorf("%s: trial %d has the verdict %q: want pass, fail or inconclusive", path, i+1, t.Verdict)
		}
	}
	s.settle()
	return s, nil
}

// foldCase lowers the names that JSON's own matching of fields does not reach.
func foldCase(r *checker.Report) {
	lower := func(v checker.Verdict) checker.Verdict { return checker.Verdict(strings.ToLower(string(v))) }
	checks := map[string]checker.Result{}
	for name, check := range r.Checks {
		check.Verdict = lower(check.Verdict)
		checks[strings.ToLower(name)] = check
	}
	r.Verdict, r.Checks = lower(r.Verdict), checks
}

// readJSON decodes a file that may have been saved again with a BOM or as UTF-16.
func readJSON[T storedSummary | Charts](path string) (*T, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Size() > maxFileBytes {
		return nil, fmt.Errorf("%s is over the limit of %d MiB", path, maxFileBytes>>20)
	}
	content, err := io.ReadAll(history.AsUTF8(io.LimitReader(file, maxFileBytes)))
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", path, err)
	}
	value := new(T)
	err = json.Unmarshal(content, value)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, fmt.Errorf("%s:%d: %w", path, 1+bytes.Count(content[:syntax.Offset], []byte("\n")), err)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return value, nil
}
