package benchmarks

import (
	"bufio"
	"errors"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"syscall"
	"testing"
	"time"

	"lockbench/history"
)

// shape describes a history in which all workers wait all the time.
type shape struct {
	model                string
	holds, workers, keys int
	// together is how many hold at once. With rw they read, and each hundredth hold is a writer's.
	together int
	// overlap has one hold too many near the end, and noLock all the time.
	overlap, noLock         bool
	barging, unknown, stuck bool
}

func (s shape) write(path string) (events int) {
	file := must(os.Create(path))
	out, random := bufio.NewWriter(file), rand.New(rand.NewPCG(1, 1))
	header := history.Header{Trial: &history.Trial{Workers: s.workers + 1, LeaseNS: int64(2 * time.Second)}}
	must(out.Write(must(history.AppendHeader(nil, header))))
	keys := make([]string, s.workers+1)
	add := func(worker int, op history.Op, outcome history.Type, grant history.Event) {
		if op == history.Acquire && outcome == history.Invoke {
			keys[worker] = "a" + strconv.Itoa(random.IntN(s.keys))
		}
		events++
		e := history.Event{Time: int64(events) * 50_000, Worker: worker, Op: op, Type: outcome, Key: keys[worker], Token: grant.Token, Mode: grant.Mode}
		must(out.Write(must(history.AppendEvent(out.AvailableBuffer(), &e))))
	}
	ask := func(worker int) { add(worker, history.Acquire, history.Invoke, history.Event{}) }
	var holders []int
	releaseDownTo := func(left int) {
		for ; len(holders) > left; holders = holders[1:] {
			outcome := history.OK
			if s.unknown && random.IntN(200) == 0 {
				outcome = history.Info
			}
			add(holders[0], history.Release, history.Invoke, history.Event{})
			add(holders[0], history.Release, outcome, history.Event{})
			ask(holders[0])
		}
	}
	if s.stuck {
		ask(s.workers)
	}
	for worker := range s.workers {
		ask(worker)
	}
	for hold := range s.holds {
		worker, others, grant := hold%s.workers, max(s.together, 1)-1, history.Event{Token: uint64(hold + 1)}
		if s.barging {
			worker = random.IntN(s.workers)
		}
		if s.model == "rw" {
			if grant.Mode = history.Read; hold%100 == 0 {
				grant.Mode = history.Write
			}
			if hold%100 <= 1 {
				others = 0
			}
		}
		if s.noLock || s.overlap && hold == s.holds-100 {
			others++
		}
		releaseDownTo(others)
		add(worker, history.Acquire, history.OK, grant)
		holders = append(holders, worker)
	}
	releaseDownTo(0)
	add(0, history.End, history.OK, history.Event{})
	must(0, errors.Join(out.Flush(), file.Close()))
	return events
}

// BenchmarkCheck times the whole of bench check on a plain file on disk.
func BenchmarkCheck(b *testing.B) {
	const million = 1_000_000
	bench := build(b)
	for _, c := range []struct {
		name string
		shape
	}{
		{"10k-overlap", shape{holds: 10_000, workers: 64, keys: 1, overlap: true}},
		{"50k-legal", shape{holds: 50_000, workers: 64, keys: 1}},
		{"100k-legal", shape{holds: 100_000, workers: 64, keys: 1}},
		{"1M-legal", shape{holds: million, workers: 64, keys: 1}},
		{"1M-overlap", shape{holds: million, workers: 64, keys: 1, overlap: true}},
		{"1M-all-overlap", shape{holds: million, workers: 64, keys: 1, noLock: true}},
		{"1M-barging", shape{holds: million, workers: 64, keys: 1, barging: true}},
		{"1M-unknown-releases", shape{holds: million, workers: 64, keys: 1, unknown: true}},
		{"1M-1024-workers", shape{holds: million, workers: 1024, keys: 1}},
		{"1M-10000-keys", shape{holds: million, workers: 64, keys: 10_000}},
		{"1M-stuck-waiter", shape{holds: million, workers: 64, keys: 1, stuck: true}},
		{"100k-rw", shape{model: "rw", holds: 100_000, workers: 64, keys: 1, together: 32}},
		{"1M-rw", shape{model: "rw", holds: million, workers: 64, keys: 1, together: 32}},
		{"100k-semaphore", shape{model: "semaphore:8", holds: 100_000, workers: 64, keys: 1, together: 8}},
		{"1M-semaphore", shape{model: "semaphore:8", holds: million, workers: 64, keys: 1, together: 8}},
		{"1M-semaphore-all-over", shape{model: "semaphore:8", holds: million, workers: 64, keys: 1, together: 8, noLock: true}},
	} {
		b.Run(c.name, func(b *testing.B) {
			path := filepath.Join(b.TempDir(), "history.jsonl")
			events, want := c.write(path), 0
			if c.overlap || c.noLock {
				want = 1
			}
			b.Run("bench", func(b *testing.B) {
				timeProcess(b, max(5, 250_000/c.holds), events, want, func() *exec.Cmd { return exec.Command(string(bench), "check", "--model="+c.model, path) })
			})
			if c.holds <= 50_000 {
				b.Run("porcupine", func(b *testing.B) { timeProcess(b, 3, events, want, func() *exec.Cmd { return plainPorcupine(path) }) })
			}
		})
	}
}

// timeProcess reports the median time of some runs, and the most memory that one took.
func timeProcess(b *testing.B, runs, events, wantCode int, command func() *exec.Cmd) {
	var peaksKB []int64
	took := seconds(runs, func() time.Duration {
		cmd, start := command(), time.Now()
		output, err := cmd.CombinedOutput()
		took := time.Since(start)
		if cmd.ProcessState.ExitCode() != wantCode {
			b.Fatalf("want exit code %d, got %v: %s", wantCode, err, output)
		}
		peaksKB = append(peaksKB, cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
		return took
	})
	peakKB := slices.Max(peaksKB)
	if runtime.GOOS == "darwin" {
		peakKB /= 1024 // it counts bytes
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(1000*took, "ms")
	b.ReportMetric(float64(events)/took/1e6, "Mevents/s")
	b.ReportMetric(float64(peakKB)/1024, "peak-MB")
}
