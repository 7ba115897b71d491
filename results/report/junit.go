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
	Output  string        `xml:"system-out,omitempty"`
}

type junitOutcome struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// add counts a case, whose outcome is asked for only if it did not pass.
func (s *junitSuite) add(c junitCase, verdict checker.Verdict, outcome func() *junitOutcome) {
	switch verdict {
	case checker.Pass:
	case checker.Fail:
		c.Failure = outcome()
		s.Failures++
	default:
		c.Skipped = outcome()
		s.Skipped++
	}
	s.Cases = append(s.Cases, c)
}

// writeJUnit has a case for each trial, script or finding, and one for a run that did not finish.
// Names hold no seed, so that CI can follow a case from run to run.
func writeJUnit(w io.Writer, s *results.Summary) error {
	s = s.Public()
	suite := junitSuite{Name: "lockbench"}
	for _, r := range s.Rows() {
		for i, t := range r {
			class := "lockbench." + words.Printable(t.Lock())
			for _, p := range t.Played {
				c := junitCase{Class: class, Name: words.Printable(p.Name)}
				suite.add(c, p.Verdict(), func() *junitOutcome { return outcomeOfScript(s, t, &p) })
			}
			if t.IsSearch() {
				suite.addSearch(s, t, class)
			}
			if !t.Scripted() {
				c := junitCase{
					Class: class, Name: fmt.Sprintf("%s, repeat %d", words.Plural(t.Workers, "worker"), i+1),
					Seconds: seconds(t.WarmupNS + t.MeasuredNS),
				}
				if t.Curve != nil {
					c.Name, c.Seconds = "capacity", ""
				}
				if t.Outage != nil {
					c.Name = "outage " + words.Printable(t.Outage.Fault)
				}
				suite.add(c, t.Verdict, func() *junitOutcome { return outcomeOf(s, t) })
			}
		}
	}
	for _, a := range s.Assessed {
		if len(a.Gaps) > 0 {
			c := junitCase{Class: "lockbench." + words.Printable(a.Lock), Name: "assessment"}
			suite.add(c, checker.Inconclusive, func() *junitOutcome { return newOutcome(words.List(a.Gaps), nil) })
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

func seconds(ns int64) string { return fmt.Sprintf("%.3f", float64(ns)/1e9) }

func outcomeOf(s *results.Summary, t *results.Trial) *junitOutcome {
	var reasons []string
	for _, f := range t.Findings() {
		if f.Verdict == t.Verdict {
			reasons = append(reasons, s.Phrase(f.Text))
		}
	}
	lines := append([]string{t.Title()}, findingLines(s, t.Findings(), mostWitnesses)...)
	return newOutcome(string(t.Verdict)+": "+strings.Join(reasons, " "), lines)
}

func outcomeOfScript(s *results.Summary, t *results.Trial, p *results.Played) *junitOutcome {
	if p.Shown == nil {
		return newOutcome(t.Count(p), nil)
	}
	return newOutcome(t.Count(p), playLines(s, p.Shown))
}

func newOutcome(message string, lines []string) *junitOutcome {
	outcome := &junitOutcome{Message: words.Printable(message)}
	for _, line := range lines {
		outcome.Text += words.Printable(line) + "\n"
	}
	return outcome
}
