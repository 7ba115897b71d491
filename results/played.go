package results

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"lockbench/checker"
	"lockbench/history"
	"lockbench/results/internal/words"
)

// Played is how one script fared on one lock.
type Played struct {
	// Name is the script's path as it was given, and Script that of its copy
	// within the run's folder.
	Name   string `json:"name"`
	Script string `json:"script"`

	Passed       int `json:"passed"`
	Failed       int `json:"failed"`
	Inconclusive int `json:"inconclusive"`
	// Unplayed counts the plays that the replay ended before.
	Unplayed int `json:"unplayed,omitempty"`
	// Shown may be nil where there are many scripts.
	Shown *Play `json:"shown,omitempty"`
}

// Play is the one that tells the most of its script.
type Play struct {
	checker.Report
	// History is a path within the run's folder.
	History string   `json:"history"`
	Diagram []string `json:"diagram"`
	// Hang is nil unless the lock was stuck at the end.
	Hang *history.Hang `json:"hang,omitempty"`
}

// Failure is a check that failed in plays of one script.
type Failure struct {
	Check string `json:"check"`
	// Script is a path within the run's folder.
	Script  string `json:"script"`
	Steps   int    `json:"steps"`
	Failed  int    `json:"failed"`
	Replays int    `json:"replays"`
	Gates   bool   `json:"gates"`
	// Diagnosis is nil in a replay.
	*Diagnosis
}

// IsReplay says whether the trials played given scripts.
func (s *Summary) IsReplay() bool { return slices.ContainsFunc(s.all(), (*Trial).IsReplay) }

// IsReplay says whether the trial stands for all the plays of one lock.
func (t *Trial) IsReplay() bool { return len(t.Played) > 0 }

// Plays counts those that came to a verdict.
func (p *Played) Plays() int { return p.Passed + p.Failed + p.Inconclusive }

// Verdict is a pass only if every play was made, and passed.
func (p *Played) Verdict() checker.Verdict {
	switch {
	case p.Failed > 0:
		return checker.Fail
	case p.Passed == 0 || p.Inconclusive+p.Unplayed > 0:
		return checker.Inconclusive
	}
	return checker.Pass
}

// Findings lists the play's violations and doubts, those that make its verdict first.
func (p *Play) Findings() []Finding {
	var decisive, others []Finding
	for _, f := range (&Trial{Report: p.Report}).Findings() {
		if f.Verdict == p.Verdict {
			decisive = append(decisive, f)
		} else {
			others = append(others, f)
		}
	}
	return append(decisive, others...)
}

// Count says how a script's plays went, such as "failed 19 of 20, by exclusion".
func (t *Trial) Count(p *Played) string {
	var parts []string
	say := func(n int, lead, end string) {
		if n > 0 {
			parts = append(parts, fmt.Sprintf("%s %d of %d%s", lead, n, p.Plays(), end))
		}
	}
	say(p.Failed, "failed", ", by "+words.List(t.failedBy(p)))
	say(p.Inconclusive, "inconclusive in", "")
	if len(parts) == 0 {
		say(p.Passed, "passed", "")
	}
	for _, f := range t.Failures {
		if f.Script == p.Script && !f.Gates {
			say(f.Failed, f.Check+", which does not gate, failed", "")
		}
	}
	if p.Unplayed > 0 {
		parts = append(parts, words.Plural(p.Unplayed, "play")+" not made")
	}
	return strings.Join(parts, "; ")
}

// failedBy names the checks that failed a script, each with its count if that is not the script's.
func (t *Trial) failedBy(p *Played) (checks []string) {
	for _, f := range t.Failures {
		switch {
		case f.Script != p.Script || !f.Gates:
		case f.Failed == p.Failed:
			checks = append(checks, f.Check)
		default:
			checks = append(checks, fmt.Sprintf("%s (%d)", f.Check, f.Failed))
		}
	}
	return checks
}

// Account is one script on one lock, with a play to show for it.
type Account struct {
	*Played
	// Title names the lock and the script, and Count says how its plays went.
	Title, Count string
}

// Accounts lists the scripts that have a play to show, the worst last.
func (s *Summary) Accounts() (accounts []Account) {
	for _, verdict := range []checker.Verdict{checker.Pass, checker.Inconclusive, checker.Fail} {
		for _, t := range s.all() {
			for i := range t.Played {
				if p := &t.Played[i]; p.Shown != nil && p.Verdict() == verdict {
					accounts = append(accounts, Account{p, p.Name + " on " + t.Lock(), t.Count(p)})
				}
			}
		}
	}
	return accounts
}

// mostScriptRows bounds the scripts of a lock that get a row of their own for passing.
const mostScriptRows = 40

// playsTables has a table for each lock, whose name heads its scripts.
func (s *Summary) playsTables() (tables []words.Grid) {
	for _, t := range s.all() {
		table := words.Grid{Header: []string{"scripts on " + t.Lock(), "passed", "failed", "inconclusive", "verdict"}}
		rows := t.scriptRows()
		for _, p := range rows {
			table.Rows = append(table.Rows, []string{
				p.Name, strconv.Itoa(p.Passed), strconv.Itoa(p.Failed), strconv.Itoa(p.Inconclusive),
				string(p.Verdict()),
			})
		}
		if slices.ContainsFunc(rows, func(p Played) bool { return p.Unplayed > 0 }) {
			table.Header = slices.Insert(table.Header, len(table.Header)-1, "unplayed")
			for i, row := range table.Rows {
				table.Rows[i] = slices.Insert(row, len(row)-1, strconv.Itoa(rows[i].Unplayed))
			}
		}
		tables = append(tables, table)
	}
	return tables
}

// scriptRows sums up, where there are many, the scripts with nothing against them.
func (t *Trial) scriptRows() (rows []Played) {
	if len(t.Played) <= mostScriptRows {
		return t.Played
	}
	var rest Played
	for _, p := range t.Played {
		if p.Failed+p.Inconclusive > 0 {
			rows = append(rows, p)
		} else {
			rest.Passed, rest.Unplayed = rest.Passed+p.Passed, rest.Unplayed+p.Unplayed
		}
	}
	if len(rows) < len(t.Played) {
		rest.Name = words.Plural(len(t.Played)-len(rows), "script")
		rows = append(rows, rest)
	}
	return rows
}

// failedPlays follows the checks that a lock violated, and is empty in a run.
func (t *Trial) failedPlays() string {
	failed := 0
	for _, p := range t.Played {
		failed += p.Failed
	}
	if failed == 0 {
		return ""
	}
	return fmt.Sprintf(" in %d of %s", failed, words.Plural(t.Scripts, "play"))
}

// playsMade follows what held in a replay.
func (s *Summary) playsMade() string {
	plays := 0
	for _, t := range s.all() {
		plays += t.Scripts
	}
	made := " in " + words.Plural(plays, "play") + " of " + words.Plural(len(s.Trials[0].Played), "script")
	if len(s.Trials) > 1 {
		made += " on " + words.Plural(len(s.Trials), "lock")
	}
	return made + "."
}
