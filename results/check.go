package results

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"lockbench/checker"
	"lockbench/history/track"
)

// Check judges and measures saved histories. The paths are the files of one
// history, or one folder: a trial's or a run's. Unless out is "", the trials'
// files go to that new folder, in which the caller is to save the summary.
func Check(ctx context.Context, paths []string, options checker.Options, out string) (*Summary, error) {
	sources, s, err := find(paths)
	if err != nil {
		return nil, err
	}
	for i, source := range sources {
		t, m, err := source.check(ctx, options)
		// Claimed only now, so that a mistake in the input does not use the folder up.
		if err == nil && out != "" && i == 0 {
			err = claim(out)
		}
		if err == nil && out != "" {
			dir := filepath.Join(out, cmp.Or(source.dir, "history"))
			if err = os.Mkdir(dir, 0o755); err == nil {
				err = t.writeFiles(dir, m)
			}
		}
		if err != nil {
			return nil, err
		}
		s.Add(t)
	}
	// Folders sort repeat 10 before repeat 2.
	slices.SortStableFunc(s.Trials, func(a, b Trial) int { return cmp.Compare(a.Repeat, b.Repeat) })
	return s, nil
}

// source is the files of one history, and the name of its trial's folder if it has one.
type source struct {
	paths []string
	dir   string
}

func (s source) check(ctx context.Context, options checker.Options) (Trial, *meter, error) {
	var m *meter
	report, err := checker.CheckFiles(ctx, s.paths, options, func(t *track.Tracker) { m = newMeter(t) })
	if err != nil {
		return Trial{}, nil, err
	}
	t := conclude(report, m)
	name := filepath.Base(s.paths[0])
	if len(s.paths) > 1 {
		name = fmt.Sprint(len(s.paths), " files")
		if options.Skew == 0 {
			t.Notes = append(t.Notes, "The files' clocks were taken to agree exactly; if they may not, give --skew.")
		}
	}
	t.Recipe, t.Dir = cmp.Or(t.Recipe, s.dir, name), s.dir
	t.LeaseNS = cmp.Or(int64(options.Lease), t.LeaseNS)
	return t, m, nil
}

// find lists the histories that the paths stand for, and begins their summary.
func find(paths []string) ([]source, *Summary, error) {
	dir := paths[0]
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return []source{{paths: paths}}, &Summary{}, nil //nolint:nilerr // Opening the file will say what is wrong.
	}
	if len(paths) > 1 {
		return nil, nil, fmt.Errorf("%s is a folder: name one folder, or the files of one history", dir)
	}
	if trial, found := trialIn(dir); found {
		return []source{trial}, &Summary{}, nil
	}
	return findTrials(dir)
}

// findTrials looks in a run's folder. Its histories cannot tell that the run
// was cut short or has lost a trial, but its summary can.
func findTrials(dir string) ([]source, *Summary, error) {
	earlier, err := Load(dir)
	if errors.Is(err, fs.ErrNotExist) {
		earlier, err = &Summary{}, nil
	}
	if err != nil {
		return nil, nil, fmt.Errorf("%w; to do without the summary, name a trial's folder", err)
	}
	if len(earlier.Assessed) > 0 {
		return nil, nil, fmt.Errorf("%s is from bench assess, which holds several runs: name one of %s", dir, filepath.Join(dir, "*", "*"))
	}
	if earlier.IsSearch() {
		return nil, nil, fmt.Errorf(
			"%s is from bench verify, which keeps only the plays of findings and doubts: name one of %s",
			dir, filepath.Join(dir, "*", "*.jsonl.zst"))
	}
	if earlier.IsReplay() {
		return nil, nil, fmt.Errorf("%s is the folder of a replay, which keeps only some of its plays: name one of %s",
			dir, filepath.Join(dir, earlier.Trials[0].Dir, "*.jsonl.zst"))
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, nil, err
	}
	var names []string
	for _, t := range earlier.Trials {
		names = appendNew(names, t.Dir)
	}
	listed := len(names)
	for _, entry := range entries {
		names = appendNew(names, entry.Name())
	}
	var sources []source
	s := &Summary{Error: earlier.Error, Command: earlier.Command, Started: earlier.Started, Labels: earlier.Labels}
	for i, name := range names {
		if trial, found := trialIn(filepath.Join(dir, name)); found && filepath.IsLocal(name) {
			sources = append(sources, trial)
		} else if i < listed {
			s.Error = "the history of " + name + " is missing"
		}
	}
	if len(sources) == 0 {
		return nil, nil, fmt.Errorf("%s is not the folder of a run or a trial, for it has no %s: name the history's files", dir, HistoryFile)
	}
	return sources, s, nil
}

func trialIn(dir string) (source, bool) {
	path := filepath.Join(dir, HistoryFile)
	_, err := os.Stat(path)
	absolute, _ := filepath.Abs(dir) // So that "." has a name.
	return source{[]string{path}, filepath.Base(absolute)}, err == nil
}
