package locktest

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"lockbench/checker"
	"lockbench/lanes"
	"lockbench/results"
	"lockbench/verify"
)

// longestSearch bounds one that has no s.Duration. With the few lanes of s.Connect, or
// the single one of a lock whose keys block each other, it could take hours.
const longestSearch = 4 * time.Minute

var errTooSlow = errors.New("the search would take too long")

// search saves the script of each finding that fails the lock. It is skipped if it
// has nothing against the lock, but left something untried.
func (j *job) search(t testing.TB) (result, string) {
	if err := lanes.Unsearchable(&j.trials.Scenario); err != nil {
		return leaveToTrial(t, "It knows only mutexes whose workers have a client each.", "")
	}
	spare := j.spareTime()
	if spare < time.Second {
		return leaveToTrial(t, "The -timeout of go test leaves no time for it.", "")
	}
	ctx, stop := context.WithCancelCause(j.ctx)
	defer stop(nil)
	request := verify.Request{Scenario: j.scenario.WithoutFairness()}
	advice := "For a whole search, leave out s.Duration."
	switch given := j.scenario.Duration; {
	case spare < given || given == 0 && spare < verify.UsualSearch:
		request.Scenario.Duration, advice = spare, "For a whole search, give go test a longer -timeout."
	case given == 0:
		began, limit := time.Now(), min(spare, longestSearch)
		advice = "To search for longer, set s.Duration, and a -timeout to match."
		request.OnProgress = func(p verify.Progress) {
			if isHopeless(p.Standing, time.Since(began), limit) {
				stop(errTooSlow)
			}
		}
	}
	prepared, err := verify.Prepare(ctx, request, j.subjects)
	if err != nil {
		return failed, tell(err.Error())
	}
	dir := runFolder(t)
	summary, err := prepared.Run(ctx, dir)
	again := seeded(t, j.scenario.Seed)
	saves := j.saveFindings(dir, summary, again)
	err = errors.Join(err, writeReports(dir, summary, again))
	text := describe(summary) + tell(saves)
	doubted := func(c results.Case) bool { return c.Verdict == checker.Inconclusive && isSuspect(c.Shown) }
	switch {
	case err != nil:
		return failed, tell(err.Error()) + "\n" + text
	case summary.Verdict == checker.Pass:
		return passed, text
	case summary.Verdict == checker.Fail || j.ctx.Err() != nil || slices.ContainsFunc(summary.Cases(), doubted):
		return failed, "the lock did not pass\n" + text
	case len(summary.Trials) > 0 && !slices.ContainsFunc(summary.Trials[0].Search.Coverage, isPartial):
		advice = "Its doubts say why."
	}
	return leaveToTrial(t, advice, "\n"+text)
}

// spareTime is what a search may take of the time until the deadline, so that the trial still fits.
func (j *job) spareTime() time.Duration {
	deadline, has := j.ctx.Deadline()
	left, trials := time.Until(deadline), j.hammerTime()
	if !has || left < trials { // then only a search can pass
		return math.MaxInt64
	}
	const forServers = 15 * time.Second
	return left - trials*5/4 - forServers
}

// isHopeless says that a search with nothing to show will not, at its pace, end within the limit.
func isHopeless(s verify.Standing, elapsed, limit time.Duration) bool {
	return s.Findings == 0 && elapsed > verify.UsualSearch && s.Enumerated < s.ToEnumerate &&
		float64(s.Enumerated)/float64(s.ToEnumerate) < float64(elapsed)/float64(limit)
}

func isPartial(c results.ScriptCoverage) bool { return c.Played < c.Planned }

// isSuspect says that a play has what may be a violation, which no trial could clear up.
// One that merely had nothing to judge, as often with s.Require, is not.
func isSuspect(play *results.Play) bool {
	return play != nil && slices.ContainsFunc(slices.Collect(maps.Values(play.Checks)), func(check checker.Result) bool {
		return check.Gates && (check.Verdict == checker.Fail || check.Verdict == checker.Inconclusive)
	})
}

// leaveToTrial also speaks up without -v, where the log of a skipped test is dropped.
func leaveToTrial(t testing.TB, advice, details string) (result, string) {
	note := "the search is incomplete, so a pass rests on the trial alone. " + advice
	if !testing.Verbose() {
		fmt.Fprintln(os.Stderr, tell("locktest: "+t.Name()+": "+note))
	}
	return skipped, note + details
}

// saveFindings puts a go test command in the place of each of bench replay, and says
// what was saved. A script that cannot be saved is a finding all the same.
func (j *job) saveFindings(dir string, summary *results.Summary, searchAgain string) (text string) {
	for _, t := range summary.Searches() {
		for i := range t.Search.Doubts {
			if doubt := &t.Search.Doubts[i]; doubt.Command != "" {
				doubt.Command = searchAgain
			}
		}
		for _, f := range t.Failures {
			if f.Command = searchAgain; !f.Gates {
				continue
			}
			if path, err := j.save(filepath.Join(dir, f.Script), f); err != nil {
				text += fmt.Sprintf("\nThe script could not be saved: %v\nTo have it played first, put its steps in %s.", err, path)
			} else {
				f.Command = command(j.caller, j.nameOf(stem(path)))
				text += "\nThe script is saved as " + path + ", and is played first from now on. Commit it."
			}
		}
	}
	return text
}
