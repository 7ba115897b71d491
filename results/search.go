package results

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"lockbench/checker"
	"lockbench/results/internal/words"
)

// Search is what a search of one lock covered, and what it could not settle.
type Search struct {
	// Shard is the part of the search that was made, such as 2/8, if it was not the whole.
	Shard    string           `json:"shard,omitempty"`
	Coverage []ScriptCoverage `json:"coverage"`
	Doubts   []Doubt          `json:"doubts,omitempty"`
}

// ScriptCoverage counts the enumerated scripts with one kind of fault, or with "none".
type ScriptCoverage struct {
	Fault     string `json:"fault"`
	Planned   int    `json:"planned"`
	Played    int    `json:"played"`
	Confirmed int    `json:"confirmed"`
}

// Diagnosis is what a search adds to a Failure.
type Diagnosis struct {
	// Also are further checks that the same cause fails.
	Also []string `json:"also,omitempty"`
	// Kind is a short fixed name for the cause. With the check, it tells one finding from another.
	Kind  string `json:"kind"`
	Cause string `json:"cause"`
	Fix   string `json:"fix"`
	// FoundNS is how far into the search it first failed.
	FoundNS  int64 `json:"found_ns"`
	Accepted bool  `json:"accepted"`
	Evidence
}

// Doubt keeps a search from being a pass. One about the search as a whole has only its text.
type Doubt struct {
	Text string `json:"text"`
	// Script is a path within the run's folder.
	Script string `json:"script,omitempty"`
	Evidence
}

// Evidence is a script's steps, the command that plays them again, and one play of them.
type Evidence struct {
	Lines   []string `json:"lines,omitempty"`
	Command string   `json:"command,omitempty"`
	Shown   *Play    `json:"shown,omitempty"`
}

// IsSearch says whether the trials are searches for bugs.
func (s *Summary) IsSearch() bool { return slices.ContainsFunc(s.all(), (*Trial).IsSearch) }

// IsSearch says whether the trial stands for the search of one lock.
func (t *Trial) IsSearch() bool { return t.Search != nil }

// Scripted says whether the trial is a replay or a search, and so has no figures.
func (t *Trial) Scripted() bool { return t.IsReplay() || t.IsSearch() }

// fails says whether the failure fails its trial.
func (f *Failure) fails() bool { return f.Gates && !f.diagnosis().Accepted }

// diagnosis is empty where there is none.
func (f *Failure) diagnosis() Diagnosis {
	if f.Diagnosis == nil {
		return Diagnosis{}
	}
	return *f.Diagnosis
}

// JudgeSearch gives a search its verdict. The trial has its Search, its Failures, and the
// Checks of the plays in which they did not fail.
func JudgeSearch(t Trial) Trial {
	checks := map[string]checker.Result{}
	maps.Copy(checks, t.Checks)
	t.Checks, t.Failures = checks, append([]Failure{}, t.Failures...)
	t.Verdict, t.Doubts = checker.Pass, nil
	if t.Scripts == 0 && len(t.Search.Doubts) == 0 {
		t.Search.Doubts = []Doubt{{Text: "no script was played"}}
	}
	for _, doubt := range t.Search.Doubts {
		t.Verdict, t.Doubts = checker.Inconclusive, append(t.Doubts, doubt.Text)
	}
	for _, f := range t.Failures {
		if f.fails() {
			t.Verdict = checker.Fail
		}
		if d := f.diagnosis(); !d.Accepted {
			for _, check := range append([]string{f.Check}, d.Also...) {
				failed := checker.Result{Verdict: checker.Fail, Gates: f.Gates}
				if d.Shown != nil {
					shown := d.Shown.Checks[check]
					failed.Violations, failed.Witnesses = shown.Violations, shown.Witnesses
				}
				checks[check] = mergeCheck(checks[check], failed)
			}
		}
	}
	t.Notes = notesOn(&t)
	return t
}

// Extent says in a paragraph how much of a lock a search tried, and how close it came to an overlap.
func (t *Trial) Extent() string {
	text := fmt.Sprintf("%s: %s in %s, with seed %d", t.Lock(), words.Plural(t.Scripts, "script"),
		words.Duration(float64(t.SearchNS)), t.Seed)
	if t.Search.Shard != "" {
		text += ", as shard " + t.Search.Shard + " of the search"
	}
	if t.LeastMarginNS == nil {
		return text + ". No loss notice was followed by a grant, so there is no margin to report."
	}
	return text + ". The least margin from a holder's loss notice to the next grant was " +
		words.Duration(float64(*t.LeastMarginNS)) + "."
}

// Searches lists the trials that are.
func (s *Summary) Searches() []*Trial {
	return slices.DeleteFunc(s.all(), func(t *Trial) bool { return !t.IsSearch() })
}

// Table counts the enumerated scripts by their kinds of fault.
func (s *Search) Table() words.Grid {
	table := words.Grid{Header: []string{"scripts with", "planned", "played", "confirmed", "share played"}}
	for _, c := range s.Coverage {
		name, share := c.Fault, words.Unmeasured
		if name == "none" {
			name = "no fault"
		}
		if c.Planned > 0 {
			share = fmt.Sprint(100*c.Played/c.Planned, "%") // rounded down, so that 100% is all
		}
		table.Rows = append(table.Rows,
			[]string{name, strconv.Itoa(c.Planned), strconv.Itoa(c.Played), strconv.Itoa(c.Confirmed), share})
	}
	return table
}

// failedFindings follows the checks that a lock violated in a search.
func (t *Trial) failedFindings() string {
	if !t.IsSearch() {
		return ""
	}
	failing := slices.DeleteFunc(slices.Clone(t.Failures), func(f Failure) bool { return !f.fails() })
	return " (" + words.Plural(len(failing), "finding") + ")"
}

// scriptsSearched follows what held in a search, and owns up to the findings that did not fail it.
func (s *Summary) scriptsSearched() string {
	var scripts, accepted, ungated int
	for _, t := range s.all() {
		scripts += t.Scripts
		for _, f := range t.Failures {
			if f.diagnosis().Accepted {
				accepted++
			} else {
				ungated++
			}
		}
	}
	text := " in " + words.Plural(scripts, "script")
	if len(s.Trials) > 1 {
		text += " on " + words.Plural(len(s.Trials), "lock")
	}
	var but []string
	if accepted > 0 {
		but = append(but, words.Plural(accepted, "accepted finding"))
	}
	if ungated > 0 {
		but = append(but, words.Plural(ungated, "finding")+" with no say in the verdict")
	}
	if len(but) > 0 {
		text += ", with " + strings.Join(but, " and ")
	}
	return text + "."
}

// accepts says whether the trial has an accepted finding of a check, which therefore did not hold.
func (t *Trial) accepts(check string) bool {
	return slices.ContainsFunc(t.Failures, func(f Failure) bool { return f.Check == check && f.diagnosis().Accepted })
}
