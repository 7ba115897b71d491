package locktest

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"testing"

	"lockbench/cause"
	"lockbench/checker"
	"lockbench/history"
	"lockbench/lanes"
	"lockbench/nemesis"
	"lockbench/replay"
	"lockbench/results"
	"lockbench/rig"
	"lockbench/script"
)

// playSaved plays each saved script as a part, and says whether none failed.
func (j *job) playSaved(t testing.TB) bool {
	t.Helper()
	paths, err := savedScripts(j.folder)
	if err != nil {
		t.Error(tell(err.Error()))
		return false
	}
	sound := true
	for _, path := range paths {
		played := j.part(t, stem(path), func(t testing.TB) (result, string) { return j.play(t, path) })
		if sound = sound && played != failed; j.ctx.Err() != nil && !sound {
			break
		}
	}
	return sound
}

// play skips a script that says nothing of the lock as it is now: its fault is no
// longer listed, or a step no longer happens, as may well be once the bug is mended.
func (j *job) play(t testing.TB, path string) (result, string) {
	files, err := script.Load(path)
	if err != nil {
		return failed, tell(err.Error())
	}
	if err := j.refusal(files[0].Script); err != nil {
		return skipped, tell(fmt.Sprintf("%s is not played: %v", path, err))
	}
	request := replay.Request{Scenario: j.scenario.WithoutLoad().WithoutFairness(), Paths: []string{path}}
	request.Scenario.FailFast = true
	if len(j.scenario.Connect) == 0 {
		request.Lanes = lanes.Few // among more, a rare failure might be put down to load
	}
	if request.Times, err = playsOf(path); err != nil || request.Times < 1 || request.Times > replay.MaxTimes {
		return failed, tell(fmt.Sprintf(`%s: "# plays:" takes a number from 1 to %d`, path, replay.MaxTimes))
	}
	prepared, err := replay.Prepare(j.ctx, request, j.subjects)
	if err != nil {
		return failed, tell(err.Error())
	}
	dir := runFolder(t)
	summary, err := prepared.Run(j.ctx, dir)
	err = errors.Join(err, writeReports(dir, summary, command(t, t.Name())))
	switch {
	case err != nil:
		return failed, tell(err.Error()) + "\n" + describe(summary)
	case summary.Verdict == checker.Fail:
		return failed, tell("the lock fails "+path+"\n"+explain(dir, files[0].Script, summary.Trials[0].Played[0].Shown)) +
			"\n" + describe(summary)
	case j.ctx.Err() != nil || isSuspect(summary.Trials[0].Played[0].Shown):
		return failed, describe(summary)
	case summary.Verdict != checker.Pass:
		return skipped, describe(summary)
	case len(summary.Trials[0].Failures) > 0: // of a check that does not gate
		return passed, describe(summary)
	}
	return passed, tell(summary.Sentence())
}

// refusal says why a script is not for this test: it has a fault that is not listed, or cannot apply.
func (j *job) refusal(s script.Script) error {
	faults, _ := nemesis.Parse(j.scenario.Nemesis) // newJob has checked the scenario
	layouts, err := rig.Sketch(&j.trials.Scenario, j.subjects)
	if err != nil {
		return err
	}
	return cmp.Or(faults.Permits(s), lanes.Check(layouts[0], s))
}

// explain gives the steps of a failed play, and its causes. Those in the file may be out of date.
func explain(dir string, s script.Script, play *results.Play) string {
	text := "  steps:\n"
	for _, step := range s.Lines() {
		text += "    - " + step + "\n"
	}
	header, events, err := readHistory(filepath.Join(dir, play.History))
	if err != nil {
		return text + "  Its cause cannot be told: " + err.Error() + "\n"
	}
	var told string
	for _, c := range cause.Of(header, events, play.Report) {
		if play.Checks[c.Check].Gates && c.Why != told {
			text, told = text+"  Likely cause: "+c.Why+"\n  Usual fix: "+c.Fix+"\n", c.Why
		}
	}
	return text
}

func readHistory(path string) (_ history.Header, events []history.Event, _ error) {
	reader, err := history.Open([]string{path}, history.OpenOptions{})
	if err != nil {
		return history.Header{}, nil, err
	}
	defer reader.Close()
	for err == nil {
		var some []history.Event
		some, err = reader.Next()
		events = append(events, some...)
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return reader.Header(), events, err
}
