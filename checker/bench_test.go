package checker

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"syscall"
	"testing"
	"time"

	"lockbench/history"
)

// TestMain lets a benchmark check a file in a process of its own, so that its
// time and peak memory are those of a whole command.
func TestMain(m *testing.M) {
	switch path := os.Getenv("BENCHMARK_HISTORY"); os.Getenv("BENCHMARK_CHECKER") {
	case "lockbench":
		fmt.Print(must(CheckFiles(context.Background(), []string{path}, Options{}, nil)).Checks[Exclusion].Verdict)
	case "porcupine":
		fmt.Print(plainVerdict(path))
	default:
		m.Run()
	}
}

// plainVerdict gives Porcupine the benefit of our reader.
func plainVerdict(path string) Verdict {
	reader, whole := must(history.Open([]string{path}, history.OpenOptions{})), newPlain()
	for events, err := reader.Next(); !errors.Is(err, io.EOF); events, err = reader.Next() {
		whole.feed(must(events, err))
	}
	if whole.linearizable() {
		return Pass
	}
	return Fail
}

// shape describes a history in which all workers wait all the time.
type shape struct {
	holds, workers, keys             int
	overlap, barging, unknown, stuck bool
	noLock                           bool
}

func (s shape) write(path string) (events int) {
	file := must(os.Create(path))
	out, random := bufio.NewWriter(file), rand.New(rand.NewPCG(1, 1))
	must(out.Write(must(history.AppendHeader(nil, trialHeader(s.workers+1)))))
	keys := make([]string, s.workers+1)
	add := func(worker int, op history.Op, outcome history.Type, token int) {
		if op == history.Acquire && outcome == history.Invoke {
			keys[worker] = "a" + strconv.Itoa(random.IntN(s.keys))
		}
		events++
		e := history.Event{Time: int64(events) * 50_000, Worker: worker, Op: op, Type: outcome, Key: keys[worker], Token: uint64(token)}
		must(out.Write(must(history.AppendEvent(out.AvailableBuffer(), &e))))
	}
	release := func(worker int) {
		outcome := history.OK
		if s.unknown && random.IntN(100) == 0 {
			outcome = history.Info
		}
		add(worker, history.Release, history.Invoke, 0)
		add(worker, history.Release, outcome, 0)
		add(worker, history.Acquire, history.Invoke, 0)
	}
	if s.stuck {
		add(s.workers, history.Acquire, history.Invoke, 0)
	}
	for worker := range s.workers {
		add(worker, history.Acquire, history.Invoke, 0)
	}
	for hold, lingering := 0, -1; hold < s.holds; hold++ {
		worker := hold % s.workers
		if s.barging {
			worker = random.IntN(s.workers)
		}
		add(worker, history.Acquire, history.OK, hold+1)
		if lingering >= 0 {
			release(lingering)
		}
		if lingering = worker; !s.noLock && (!s.overlap || hold != s.holds-100) {
			lingering = -1
			release(worker)
		}
	}
	add(0, history.End, history.OK, 0)
	must(0, errors.Join(out.Flush(), file.Close()))
	return events
}

// BenchmarkCheckFile times a process that checks a plain file on disk.
func BenchmarkCheckFile(b *testing.B) {
	const million = 1_000_000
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
	} {
		b.Run(c.name, func(b *testing.B) {
			path := filepath.Join(b.TempDir(), "history.jsonl")
			events, want := c.write(path), Pass
			if c.overlap || c.noLock {
				want = Fail
			}
			b.Run("lockbench", func(b *testing.B) { timeProcess(b, "lockbench", path, events, want) })
			if c.holds <= 50_000 {
				b.Run("porcupine", func(b *testing.B) { timeProcess(b, "porcupine", path, events, want) })
			}
		})
	}
}

func timeProcess(b *testing.B, checker, path string, events int, want Verdict) {
	var cpu time.Duration
	var peakKB int64
	for b.Loop() {
		command := exec.CommandContext(b.Context(), must(os.Executable()))
		command.Env = append(os.Environ(), "BENCHMARK_CHECKER="+checker, "BENCHMARK_HISTORY="+path)
		if got, err := command.CombinedOutput(); err != nil || Verdict(got) != want {
			b.Fatalf("want %s, got %s: %v", want, got, err)
		}
		cpu += command.ProcessState.UserTime() + command.ProcessState.SystemTime()
		peakKB = max(peakKB, command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
	}
	if runtime.GOOS == "darwin" {
		peakKB /= 1024 // it counts bytes
	}
	b.ReportMetric(float64(events*b.N)/b.Elapsed().Seconds(), "events/s")
	b.ReportMetric(float64(cpu)/float64(events*b.N), "cpu-ns/event")
	b.ReportMetric(float64(peakKB)/1024, "peak-MB")
}
