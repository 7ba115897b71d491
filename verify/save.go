package verify

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/jedib0t/go-pretty/v6/text"

	"lockbench/checker/model"
	"lockbench/lanes"
	"lockbench/replay"
	"lockbench/results"
	"lockbench/rig"
	"lockbench/script"
)

// The folders of a run's scripts. They are apart, so that --accept can name that of the findings.
const (
	findingsFolder = "findings"
	doubtsFolder   = "doubts"
)

// runFolder numbers the findings and the doubts of a run across its locks.
type runFolder struct {
	dir              string
	findings, doubts int
}

// save keeps the scripts and plays of a hunt, which ended in huntErr, and sums it up.
// What cannot be saved is in the trial all the same.
func (r *runFolder) save(hunt Hunt, outcome Outcome, huntErr error) (_ results.Trial, err error) {
	t := searchTrial(hunt, outcome)
	for _, f := range outcome.Findings {
		failure, saveErr := r.saveFinding(hunt.Layout, f)
		t.Failures, err = append(t.Failures, failure), cmp.Or(err, saveErr)
	}
	doubts := outcome.Doubts
	if huntErr != nil && len(doubts) == 0 {
		doubts = []Doubt{{Text: "the search ended in an error"}}
	}
	for _, d := range doubts {
		doubt, saveErr := r.saveDoubt(hunt.Layout, d)
		t.Search.Doubts, err = append(t.Search.Doubts, doubt), cmp.Or(err, saveErr)
	}
	t = results.JudgeSearch(t).WithUnclosed(outcome.Unclosed)
	for _, file := range outcome.Needless {
		t.Notes = append(t.Notes, "The accepted script "+file.Path+" no longer fails, and so accepts nothing.")
	}
	return t, err
}

// searchTrial has all of an outcome but its findings and doubts.
func searchTrial(hunt Hunt, outcome Outcome) results.Trial {
	name, s := hunt.Layout.Subject.Name, hunt.Layout.Scenario
	t := results.Trial{
		Recipe: name, Dir: name, Seed: s.Seed, Nemesis: s.Nemesis, Untried: outcome.Untried,
		Scripts: outcome.Scripts, SearchNS: int64(outcome.Search),
		Search: &results.Search{Coverage: []results.ScriptCoverage{}},
	}
	t.Checks = outcome.Checks
	if ran := outcome.Trial; ran != nil {
		t.Workers, t.LeaseNS, t.Load, t.Setup = ran.Workers, ran.LeaseNS, ran.Load, ran.Setup
		t.Model = cmp.Or(ran.Model, model.Mutex.Name)
	}
	if outcome.LeastMargin != nil {
		t.LeastMarginNS = new(int64(*outcome.LeastMargin))
	}
	if hunt.Shard.Of > 1 {
		t.Search.Shard = fmt.Sprintf("%d/%d", hunt.Shard.Index, hunt.Shard.Of)
	}
	for _, c := range outcome.Coverage {
		t.Search.Coverage = append(t.Search.Coverage, results.ScriptCoverage(c))
	}
	return t
}

func (r *runFolder) saveFinding(lock rig.Layout, f Finding) (results.Failure, error) {
	r.findings++
	file := path.Join(findingsFolder, strconv.Itoa(r.findings)+".yaml")
	evidence, err := r.saveScript(file, f.Script, f.Play,
		f.Check+" ("+f.Kind+")", "Likely cause: "+f.Why, "Usual fix: "+f.Fix)
	times := 1
	if f.Failed < f.Replays { // one play may well pass
		times = f.Replays
	}
	evidence.Command = r.replayCommand(lock, file, times)
	return results.Failure{
		Check: f.Check, Script: file, Steps: len(f.Script.Steps), Failed: f.Failed, Replays: f.Replays, Gates: f.Gates,
		Diagnosis: &results.Diagnosis{
			Also: f.Also, Kind: f.Kind, Cause: f.Why, Fix: f.Fix, FoundNS: int64(f.Found), Accepted: f.Accepted, Evidence: evidence,
		},
	}, err
}

func (r *runFolder) saveDoubt(lock rig.Layout, d Doubt) (_ results.Doubt, err error) {
	doubt := results.Doubt{Text: lock.Secrets.Blank(d.Text)}
	if d.Play != nil {
		r.doubts++
		doubt.Script = path.Join(doubtsFolder, strconv.Itoa(r.doubts)+".yaml")
		doubt.Evidence, err = r.saveScript(doubt.Script, d.Script, *d.Play, "Doubt: "+doubt.Text)
		doubt.Command = r.replayCommand(lock, doubt.Script, Replays)
	}
	return doubt, err
}

// saveScript writes a script below some comments, and a play's history and diagram beside it.
func (r *runFolder) saveScript(
	file string, s script.Script, play lanes.Play, comments ...string,
) (results.Evidence, error) {
	dirErr := os.MkdirAll(filepath.Join(r.dir, path.Dir(file)), 0o755)
	scriptErr := os.WriteFile(filepath.Join(r.dir, file), append(yamlComments(comments), s.YAML()...), 0o644)
	shown, playErr := results.SavePlay(r.dir, strings.TrimSuffix(file, ".yaml"), play.Header, play.Events, play.Report)
	return results.Evidence{Lines: s.Lines(), Shown: shown}, cmp.Or(dirErr, errors.Join(scriptErr, playErr))
}

func yamlComments(paragraphs []string) (comments []byte) {
	const width = 98
	for _, paragraph := range paragraphs {
		// YAML takes no control character, not even in a comment.
		words := strings.FieldsFunc(paragraph, func(r rune) bool { return !strconv.IsGraphic(r) || r == ' ' })
		for line := range strings.Lines(text.WrapSoft(strings.Join(words, " "), width)) {
			comments = fmt.Appendln(comments, "#", strings.TrimSpace(line))
		}
	}
	return comments
}

// replayCommand plays a saved script on this lock alone.
func (r *runFolder) replayCommand(lock rig.Layout, file string, times int) string {
	s := *lock.Scenario
	if s.Duration, s.FailFast = 0, false; !lock.Setting(anyWorkers).BriefHolds {
		s.Nemesis = nil // it would change nothing in a play
	}
	if name := lock.Subject.Name; slices.Contains(s.Recipes, name) {
		s.Recipes, s.Drivers, s.Backend = []string{name}, nil, lock.Subject.Backend
	} else {
		s.Recipes = nil
	}
	return replay.Request{Scenario: s, Paths: []string{filepath.Join(r.dir, file)}, Times: times}.Command()
}
