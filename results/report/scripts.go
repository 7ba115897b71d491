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
		scripts = append(scripts, script{
			Account: a, Open: i < mostOpen, Lines: diagramOf(a.Shown),
			List: findingsOf(a.Shown.Findings(), nil), Files: links(dir, a.Script, a.Shown.History),
		})
	}
	return scripts
}

func diagramOf(p *results.Play) (lines []diagramLine) {
	for _, line := range p.Diagram {
		text, _, _ := strings.Cut(line, words.Violation)
		lines = append(lines, diagramLine{text, line[len(text):]})
	}
	return lines
}

// playLines gives a play's diagram, its findings, and what was seen of a hang.
func playLines(s *results.Summary, p *results.Play) []string {
	findings := findingLines(s, p.Findings(), 1)
	if len(findings) == 0 {
		return p.Diagram
	}
	return slices.Concat(p.Diagram, []string{""}, findings, p.HangLines())
}
