//go:build linux && amd64

package wallclock_test

import (
	"bytes"
	"debug/elf"
	_ "embed"
	"encoding/binary"
	"errors"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"lockbench/internal/child"
	"lockbench/internal/testbed"
	"lockbench/internal/wallclock"
)

var (
	//go:embed testdata/probe.py
	pythonProbe string
	//go:embed testdata/Probe.java
	javaProbe []byte
)

// stepsAlone steps a client's clock, and checks that ours and a sibling's stay as they are.
func stepsAlone(t *testing.T, cmd *exec.Cmd) {
	start := time.Now()
	client, sibling := startProbe(t, cmd), startProbe(t, self("probe"))
	must(t, wallclock.Check(client.pid))
	client.expect(t, 0)
	for _, offset := range []time.Duration{
		0, time.Hour, time.Hour, -90*time.Minute - 999_999_999, 0, 1500 * time.Millisecond, -1, 400_000 * time.Hour, 0,
	} {
		client.step(t, offset)
		must(t, wallclock.Check(client.pid))
		client.expect(t, offset)
		sibling.expect(t, 0)
		if now := time.Now(); (now.Round(0).Sub(start) - now.Sub(start)).Abs() > time.Minute {
			t.Fatalf("an offset of %s moved the parent's clock", offset)
		}
	}
}

func need(t *testing.T, program string) {
	t.Helper()
	_, err := exec.LookPath(program)
	testbed.Need(t, err)
}

func TestStepsAGoClient(t *testing.T) {
	if !ranAsNobody(t) {
		stepsAlone(t, self("probe"))
	}
}

func TestStepsAPythonClient(t *testing.T) {
	need(t, "/usr/bin/python3")
	if !ranAsNobody(t) {
		stepsAlone(t, child.Command("/usr/bin/python3", "-I", "-c", pythonProbe))
	}
}

func TestStepsAJavaClient(t *testing.T) {
	need(t, "javac")
	if !ranAsNobody(t) {
		source := filepath.Join(t.TempDir(), "Probe.java")
		must(t, os.WriteFile(source, javaProbe, 0o600))
		stepsAlone(t, child.Command("java", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData", source))
	}
}

// Most of this probe's threads are stopped inside the vDSO, in the kernel's code or in ours.
func TestThreadsInTheMiddleOfAReadingGoOn(t *testing.T) {
	busy := startProbe(t, self("busy"))
	for round := range 30 {
		offset := time.Duration(round%3-1) * busyStep
		busy.step(t, offset)
		busy.expect(t, offset)
	}
}

func refused(t *testing.T, err error, reason string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), reason) {
		t.Errorf("got %v, want a refusal with %q", err, reason)
	}
}

func bothRefuse(t *testing.T, pid int, reason string) {
	t.Helper()
	refused(t, wallclock.Check(pid), reason)
	refused(t, wallclock.Set(pid, time.Hour), reason)
}

func TestRefusesOurselves(t *testing.T) {
	threads, err := os.ReadDir("/proc/self/task")
	must(t, err)
	for _, thread := range threads[:2] {
		pid, err := strconv.Atoi(thread.Name())
		must(t, err)
		bothRefuse(t, pid, "own process")
	}
	bothRefuse(t, os.Getpid(), "own process")
}

func TestRefusesAProcessThatHasGone(t *testing.T) {
	cmd := child.Command("/bin/true")
	must(t, cmd.Run())
	bothRefuse(t, cmd.Process.Pid, "no such process")
}

func TestRefusalLeavesTheClockAlone(t *testing.T) {
	p := startProbe(t, self("probe"))
	refused(t, wallclock.Set(p.pid, time.Hour), "has not stopped")
	stop(t, p.pid)
	refused(t, wallclock.Set(p.pid, math.MaxInt64), "the year would be")
	refused(t, wallclock.Set(p.pid, -time.Since(time.Unix(-1, 0))), "the year would be")
	must(t, syscall.Kill(p.pid, syscall.SIGCONT))
	p.expect(t, 0)
}

func TestRefusesAProcessThatMayNotBeDebugged(t *testing.T) {
	if !ranAsNobody(t) {
		bothRefuse(t, startProbe(t, self("shielded")).pid, "may not debug")
	}
}

func TestRefusesA32BitProcess(t *testing.T) {
	const base, headers = 0x8048000, 52 + 32
	code := []byte{0xb8, 29, 0, 0, 0, 0xcd, 0x80, 0xeb, 0xf7} // pause, for ever
	size := uint32(headers + len(code))
	var program bytes.Buffer
	must(t, errors.Join(
		binary.Write(&program, binary.LittleEndian, elf.Header32{
			Ident: [16]byte{0x7f, 'E', 'L', 'F', 1, 1, 1}, Type: uint16(elf.ET_EXEC), Machine: uint16(elf.EM_386),
			Version: 1, Entry: base + headers, Phoff: 52, Ehsize: 52, Phentsize: 32, Phnum: 1,
		}),
		binary.Write(&program, binary.LittleEndian, elf.Prog32{
			Type: uint32(elf.PT_LOAD), Vaddr: base, Filesz: size, Memsz: size, Flags: uint32(elf.PF_R | elf.PF_X),
		}),
	))
	path := filepath.Join(t.TempDir(), "pause")
	must(t, os.WriteFile(path, append(program.Bytes(), code...), 0o700))
	cmd := child.Command(path)
	if err := cmd.Start(); err != nil {
		t.Skipf("this kernel runs no 32-bit program: %v", err)
	}
	t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	stop(t, cmd.Process.Pid)
	bothRefuse(t, cmd.Process.Pid, "32-bit")
}
