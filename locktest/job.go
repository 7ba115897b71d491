package locktest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"lockbench/cluster"
	"lockbench/internal/inert"
	"lockbench/lock"
	"lockbench/results"
	"lockbench/results/report"
	"lockbench/rig"
	"lockbench/trial"
)

// job is what the parts of one call share.
type job struct {
	ctx      context.Context
	scenario Scenario
	subjects []rig.Subject
	trials   *trial.Series
	// caller is the test that made the call, and folder has its saved scripts.
	caller testing.TB
	folder string
	// suffix is @2 for the second call in a test, and so on. It ends the names of the
	// folder and the subtests.
	suffix string
}

// newJob refuses a bad scenario before anything starts. It returns nil in a copy of the test binary.
func newJob(t testing.TB, s Scenario, service cluster.Service, factory lock.Factory, edits []func(*Scenario)) *job {
	t.Helper()
	call := newCall(t, factory)
	if call.serveIfChild(factory) {
		return nil
	}
	for _, edit := range edits {
		edit(&s)
	}
	var err error
	if text := os.Getenv(SeedVariable); text != "" {
		if s.Seed, err = strconv.ParseInt(text, 10, 64); err != nil {
			t.Fatal(tell(fmt.Sprintf("%s takes one whole number, not %q", SeedVariable, text)))
		}
	}
	j := &job{ctx: untilEnd(t), scenario: s, caller: t}
	j.subjects = []rig.Subject{{Name: "lock", Service: service, Factory: factory, Drivers: call.drivers}}
	if n := count(t, t.Name()); n > 1 {
		j.suffix = fmt.Sprint("@", n)
	}
	j.folder = folderOf(t.Name()) + j.suffix
	j.trials, err = trial.Prepare(j.ctx, s, j.subjects)
	// What was enough for a test must stay so when there are more kinds of fault.
	if short, ok := errors.AsType[*trial.TooShortError](err); ok {
		s.Duration = short.Shortest
		j.trials, err = trial.Prepare(j.ctx, s, j.subjects)
	}
	if err != nil {
		t.Fatal(tell(err.Error()))
	}
	return j
}

// result is how a part ended.
type result int

const (
	// skipped is neither a pass nor a failure: the part was not selected, or settled nothing.
	skipped result = iota
	passed
	failed
)

// part runs a subtest, or calls the function in place where t has none. A type that
// wraps a *testing.T gets none either, since their failures would go past it.
func (j *job) part(t testing.TB, name string, do func(testing.TB) (result, string)) (r result) {
	t.Helper()
	run := func(t testing.TB) {
		t.Helper()
		r = failed // if the lock's own code ends the test
		var text string
		if r, text = do(t); r == failed {
			t.Error(text)
		} else {
			t.Log(text)
		}
	}
	test, hasSubtests := t.(*testing.T)
	if !hasSubtests {
		run(t)
		return r
	}
	test.Run(name+j.suffix, func(t *testing.T) {
		t.Helper()
		if run(t); r == skipped {
			t.SkipNow()
		}
	})
	return r
}

// nameOf is the name of the test that runs a part.
func (j *job) nameOf(part string) string {
	if _, hasSubtests := j.caller.(*testing.T); hasSubtests {
		return j.caller.Name() + "/" + part + j.suffix
	}
	return j.caller.Name()
}

// runFolder is kept only with go test -artifacts.
func runFolder(t testing.TB) string {
	dir, err := os.MkdirTemp(t.ArtifactDir(), "run")
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

// writeReports gives a run the command of its test, and saves it for -artifacts.
func writeReports(dir string, summary *results.Summary, command string) error {
	summary.Command = command
	return errors.Join(summary.Save(dir), report.WriteAll(dir, summary))
}

// describe is what bench would print of a search or a replay.
func describe(summary *results.Summary) string {
	var text strings.Builder
	_ = results.WriteText(&text, summary, results.Style{}) // a Builder takes everything
	return tell(strings.TrimSpace(text.String()))
}

// tell makes a message fit for the log of go test, which may be that of a CI job.
func tell(message string) string {
	var text strings.Builder
	for line := range strings.Lines(message) {
		// The test's own flags in a command are not those of bench.
		prose, args, found := strings.Cut(line, " -args ")
		if text.WriteString(results.InGo(prose)); found {
			text.WriteString(" -args " + args)
		}
	}
	return inert.Text(text.String())
}

// untilEnd ends on Ctrl-C or SIGTERM, and early enough before the deadline of go test,
// which would panic past all cleaning up.
func untilEnd(t testing.TB) context.Context {
	ending := []os.Signal{os.Interrupt, syscall.SIGTERM}
	caught := make(chan os.Signal, 1)
	signal.Notify(caught, ending...)
	// A write to a closed pipe, by any test, must not kill the binary while it has servers.
	pipe := make(chan os.Signal, 1)
	signal.Notify(pipe, syscall.SIGPIPE)
	ctx, stopWatching := signal.NotifyContext(t.Context(), ending...)
	t.Cleanup(func() {
		stopWatching()
		signal.Stop(caught)
		signal.Stop(pipe)
		if len(caught) > 0 { // all is cleaned up, so the test binary may now end of it
			_ = syscall.Kill(os.Getpid(), (<-caught).(syscall.Signal))
		}
	})
	if test, ok := t.(interface{ Deadline() (time.Time, bool) }); ok {
		if deadline, ok := test.Deadline(); ok {
			var stop context.CancelFunc
			ctx, stop = context.WithDeadline(ctx, deadline.Add(-min(15*time.Second, time.Until(deadline)/4)))
			t.Cleanup(stop)
		}
	}
	return ctx
}
