// Package report writes a run's outcome for those who were not at its terminal:
// a page for people, and Markdown, JUnit XML and Go's benchmark format for CI.
package report

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"lockbench/results"
)

// The files that WriteAll puts in a run's folder.
const (
	HTMLFile      = "report.html"
	MarkdownFile  = "summary.md"
	JUnitFile     = "junit.xml"
	BenchmarkFile = "benchmarks.txt"
)

// WriteAll writes every report of the run in dir, each whole or not at all.
func WriteAll(dir string, s *results.Summary) error {
	return errors.Join(
		results.WriteFile(filepath.Join(dir, HTMLFile), func(w io.Writer) error { return writeHTML(w, dir, s) }),
		results.WriteFile(filepath.Join(dir, MarkdownFile), func(w io.Writer) error { return WriteMarkdown(w, s) }),
		results.WriteFile(filepath.Join(dir, JUnitFile), func(w io.Writer) error { return writeJUnit(w, s) }),
		results.WriteFile(filepath.Join(dir, BenchmarkFile), func(w io.Writer) error { return writeBenchmarks(w, s) }),
	)
}

// Rewrite writes the reports of a saved run again, given its folder or its
// summary, and returns the path of the page.
func Rewrite(path string) (string, error) {
	s, err := results.Load(path)
	if err != nil {
		return "", err
	}
	if info, err := os.Stat(path); err == nil && !info.IsDir() {
		// Beside a copy, a junit.xml or a summary.md is likely to be another's.
		if filepath.Base(path) != results.SummaryFile {
			return "", fmt.Errorf("%s is not in a run's folder: put it in a folder of its own as %s", path, results.SummaryFile)
		}
		path = filepath.Dir(path)
	}
	return filepath.Join(path, HTMLFile), WriteAll(path, s)
}

// AppendStepSummary adds what write produces to the summary of a step of GitHub
// Actions. Anywhere else it does nothing.
func AppendStepSummary(write func(io.Writer) error) error {
	path := os.Getenv("GITHUB_STEP_SUMMARY")
	if path == "" {
		return nil
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	return errors.Join(write(file), file.Close())
}
