// Package locktest puts a lock on trial from go test. It takes the servers as
// an argument, so importing it compiles no client library but the user's own.
package locktest

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"lockbench/checker"
	"lockbench/cluster"
	"lockbench/internal/inert"
	"lockbench/lock"
	"lockbench/results"
	"lockbench/results/report"
	"lockbench/rig"
	"lockbench/scenario"
	"lockbench/trial"
)

// Scenario has a field for each flag of bench run.
type Scenario = scenario.Scenario

// SeedVariable is the environment variable that replays a plan of faults.
const SeedVariable = "LOCKBENCH_SEED"

// Run starts the service, hammers the lock under every fault that applies, and
// fails the test unless it passes every check: an inconclusive trial fails it
// too. The edits change the scenario first. Everything that Run starts is gone
// when it returns.
//
// To freeze and kill clients for real, Run starts the test binary again, which
// runs the same test up to this call. So what the test does before it must be
// harmless to do twice, and must build the same lock each time.
func Run(t testing.TB, service cluster.Service, factory lock.Factory, edits ...func(*Scenario)) {
	t.Helper()
	s := scenario.Default()
	s.Nemesis, s.FailFast = []string{"all"}, true
	judge(t, s, service, factory, edits)
}

// Benchmark times the lock with no faults, for three seconds unless the edits
// say otherwise, and reports throughput and percentiles. The lock is checked
// all the while, and a wrong one fails the benchmark. Use -count to repeat it.
func Benchmark(b *testing.B, service cluster.Service, factory lock.Factory, edits ...func(*Scenario)) {
	b.Helper()
	s := scenario.Default()
	s.Duration = 3 * time.Second
	trials := judge(b, s, service, factory, edits)
	if b.Failed() || len(trials) == 0 {
		return
	}
	if len(trials) > 1 {
		b.Fatal("a benchmark is one trial; use b.Run for each number of workers, and -count to repeat")
	}
	t := trials[0]
	b.ReportMetric(float64(time.Second)/t.Throughput, "ns/op")
	b.ReportMetric(t.Throughput, "acquisitions/s")
	b.ReportMetric(float64(t.AcquireNS.P50), "p50-ns")
	b.ReportMetric(float64(t.AcquireNS.P99), "p99-ns")
	b.ReportMetric(float64(t.AcquireNS.P999), "p999-ns")
}

func judge(t testing.TB, s Scenario, service cluster.Service, factory lock.Factory, edits []func(*Scenario)) []results.Trial {
	t.Helper()
	call := newCall(t, factory)
	if call.serveIfChild(factory) {
		return nil
	}
	for _, edit := range edits {
		edit(&s)
	}
	if text := os.Getenv(SeedVariable); text != "" {
		var err error
		if s.Seed, err = strconv.ParseInt(text, 10, 64); err != nil {
			t.Fatal(tell(fmt.Sprintf("%s takes one whole number, not %q", SeedVariable, text)))
		}
	}
	ctx := untilEnd(t)
	series, err := trial.Prepare(ctx, s, []rig.Subject{{Name: "lock", Service: service, Factory: factory, Drivers: call.drivers}})
	if err != nil {
		t.Fatal(tell(err.Error()))
	}
	series.Command = call.replay(s.Seed)
	dir, err := os.MkdirTemp(t.ArtifactDir(), "run")
	if err != nil {
		t.Fatal(err)
	}
	summary, err := series.Run(ctx, dir)
	if err != nil {
		t.Error(tell(err.Error()))
	}
	if err := report.WriteAll(dir, summary); err != nil {
		t.Error(err)
	}
	if summary.Verdict != checker.Pass {
		t.Error("the lock did not pass\n" + findings(summary))
	} else if _, isBenchmark := t.(*testing.B); !isBenchmark || findings(summary) != "" {
		passed := fmt.Sprintf("seed %d: %s\n%s\n", s.Seed, summary.Sentence(), strings.Join(summary.NotTried(), "\n"))
		t.Log(strings.TrimSpace(tell(passed) + findings(summary)))
	}
	return summary.Trials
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
	if test, ok := t.(*testing.T); ok {
		if deadline, ok := test.Deadline(); ok {
			var stop context.CancelFunc
			ctx, stop = context.WithDeadline(ctx, deadline.Add(-min(15*time.Second, time.Until(deadline)/4)))
			t.Cleanup(stop)
		}
	}
	return ctx
}

// tell makes a message fit for the log of go test, which may be that of a CI job.
func tell(message string) string { return inert.Text(results.InGo(message)) }

// findings tells of each trial that has any, also of a violation that s.Allow lets pass.
func findings(summary *results.Summary) string {
	var text strings.Builder
	for _, t := range summary.Trials {
		if t.Verdict != checker.Pass || len(t.Findings()) > 0 {
			_ = results.WriteTrialText(&text, t) // a Builder takes everything
		}
	}
	if text.Len() == 0 && summary.Verdict == checker.Pass {
		return ""
	}
	return tell(text.String()) + "To replay the same faults, and keep the history and report.html:\n  " + inert.Text(summary.Command)
}

// exactly is the pattern that selects one test.
func exactly(name string) string {
	levels := strings.Split(name, "/")
	for i, level := range levels {
		levels[i] = "^" + regexp.QuoteMeta(level) + "$"
	}
	return strings.Join(levels, "/")
}
