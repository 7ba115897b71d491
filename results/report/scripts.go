package report

import (
	"slices"
	"strings"

	"lockbench/results"
	"lockbench/results/internal/words"
)

// script shows one play of a script.
type script struct {
	results.Account
	Open  bool
	Lines []diagramLine
	List  []finding
	Files [][2]string
}

// diagramLine has the mark of a violation apart, to be coloured.
type diagramLine struct{ Text, Mark string }

// worstAccounts are those that a page has room for, the worst first.
func worstAccounts(s *results.Summary) []results.Account {
	accounts := s.Accounts()
	slices.SortStableFunc(accounts, func(a, b results.Account) int { return rank(a.Verdict()) - rank(b.Verdict()) })
	return accounts[:min(len(accounts), mostTrials)]
}

func scriptsOf(dir string, s *results.Summary) (scripts []script) {
	for i, a := range worstAccounts(s) {
		shown := script{
			Account: a, Open: i < mostOpen,
			List: findingsOf(a.Shown.Findings(), nil), Files: links(dir, a.Script, a.Shown.History),
		}
		for _, line := range a.Shown.Diagram {
			text, _, _ := strings.Cut(line, words.Violation)
			shown.Lines = append(shown.Lines, diagramLine{text, line[len(text):]})
		}
		scripts = append(scripts, shown)
	}
	return scripts
}

// playLines gives a play's diagram, and then its findings.
func playLines(s *results.Summary, p *results.Play) []string {
	findings := findingLines(s, p.Findings(), 1)
	if len(findings) == 0 {
		return p.Diagram
	}
	return slices.Concat(p.Diagram, []string{""}, findings)
}
