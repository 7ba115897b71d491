package benchmarks

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// inconclusive is the exit code in which a comparison of very short trials may end.
const inconclusive = 3

// holds writes a history of eight workers in turn, as the format prints each event.
func holds(b *testing.B, name string, count int, print func(at time.Time, worker int, op, outcome string) string) string {
	var text bytes.Buffer
	at := time.Date(2026, 1, 2, 0, 0, 0, 0, time.UTC)
	for hold := range count {
		for _, op := range []string{"acquire", "release"} {
			for _, outcome := range []string{"invoke", "ok"} {
				at = at.Add(time.Millisecond)
				text.WriteString(print(at, hold%8, op, outcome) + "\n")
			}
		}
	}
	path := filepath.Join(b.TempDir(), name)
	must(0, os.WriteFile(path, text.Bytes(), 0o644))
	return path
}

func logLine(at time.Time, worker int, op, outcome string) string {
	return fmt.Sprintf(`{"time":%q,"worker":"web-%d","op":%q,"type":%q,"key":"job"}`, at.Format(time.RFC3339Nano), worker, op, outcome)
}

func ednEntry(at time.Time, worker int, op, outcome string) string {
	return fmt.Sprintf("{:type :%s, :f :%s, :value nil, :process %d, :time %d}", outcome, op, worker, at.UnixNano())
}

func jsonEntry(at time.Time, worker int, op, outcome string) string {
	return fmt.Sprintf(`{"type":%q,"f":%q,"value":null,"process":%d,"time":%d}`, outcome, op, worker, at.UnixNano())
}

// BenchmarkCommands times each command on an input of the usual size and of ten
// times that: a run of 10 or 100 trials, or a file of 10,000 or 100,000 holds.
func BenchmarkCommands(b *testing.B) {
	bench := build(b)
	runs := map[int]string{}
	for _, scale := range []int{1, 10} {
		runs[scale], _ = bench.run(b, "--recipe=memory", "--hold=0", "--warmup=0s", "--duration=100ms", "--rate=50000", "--repeat", fmt.Sprint(10*scale))
	}
	for _, c := range []struct {
		name string
		args func(scale int) []string
	}{
		{"help", func(int) []string { return []string{"--help"} }},
		{"check-run", func(scale int) []string { return []string{"check", runs[scale]} }},
		{"report", func(scale int) []string { return []string{"report", runs[scale]} }},
		{"compare", func(scale int) []string { return []string{"compare", runs[scale], runs[scale]} }},
		{"check-log", func(scale int) []string {
			return []string{"check", "--skew=500us", holds(b, "log.jsonl", 10_000*scale, logLine)}
		}},
		{"jepsen-edn", func(scale int) []string { return []string{"check", holds(b, "h.edn", 10_000*scale, ednEntry)} }},
		{"jepsen-json", func(scale int) []string { return []string{"check", holds(b, "h.json", 10_000*scale, jsonEntry)} }},
	} {
		b.Run(c.name, func(b *testing.B) {
			b.ReportMetric(0, "ns/op")
			for _, scale := range []int{1, 10} {
				args := c.args(scale)
				b.ReportMetric(1000*seconds(5, func() time.Duration { return bench.time(b, args, inconclusive) }), fmt.Sprintf("ms/%dx", scale))
			}
		})
	}
}
