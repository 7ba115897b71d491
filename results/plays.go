package results

import (
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"lockbench/checker"
	"lockbench/history"
	"lockbench/results/diagram"
	"lockbench/results/internal/words"
)

const (
	// MostShown is how many scripts of a lock have a play shown, for each verdict.
	MostShown = 50
	// MostHistories is how many more plays of a lock are saved for not passing.
	MostHistories = 100
	// FewScripts is the most for which a play is shown even if there is nothing wrong with it.
	FewScripts = 3
	// The merged report has this many witnesses for a check, and doubts in all.
	mostWitnesses, mostDoubts = 3, 10
)

// Plays gathers the plays of one lock into a trial. It saves some as they come, and keeps
// of each script only its counts and the play to show. It is not safe for concurrent use.
type Plays struct {
	dir   string
	trial Trial
	// scripts go with the trial's Played.
	scripts []gathered
	// shown counts the plays that were saved to be shown, and kept the others.
	shown, kept map[checker.Verdict]int
}

// gathered is what Played has no place for.
type gathered struct {
	steps int
	// tells is the highest rank of any play.
	tells int
	// failures counts the plays in which each check failed.
	failures map[string]int
}

// NewPlays begins on a trial that has its Recipe, its Dir, which must exist within the
// run's folder dir, and its scripts in Played, with all their plays as Unplayed.
func NewPlays(dir string, t Trial) *Plays {
	t.Played, t.Checks = slices.Clone(t.Played), map[string]checker.Result{}
	return &Plays{
		dir: dir, trial: t, scripts: make([]gathered, len(t.Played)),
		shown: map[checker.Verdict]int{}, kept: map[checker.Verdict]int{},
	}
}

// Add takes one play of the script with this index. It is counted even if it cannot be saved.
func (p *Plays) Add(script int, header history.Header, events []history.Event, report checker.Report) error {
	t, played, ran := &p.trial, &p.trial.Played[script], header.Trial
	t.Scripts, played.Unplayed, p.scripts[script].steps = t.Scripts+1, played.Unplayed-1, len(ran.Script)
	t.Workers, t.Model = max(t.Workers, ran.Workers), report.Model
	t.LeaseNS, t.Sides, t.Load, t.Setup = ran.LeaseNS, ran.Sides, ran.Load, ran.Setup
	switch report.Verdict {
	case checker.Pass:
		played.Passed++
	case checker.Fail:
		played.Failed++
	default:
		played.Inconclusive++
	}
	p.merge(script, report)

	shows := p.shows(script, &Play{Report: report, Hang: header.Hang})
	if !shows && !p.keeps(report.Verdict) {
		return nil
	}
	name := fmt.Sprintf("%s.%d.%s", stem(played.Script), played.Plays(), report.Verdict)
	play, err := SavePlay(p.dir, path.Join(t.Dir, name), header, events, report)
	if shows {
		played.Shown = play
	}
	return err
}

// SavePlay writes a play's history and diagram within the run's folder dir, under a name that it
// adds their extensions to. It returns the play also with an error.
func SavePlay(dir, name string, header history.Header, events []history.Event, report checker.Report) (*Play, error) {
	report.Visualization = nil
	play := &Play{report, name + ".jsonl.zst", diagram.Draw(header, events, report), header.Hang}
	if err := history.Save(filepath.Join(dir, play.History), header, events); err != nil {
		return play, err
	}
	page := words.Page{}
	page.Drawing(play.Diagram)
	writeHang(&page, play)
	return play, os.WriteFile(filepath.Join(dir, name+".txt"), []byte(page.String()), 0o644)
}

// shows says whether a play is to stand for its script, and takes away one that tells less.
func (p *Plays) shows(script int, play *Play) bool {
	tells := play.tells()
	if tells <= p.scripts[script].tells {
		return false
	}
	p.scripts[script].tells, p.trial.Played[script].Shown = tells, nil
	if tells == 1 && len(p.scripts) > FewScripts || p.shown[play.Verdict] == MostShown {
		return false
	}
	p.shown[play.Verdict]++
	return true
}

// keeps says whether a play that is not shown is saved all the same.
func (p *Plays) keeps(verdict checker.Verdict) bool {
	keeps := p.kept[checker.Fail]+p.kept[checker.Inconclusive] < MostHistories
	if verdict == checker.Pass {
		keeps = p.shown[verdict]+p.kept[verdict] == 0
	}
	if keeps {
		p.kept[verdict]++
	}
	return keeps
}

// tells ranks a play by how much there is to say of it, from 1.
func (p *Play) tells() int {
	switch {
	case p.Verdict == checker.Fail && p.Hang != nil:
		return 5
	case p.Verdict == checker.Fail:
		return 4
	case p.Verdict != checker.Pass:
		return 3
	case len(p.Findings()) > 0:
		return 2
	}
	return 1
}

// severity orders the verdicts of one check. One that passed in some plays and
// had nothing to judge in others has passed.
var severity = []checker.Verdict{checker.Skipped, checker.Pass, checker.Inconclusive, checker.Fail}

func (p *Plays) merge(script int, report checker.Report) {
	t := &p.trial
	t.StalledHolders += report.StalledHolders
	t.LostUpdates += report.LostUpdates
	for _, doubt := range report.Doubts {
		if len(t.Doubts) < mostDoubts {
			t.Doubts = appendNew(t.Doubts, t.Played[script].Name+": "+doubt)
		}
	}
	for name, check := range report.Checks {
		t.Checks[name] = mergeCheck(t.Checks[name], check)
		if check.Verdict == checker.Fail {
			if p.scripts[script].failures == nil {
				p.scripts[script].failures = map[string]int{}
			}
			p.scripts[script].failures[name]++
		}
	}
}

// mergeCheck adds what a check said of one more play.
func mergeCheck(merged, check checker.Result) checker.Result {
	if slices.Index(severity, check.Verdict) > slices.Index(severity, merged.Verdict) {
		merged = checker.Result{Verdict: check.Verdict, Gates: check.Gates, Reason: check.Reason}
	}
	if check.Verdict == checker.Fail {
		merged.Violations += check.Violations
		room := mostWitnesses - len(merged.Witnesses)
		merged.Witnesses = append(merged.Witnesses, check.Witnesses[:min(room, len(check.Witnesses))]...)
	}
	return merged
}

// Trial sums up the plays. Call it once, last.
func (p *Plays) Trial() Trial {
	t := p.trial
	t.Verdict, t.Failures = checker.Pass, []Failure{}
	unplayed := 0
	for i, played := range t.Played {
		t.Verdict, unplayed = Worse(t.Verdict, played.Verdict()), unplayed+played.Unplayed
		for _, name := range slices.Sorted(maps.Keys(p.scripts[i].failures)) {
			t.Failures = append(t.Failures, Failure{
				Check: name, Script: played.Script, Steps: p.scripts[i].steps,
				Failed: p.scripts[i].failures[name], Replays: played.Plays(), Gates: t.Checks[name].Gates,
			})
		}
	}
	if unplayed > 0 {
		t.Doubts = append(t.Doubts, fmt.Sprintf("only %d of %d plays were made", t.Scripts, t.Scripts+unplayed))
	}
	if t.Verdict == checker.Fail {
		t.Doubts = nil
	}
	t.Notes = notesOn(&t)
	return t
}
