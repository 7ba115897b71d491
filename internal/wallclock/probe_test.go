//go:build linux && amd64

package wallclock_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"lockbench/internal/child"
	"lockbench/internal/recipetest"
	"lockbench/internal/wallclock"
)

const (
	roleVariable = "WALLCLOCK_TEST_ROLE"
	// thisProgram leads to the test binary even for a user who may not enter its folder.
	thisProgram = "/proc/self/exe"
	nobody      = 65534
)

var must = recipetest.Must

// TestMain lets the test binary play the Go probe.
func TestMain(m *testing.M) {
	switch os.Getenv(roleVariable) {
	case "":
		m.Run()
		return
	case "shielded":
		if err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0); err != nil {
			panic(err)
		}
	case "busy":
		for range 6 {
			go readTheClockForever()
		}
	}
	start := time.Now()
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		var timeval syscall.Timeval
		if err := syscall.Gettimeofday(&timeval); err != nil {
			panic(err)
		}
		fmt.Println(int64(time.Since(start)), "now", time.Now().UnixNano(), 1, "gettimeofday", timeval.Nano(), 1000)
	}
}

// busyStep divides every offset of the busy probe, which panics at a reading that fits no such offset.
const busyStep = 1000 * time.Hour

func readTheClockForever() {
	start := time.Now()
	for {
		before := time.Since(start)
		wall := time.Now().Round(0).Sub(start)
		after := time.Since(start)
		offset := (wall - before).Round(busyStep)
		if wall-offset < before-time.Minute || wall-offset > after+time.Minute {
			panic(fmt.Sprintf("the wall clock is %s on after %s", wall, after))
		}
	}
}

func self(role string) *exec.Cmd {
	cmd := child.Command(thisProgram)
	cmd.Env = append(os.Environ(), roleVariable+"="+role, "GOMAXPROCS=7")
	return cmd
}

// ranAsNobody runs the test anew without privileges if this process has them, and then the caller returns.
func ranAsNobody(t *testing.T) bool {
	t.Helper()
	if os.Geteuid() != 0 {
		return false
	}
	cmd := child.Command(thisProgram, "-test.v", "-test.run=^"+t.Name()+"$")
	cmd.Dir, cmd.Env = "/", append(os.Environ(), "GORACE=atexit_sleep_ms=0", "TMPDIR=/tmp")
	cmd.SysProcAttr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	if output, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(output), "--- PASS: "+t.Name()) {
		t.Fatalf("as nobody: %v\n%s", err, output)
	}
	return true
}

// probe is a process that tells the time: see testdata/probe.py.
type probe struct {
	pid     int
	ask     io.Writer
	answers *bufio.Reader
	// monotonic is its first answer, given between asked and answered.
	monotonic       time.Duration
	asked, answered time.Time
}

func launch(t *testing.T, cmd *exec.Cmd) int {
	t.Helper()
	must(t, cmd.Start())
	t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	return cmd.Process.Pid
}

func startProbe(t *testing.T, cmd *exec.Cmd) *probe {
	t.Helper()
	stdin, inErr := cmd.StdinPipe()
	stdout, outErr := cmd.StdoutPipe()
	must(t, errors.Join(inErr, outErr))
	cmd.Stderr = os.Stderr
	p := &probe{pid: launch(t, cmd), ask: stdin, answers: bufio.NewReader(stdout)}
	p.expect(t, 0)
	return p
}

// expect checks that each reading lies between the question and the answer, however long those took.
func (p *probe) expect(t *testing.T, offset time.Duration) {
	t.Helper()
	asked := time.Now()
	_, askErr := fmt.Fprintln(p.ask)
	line, err := p.answers.ReadString('\n')
	answered := time.Now()
	must(t, errors.Join(askErr, err))

	words := strings.NewReader(strings.TrimSpace(line))
	var monotonic time.Duration
	_, err = fmt.Fscan(words, &monotonic)
	must(t, err)
	if p.asked.IsZero() {
		p.monotonic, p.asked, p.answered = monotonic, asked, answered
	} else if passed := monotonic - p.monotonic; passed < asked.Sub(p.answered) || passed > answered.Sub(p.asked) {
		t.Errorf("at an offset of %s, the monotonic clock went on by %s in %s", offset, passed, answered.Sub(p.asked))
	}
	for more := true; more; more = words.Len() > 0 {
		var name string
		var wall int64
		var resolution time.Duration
		_, err = fmt.Fscan(words, &name, &wall, &resolution)
		must(t, err)
		if read := time.Unix(0, wall); read.Before(asked.Add(offset-resolution)) || read.After(answered.Add(offset)) {
			t.Errorf("%s is off by %s, want %s", name, read.Sub(asked), offset)
		}
	}
}

func stop(t *testing.T, pid int) {
	t.Helper()
	must(t, syscall.Kill(pid, syscall.SIGSTOP))
	must(t, child.AwaitStop(t.Context(), pid))
}

func (p *probe) step(t *testing.T, offset time.Duration) {
	t.Helper()
	stop(t, p.pid)
	must(t, wallclock.Set(p.pid, offset))
	must(t, syscall.Kill(p.pid, syscall.SIGCONT))
}
