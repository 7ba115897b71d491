package benchmarks

import (
	"errors"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"lockbench/results"
)

// binary is the path of bench, as users call it.
type binary string

func build(b *testing.B) binary {
	path := filepath.Join(b.TempDir(), "bench")
	if output, err := exec.Command("go", "build", "-o", path, "lockbench/cmd/bench").CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, output)
	}
	return binary(path)
}

// time runs one command, which must end with one of the exit codes or with 0.
func (bench binary) time(b *testing.B, args []string, codes ...int) time.Duration {
	start := time.Now()
	output, err := exec.CommandContext(b.Context(), string(bench), args...).CombinedOutput()
	took := time.Since(start)
	if exit, ok := errors.AsType[*exec.ExitError](err); err != nil && (!ok || !slices.Contains(codes, exit.ExitCode())) {
		b.Fatalf("bench %q: %v\n%s", args, err, output)
	}
	return took
}

// run is bench run, which must pass. It returns the run's folder.
func (bench binary) run(b *testing.B, args ...string) (dir string, took time.Duration) {
	dir = filepath.Join(b.TempDir(), "run")
	return dir, bench.time(b, append([]string{"run", "--quiet", "--out", dir}, args...))
}

// seconds is the median of several timings.
func seconds(times int, measure func() time.Duration) float64 {
	var all []float64
	for range times {
		all = append(all, measure().Seconds())
	}
	return results.Median(all)
}
