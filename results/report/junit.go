package report

import (
	"encoding/xml"
	"fmt"
	"io"
	"strings"

	"lockbench/checker"
	"lockbench/results"
	"lockbench/results/internal/words"
)

type junitSuites struct {
	XMLName xml.Name   `xml:"testsuites"`
	Suite   junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Skipped  int         `xml:"skipped,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	Seconds string        `xml:"time,attr,omitempty"`
	Failure *junitOutcome `xml:"failure"`
	Error   *junitOutcome `xml:"error"`
	Skipped *junitOutcome `xml:"skipped"`
}

type junitOutcome struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// writeJUnit has a case for each trial, and one for a run that did not finish.
// Names hold no seed, so that CI can follow a case from run to run.
func writeJUnit(w io.Writer, s *results.Summary) error {
	s = s.Public()
	suite := junitSuite{Name: "lockbench"}
	for _, r := range s.Rows() {
		for i, t := range r {
			c := junitCase{
				Class:   "lockbench." + words.Printable(t.Lock()),
				Name:    fmt.Sprintf("%s, repeat %d", words.Plural(t.Workers, "worker"), i+1),
				Seconds: fmt.Sprintf("%.3f", float64(t.WarmupNS+t.MeasuredNS)/1e9),
			}
			switch t.Verdict {
			case checker.Pass:
			case checker.Fail:
				c.Failure = outcomeOf(s, t)
				suite.Failures++
			default:
				c.Skipped = outcomeOf(s, t)
				suite.Skipped++
			}
			suite.Cases = append(suite.Cases, c)
		}
	}
	if s.Error != "" {
		suite.Cases = append(suite.Cases, junitCase{Class: "lockbench", Name: "run", Error: &junitOutcome{Message: words.Printable(s.Phrase(s.Error))}})
		suite.Errors++
	}
	suite.Tests = len(suite.Cases)
	content, err := xml.MarshalIndent(junitSuites{Suite: suite}, "", "  ")
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, content)
	return err
}

func outcomeOf(s *results.Summary, t *results.Trial) *junitOutcome {
	var reasons []string
	for _, f := range t.Findings() {
		if f.Verdict == t.Verdict {
			reasons = append(reasons, s.Phrase(f.Text))
		}
	}
	outcome := &junitOutcome{Message: words.Printable(string(t.Verdict) + ": " + strings.Join(reasons, " "))}
	for _, line := range append([]string{t.Title()}, findingLines(s, t, mostWitnesses)...) {
		outcome.Text += words.Printable(line) + "\n"
	}
	return outcome
}
