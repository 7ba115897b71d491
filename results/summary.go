// Package results turns histories into figures, and keeps them with the
// checker's verdicts in a summary that it can save, load and print.
package results

import (
	"encoding/json"
	"io"
	"slices"
	"time"

	"lockbench/checker"
)

// Version is the version of the summary's format.
const Version = 1

// Summary is the outcome of a run. Its zero value is a run with no trials yet.
type Summary struct {
	Version int `json:"version"`
	// Verdict follows from Trials, Assessed and Error. Every method brings it up to date.
	Verdict checker.Verdict `json:"verdict"`
	// Error says why the run could not finish, in which case it never passes.
	Error string `json:"error,omitempty"`
	// Command repeats the run.
	Command string `json:"command,omitempty"`
	// Started is zero in the runs of earlier releases. Labels are the user's, such as a commit.
	Started time.Time         `json:"started,omitzero"`
	Labels  map[string]string `json:"labels,omitempty"`
	// Assessed lists the locks of bench assess.
	Assessed []Assessed `json:"assessed,omitempty"`
	Trials   []Trial    `json:"trials"`
}

// Add appends a finished trial.
func (s *Summary) Add(t Trial) {
	s.Trials = append(s.Trials, t)
	s.settle()
}

func (s *Summary) settle() {
	s.Version, s.Verdict = Version, checker.Pass
	if s.Trials == nil {
		s.Trials = []Trial{}
	}
	if s.Error != "" || len(s.Trials) == 0 || slices.ContainsFunc(s.Assessed, func(a Assessed) bool { return len(a.Gaps) > 0 }) {
		s.Verdict = checker.Inconclusive
	}
	for i := range s.Trials {
		s.Verdict = Worse(s.Verdict, s.Trials[i].Verdict)
	}
}

// Worse combines two verdicts: fail outranks inconclusive, which outranks pass.
func Worse(a, b checker.Verdict) checker.Verdict {
	switch {
	case a == checker.Fail || b == checker.Fail:
		return checker.Fail
	case a == checker.Pass && b == checker.Pass:
		return checker.Pass
	}
	return checker.Inconclusive
}

// ExitCode is 0 for a pass, 1 for a fail and 3 for anything else.
func ExitCode(verdict checker.Verdict) int {
	switch verdict {
	case checker.Pass:
		return 0
	case checker.Fail:
		return 1
	default:
		return 3
	}
}

// WriteJSON writes the summary as summary.json holds it.
func (s *Summary) WriteJSON(w io.Writer) error {
	s.settle()
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(s)
}
