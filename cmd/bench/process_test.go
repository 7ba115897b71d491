package main

import (
	"bytes"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"lockbench/internal/recipetest"
	"lockbench/internal/testbed"
	"lockbench/results"
)

// asBench makes the test binary act as bench, also where bench starts itself.
const asBench = "LOCKBENCH_TEST_AS_BENCH"

var must = recipetest.Must

func TestMain(m *testing.M) {
	if os.Getenv(asBench) != "" {
		main()
	}
	os.Exit(m.Run())
}

// benchProcess is bench as a real process, with folders of its own.
type benchProcess struct {
	t        *testing.T
	cmd      *exec.Cmd
	out, tmp string
	stdout   bytes.Buffer

	mu     sync.Mutex
	stderr bytes.Buffer
}

// newRun prepares bench run, which start or finish then starts.
func newRun(t *testing.T, args ...string) *benchProcess {
	t.Helper()
	return newCommand(t, "run", args...)
}

func newCommand(t *testing.T, command string, args ...string) *benchProcess {
	t.Helper()
	// Servers run as another user, who cannot enter t.TempDir.
	tmp, err := os.MkdirTemp("", "bench-test-")
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(tmp)) })
	must(t, os.Chmod(tmp, 0o755))
	p := &benchProcess{t: t, tmp: tmp, out: filepath.Join(t.TempDir(), "résultats 1")}
	// A run that hangs fails its own test, and not the whole package's.
	ctx, cancel := context.WithTimeout(t.Context(), 4*time.Minute)
	t.Cleanup(cancel)
	p.cmd = exec.CommandContext(ctx, self(t), append([]string{command, "--out", p.out}, args...)...)
	p.cmd.Env = append(os.Environ(), asBench+"=1", "TMPDIR="+tmp, "GITHUB_STEP_SUMMARY=", "GORACE=atexit_sleep_ms=0")
	p.cmd.Stdout, p.cmd.Stderr = &p.stdout, p
	return p
}

func self(t *testing.T) string {
	path, err := os.Executable()
	must(t, err)
	return path
}

func (p *benchProcess) Write(text []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.stderr.Write(text)
}

func (p *benchProcess) said() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.stderr.String()
}

// start returns once bench has said the text.
func (p *benchProcess) start(until string) *benchProcess {
	p.t.Helper()
	must(p.t, p.cmd.Start())
	testbed.Eventually(p.t, "bench says "+until, func() bool { return strings.Contains(p.said(), until) })
	return p
}

// finish waits for the exit code and the texts, on either stream.
func (p *benchProcess) finish(code int, texts ...string) *benchProcess {
	p.t.Helper()
	if p.cmd.Process == nil {
		must(p.t, p.cmd.Start())
	}
	if err := p.cmd.Wait(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		p.t.Fatal(err)
	}
	output := p.said() + p.stdout.String()
	if got := p.cmd.ProcessState.ExitCode(); got != code {
		p.t.Fatalf("exit code %d, want %d:\n%s", got, code, output)
	}
	for _, text := range texts {
		if !strings.Contains(output, text) {
			p.t.Errorf("the output lacks %q:\n%s", text, output)
		}
	}
	if code >= 0 {
		p.expectNothingLeft()
	}
	return p
}

func (p *benchProcess) summary() *results.Summary {
	p.t.Helper()
	summary, err := results.Load(p.out)
	must(p.t, err)
	return summary
}

// servers are the processes that run in this run's temporary folder.
func (p *benchProcess) servers() (servers []*process.Process) {
	all, err := process.Processes()
	must(p.t, err)
	for _, candidate := range all {
		if cwd, _ := candidate.Cwd(); strings.HasPrefix(cwd, p.tmp+"/") {
			servers = append(servers, candidate)
		}
	}
	return servers
}

func (p *benchProcess) expectNothingLeft() {
	p.t.Helper()
	testbed.Eventually(p.t, "the servers have gone", func() bool { return len(p.servers()) == 0 })
	if left, _ := filepath.Glob(filepath.Join(p.tmp, "*")); len(left) > 0 {
		p.t.Errorf("left behind: %v", left)
	}
}
