// Package checker turns a history into verdicts and witnesses. It is pure: it
// reads no clock and starts no server, and it judges a stream of events in
// memory that does not grow with the history.
//
// The flow is one way. history/track pairs the events. The rules of each check
// (checks.go) watch that, and hand what they find to their tally. The excuses
// (excuse*.go) may then turn a finding into a doubt. Last, a history with no
// violation must have earned its pass (earned*.go).
package checker

import (
	"slices"
	"time"
)

// Verdict is the outcome of a check or of a whole history.
type Verdict string

// The verdicts. Only a single check can be Skipped.
const (
	Pass         Verdict = "pass"
	Fail         Verdict = "fail"
	Inconclusive Verdict = "inconclusive"
	Skipped      Verdict = "skipped"
)

// The names of the checks.
const (
	Exclusion = "exclusion"
	Fencing   = "fencing"
	Progress  = "progress"
	Fairness  = "fairness"

	Leak         = "leak"
	NeedlessLoss = "needless-loss"
	RequestStorm = "request-storm"
)

// ProgressBound is how long a wanted key may stay free with no fault in force:
// a lease for a dead holder to expire, another for a new leader that restarts
// it, and a second for clients to reconnect.
func ProgressBound(lease time.Duration) time.Duration { return 2*lease + time.Second }

// Report is the judgement of one history.
type Report struct {
	Verdict Verdict `json:"verdict"`
	// Model is the kind of lock that it was judged as.
	Model string `json:"model,omitempty"`
	// Doubts say, a sentence each, why a history with no violation has not
	// earned a pass.
	Doubts []string          `json:"doubts,omitempty"`
	Checks map[string]Result `json:"checks"`
	// StalledHolders counts the overlaps excused because the holder was frozen.
	StalledHolders int `json:"stalled_holders"`
	LostUpdates    int `json:"lost_updates"`
	// Fairness is nil where it could not be measured.
	Fairness *FairnessFigures `json:"fairness,omitempty"`
	// OtherLines counts the lines of a log that were no events.
	OtherLines int `json:"other_lines,omitempty"`
	// SetupError is the error in which every attempt of a trial ended, if none was
	// granted. That is no verdict on the lock.
	SetupError string `json:"-"`
	// Visualization is Porcupine's HTML page of the first window that fails
	// exclusion, or nil if none does.
	Visualization []byte `json:"-"`
}

// Result is the judgement of one check.
type Result struct {
	Verdict Verdict `json:"verdict"`
	// Gates says whether this check has a say in the history's verdict.
	Gates bool `json:"gates"`
	// Reason says why the check was skipped or is inconclusive.
	Reason string `json:"reason,omitempty"`
	// Violations counts them all; Witnesses shows the first few.
	Violations int       `json:"violations,omitempty"`
	Witnesses  []Witness `json:"witnesses,omitempty"`
}

// Witness is the evidence for one violation.
type Witness struct {
	// Summary is one sentence that names the workers and the key.
	Summary string `json:"summary"`
	// Lines tell the story in at most nine lines: who held what and when, the
	// tokens, the faults in force and the lines of the history.
	Lines []string `json:"lines"`
	Key   string   `json:"key"`
	// StartNS and EndNS bound the violation itself.
	StartNS int64 `json:"start_ns"`
	EndNS   int64 `json:"end_ns"`
	// Spans are the holds and waits involved, for drawing a timeline.
	Spans []Span `json:"spans,omitempty"`
}

// Span is a time in which a worker held a key or waited for it.
type Span struct {
	Worker  string `json:"worker"`
	Holding bool   `json:"holding"`
	StartNS int64  `json:"start_ns"`
	EndNS   int64  `json:"end_ns"`
	Token   uint64 `json:"token,omitempty"`
}

// FairnessFigures say how evenly a lock served its workers.
type FairnessFigures struct {
	// Overtakes counts the grants that went past a worker which had asked
	// clearly earlier, and OvertakeShare is their share of all grants.
	Overtakes     int     `json:"overtakes"`
	OvertakeShare float64 `json:"overtake_share"`
	LongestWaitNS int64   `json:"longest_wait_ns"`
	// FewestGrants and MostGrants are those of the worst and best served worker.
	FewestGrants int `json:"fewest_grants"`
	MostGrants   int `json:"most_grants"`
}

// Doubt takes back a check's failure, for a reason that lies outside the history.
func (r *Report) Doubt(check, reason string) {
	result := r.Checks[check]
	if len(result.Witnesses) > 0 {
		reason = result.Witnesses[0].Summary + ", but " + reason
	}
	r.Checks[check] = Result{Verdict: Inconclusive, Gates: result.Gates, Reason: reason}
	if result.Gates {
		r.conclude(nil, nil)
	}
}

func (r Result) unearned(check string) string { return check + " is required, but " + r.Reason }

// SplitDoubts parts those that only say that a required check had nothing to judge from the rest.
func (r Report) SplitDoubts() (unjudged map[string]string, others []string) {
	unjudged, others = map[string]string{}, slices.Clone(r.Doubts)
	for check, result := range r.Checks {
		if i := slices.Index(others, result.unearned(check)); i >= 0 {
			unjudged[check] = others[i]
			others = slices.Delete(others, i, i+1)
		}
	}
	return unjudged, others
}

// conclude sets the verdict: a violation outranks a doubt, and a doubt a pass.
// A check that was asked for by name does not pass by being skipped.
func (r *Report) conclude(doubts, required []string) {
	for _, check := range allChecks {
		switch result := r.Checks[check]; {
		case !result.Gates:
		case result.Verdict == Fail:
			r.Verdict = Fail
			return
		case result.Verdict == Inconclusive && !slices.Contains(doubts, result.Reason):
			doubts = append(doubts, check+": "+result.Reason)
		case result.Verdict == Skipped && (!slices.Contains(defaultGates, check) || names(required, check)):
			doubts = append(doubts, result.unearned(check))
		}
	}
	r.Verdict, r.Doubts = Pass, doubts
	if len(doubts) > 0 {
		r.Verdict = Inconclusive
	}
}
