package trend

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/jedib0t/go-pretty/v6/text"
	"golang.org/x/sync/errgroup"

	"lockbench/results"
	"lockbench/results/internal/words"
)

// Run is a stored run.
type Run struct {
	// Path is its folder, or its summary if that was named.
	Path    string            `json:"path"`
	Started time.Time         `json:"started"`
	Labels  map[string]string `json:"labels,omitempty"`

	// summary is fit for others to read. drivers are their whole commands, which are not.
	summary *results.Summary
	drivers []string
	// undated says that Started is only the time of a file.
	undated bool
}

// Name is the run's labels and its path.
func (r *Run) Name() string {
	if len(r.Labels) == 0 {
		return r.Path
	}
	return r.labelled(slices.Sorted(maps.Keys(r.Labels)), math.MaxInt) + " (" + r.Path + ")"
}

// labelled gives those of the named labels that the run has, with their values cut to a width.
func (r *Run) labelled(names []string, width int) string {
	var pairs []string
	for _, name := range names {
		if value, has := r.Labels[name]; has {
			pairs = append(pairs, name+"="+text.Snip(words.Printable(value), width, "…"))
		}
	}
	return strings.Join(pairs, " ")
}

// Omission is a run, or a lock in one, that is in no series.
type Omission struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
	Detail string `json:"detail,omitempty"`
}

// read returns each run that has the labels once, oldest first, and notes what it leaves out.
func (t *Trend) read(ctx context.Context, paths []string, labels map[string]string) ([]*Run, error) {
	found, err := t.find(ctx, paths)
	if err != nil {
		return nil, err
	}
	all, errs := make([]*Run, len(found)), make([]error, len(found))
	var loading errgroup.Group
	loading.SetLimit(runtime.GOMAXPROCS(0))
	for i, path := range found {
		loading.Go(func() error {
			if ctx.Err() == nil {
				all[i], errs[i] = load(path)
			}
			return context.Cause(ctx)
		})
	}
	if err := loading.Wait(); err != nil {
		return nil, err
	}

	var runs []*Run
	originals := map[string]string{}
	for i, r := range all {
		if errs[i] != nil {
			t.leaveOut(found[i], "unreadable", errs[i].Error())
		} else if reason := r.unfit(labels); reason != "" {
			t.leaveOut(r.Path, reason, "")
		} else if identity := r.identity(); originals[identity] != "" {
			t.leaveOut(r.Path, "a copy of another run", "it repeats "+originals[identity])
		} else {
			runs, originals[identity] = append(runs, r), r.Path
		}
	}
	// Of two paths that differ in a number, the shorter has the lower.
	slices.SortFunc(runs, func(a, b *Run) int {
		return cmp.Or(a.Started.Compare(b.Started), len(a.Path)-len(b.Path), strings.Compare(a.Path, b.Path))
	})
	if undated := slices.DeleteFunc(slices.Clone(runs), func(r *Run) bool { return !r.undated }); len(undated) > 0 {
		t.Notes = append(t.Notes, fmt.Sprintf("Dated only by the time of %s, which copying may have changed: %s, such as %s.",
			results.SummaryFile, words.Plural(len(undated), "run"), undated[0].Path))
	}
	return runs, nil
}

func (t *Trend) leaveOut(path, reason, detail string) {
	t.LeftOut = append(t.LeftOut, Omission{path, reason, detail})
}

// find lists the runs in and below the paths. It follows a link to a run, but looks
// below none that it was not given. Of several ways to one run, it keeps the first that is no link.
func (t *Trend) find(ctx context.Context, paths []string) ([]string, error) {
	var direct, linked []string
	for _, root := range paths {
		info, err := os.Stat(root)
		if err != nil {
			return nil, err
		}
		if !info.IsDir() {
			direct = append(direct, root)
			continue
		}
		err = fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
			switch path := filepath.Join(root, name); {
			case err != nil:
				t.leaveOut(path, "unreadable", err.Error())
			case entry.Name() == results.SummaryFile && !entry.IsDir():
				direct = append(direct, filepath.Dir(path))
			case entry.Type() == fs.ModeSymlink && summaryOf(path) != path:
				if _, err := os.Stat(summaryOf(path)); err == nil {
					linked = append(linked, path)
				}
			}
			return context.Cause(ctx)
		})
		if err != nil {
			return nil, err
		}
	}
	seen := map[string]bool{}
	return slices.DeleteFunc(append(direct, linked...), func(path string) bool {
		absolute, _ := filepath.Abs(summaryOf(path))
		file, _ := filepath.EvalSymlinks(absolute) // loading it will say what is wrong
		file = cmp.Or(file, path)
		again := seen[file]
		seen[file] = true
		return again
	}), nil
}

// summaryOf returns the file that a folder or a file stands for.
func summaryOf(path string) string {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return filepath.Join(path, results.SummaryFile)
	}
	return path
}

func load(path string) (*Run, error) {
	file := summaryOf(path)
	info, err := os.Stat(file)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() { // reading a pipe might never end
		return nil, errors.New(file + " is not a plain file")
	}
	s, err := results.Load(file)
	if err != nil {
		return nil, err
	}
	r := &Run{Path: path, Started: s.Started, Labels: map[string]string{}, summary: s.Public(), drivers: driversOf(s.Command)}
	for name, value := range s.Labels {
		r.Labels[strings.ToLower(name)] = value
	}
	if r.Started.IsZero() { // an earlier release's
		name := filepath.Base(filepath.Dir(file))
		r.Started, err = time.ParseInLocation(results.FolderTime, name[:min(len(name), len(results.FolderTime))], time.Local)
		if r.undated = err != nil; r.undated {
			r.Started = info.ModTime().Truncate(time.Second)
		}
	}
	return r, nil
}

// unfit says why the whole run is left out, or is empty.
func (r *Run) unfit(labels map[string]string) string {
	s := r.summary
	if command := strings.Fields(s.Command); len(command) > 1 && command[0] == "bench" && command[1] != "run" {
		return "from bench " + command[1]
	}
	if len(s.Trials) == 0 && s.Started.IsZero() { // under way, or killed
		return unfinished
	}
	if slices.ContainsFunc(s.Trials, func(t results.Trial) bool { return t.Scripted() || t.Setup.Machine == "" }) {
		return "not timed by bench run"
	}
	for name, value := range labels {
		if !strings.EqualFold(r.Labels[name], value) {
			return "without the labels asked for"
		}
	}
	return ""
}

// identity is the same for a run and its copies, also for one that bench check has judged again.
func (r *Run) identity() string {
	trials := make([]string, len(r.summary.Trials))
	for i, t := range r.summary.Trials {
		trials[i] = fmt.Sprint(t.Dir, t.Seed, t.Figures)
	}
	slices.Sort(trials)
	return fmt.Sprint(r.summary.Started.UTC(), r.Labels, trials)
}
