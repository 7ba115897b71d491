package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/shirou/gopsutil/v4/process"

	"lockbench/checker"
	"lockbench/cluster"
	"lockbench/internal/testbed"
)

// recheck has bench check judge what an unfinished run recorded, which never passes.
func (p *benchProcess) recheck() {
	p.t.Helper()
	check := newRun(p.t)
	check.cmd.Args = []string{"bench", "check", p.out}
	check.finish(3)
}

// containers lists the containers and networks that the process made.
func (p *benchProcess) containers() (made []string) {
	p.t.Helper()
	for _, kind := range [][]string{{"container", "ls", "--all"}, {"network", "ls"}} {
		listing, err := exec.Command("docker", append(kind, "--format", `{{.Label "lockbench.owner"}}`)...).Output()
		must(p.t, err)
		for _, owner := range strings.Fields(string(listing)) {
			if strings.Contains(owner, fmt.Sprintf(".%d-", p.cmd.Process.Pid)) {
				made = append(made, kind[0])
			}
		}
	}
	return made
}

func TestASignalMidFaultHealsStopsAndKeepsTheHistory(t *testing.T) {
	for _, c := range []struct {
		recipe, fault string
		runtime       cluster.Runtime
		signal        syscall.Signal
	}{
		{"pg-advisory", "pause", testbed.Local, syscall.SIGINT},
		{"redis-fenced", "pause-client", testbed.Local, syscall.SIGTERM},
		{"redis-fenced", "pause", testbed.Docker, syscall.SIGINT},
		{"etcd", "partition", testbed.Docker, syscall.SIGTERM},
	} {
		t.Run(c.runtime.Name()+" "+c.fault, func(t *testing.T) {
			needs(t, c.runtime, c.recipe)
			t.Parallel()
			p := newRun(t, "--recipe", c.recipe, "--nemesis", c.fault, "--runtime", c.runtime.Name(), "--lease=20s", "--duration=1h").start("fault: " + c.fault)
			must(t, p.cmd.Process.Signal(c.signal))
			p.finish(3, "interrupted").recheck()
			if got := p.summary().Trials[0]; got.Acquisitions == 0 || got.Faults[0].EndNS == 0 {
				t.Errorf("it kept %d acquisitions and the faults %+v", got.Acquisitions, got.Faults)
			}
			if c.runtime == testbed.Docker && len(p.containers()) > 0 {
				t.Errorf("left behind: %v", p.containers())
			}
		})
	}
}

func TestASignalAtStartUpLeavesNothing(t *testing.T) {
	testbed.EachRuntime(t, func(t *testing.T, runtime cluster.Runtime) {
		needs(t, runtime, "zk")
		p := newRun(t, "--runtime", runtime.Name()).start("starting servers")
		must(t, p.cmd.Process.Signal(syscall.SIGINT))
		p.finish(2, "interrupted")
		if runtime == testbed.Docker && len(p.containers()) > 0 {
			t.Errorf("left behind: %v", p.containers())
		}
	})
}

func TestASignalWhileCheckingIsNoPass(t *testing.T) {
	check := newRun(t)
	pipe := filepath.Join(t.TempDir(), "history.jsonl")
	must(t, syscall.Mkfifo(pipe, 0o600))
	check.cmd.Args = []string{"bench", "check", pipe}
	must(t, check.cmd.Start())
	writer, err := os.OpenFile(pipe, os.O_WRONLY, 0) // returns once bench is reading
	must(t, err)
	defer writer.Close()
	must(t, check.cmd.Process.Signal(syscall.SIGTERM))
	check.finish(2, "signal")
}

// withAFrozenServer starts the hard case for a clean-up: PostgreSQL's backends outlive their parent.
func withAFrozenServer(t *testing.T, runtime cluster.Runtime) *benchProcess {
	return newRun(t, "--recipe=pg-advisory", "--nemesis=pause", "--runtime", runtime.Name(), "--lease=20s", "--duration=1h").
		start("fault: pause")
}

func TestAKilledRunLeavesNothing(t *testing.T) {
	testbed.EachRuntime(t, func(t *testing.T, runtime cluster.Runtime) {
		needs(t, runtime, "pg-advisory")
		t.Parallel()
		killed := withAFrozenServer(t, runtime)
		must(t, killed.cmd.Process.Kill())
		killed.finish(-1)
		testbed.Eventually(t, "all has gone", func() bool {
			folders, _ := filepath.Glob(filepath.Join(killed.tmp, "*"))
			return len(folders)+len(killed.servers()) == 0 && (runtime == testbed.Local || len(killed.containers()) == 0)
		})
	})
}

func TestTheNextRunClearsUpAfterOneKilledWithItsShell(t *testing.T) {
	testbed.EachRuntime(t, func(t *testing.T, runtime cluster.Runtime) {
		needs(t, runtime, "pg-advisory", "redis-spin")
		t.Parallel()
		killed := withAFrozenServer(t, runtime)
		children, err := (&process.Process{Pid: int32(killed.cmd.Process.Pid)}).Children()
		must(t, err)
		for _, child := range children {
			if command, _ := child.Cmdline(); strings.Contains(command, "lockbench-cleanup") {
				must(t, child.Kill())
			}
		}
		must(t, killed.cmd.Process.Kill())
		killed.finish(-1).recheck()

		next := newRun(t, "--recipe=redis-fenced", "--duration=300ms", "--runtime", runtime.Name())
		next.cmd.Env, next.tmp = append(next.cmd.Env, "TMPDIR="+killed.tmp), killed.tmp
		next.finish(0)
		if runtime == testbed.Docker {
			testbed.Eventually(t, "its containers have gone", func() bool { return len(killed.containers()) == 0 })
		}
	})
}

func TestAServerThatDiesUnaskedIsNamed(t *testing.T) {
	needs(t, testbed.Local, "redis-fenced")
	p := newRun(t, "--recipe=redis-fenced", "--duration=1h").start("no fault")
	must(t, p.servers()[0].Kill())
	p.finish(2, "server redis1 ended unasked").recheck()
}

func TestAServerThatNeverStartsIsQuoted(t *testing.T) {
	needs(t, testbed.Local, "redis-fenced")
	p := newRun(t, "--recipe=redis-fenced")
	programs := p.tmp + "-bin"
	must(t, os.Mkdir(programs, 0o755))
	t.Cleanup(func() { must(t, os.RemoveAll(programs)) })
	real, err := exec.LookPath("redis-server")
	must(t, err)
	// Another server takes the port between its reservation and its use.
	script := fmt.Sprintf("#!/bin/sh\n%s \"$1\" --bind 127.0.0.1 127.0.0.1\n", real)
	must(t, os.WriteFile(filepath.Join(programs, "redis-server"), []byte(script), 0o755))
	p.cmd.Env = append(p.cmd.Env, "PATH="+programs+":"+os.Getenv("PATH"))
	p.finish(2, "ended unasked", "Address already in use")
}

func TestAFullDiskIsNamedAndWhatFittedCanBeChecked(t *testing.T) {
	p := newRun(t, "--recipe=memory", "--hold=0", "--duration=1h")
	// A limit on file size fails writes as a full disk does, and needs no root.
	p.cmd.Path, p.cmd.Args = "/bin/sh", append([]string{"sh", "-c", `ulimit -f 2000; exec "$0" "$@"`}, p.cmd.Args...)
	p.finish(2, "write the history").recheck()
	if p.summary().Verdict == checker.Pass {
		t.Error("the summary says pass")
	}
}

// Root in a container may not look into another user's processes. Unable to tell
// the nodes apart, a partition would cut them all, and no failover would follow.
func TestAPartitionIsAimedAlsoWithoutTheRightToTrace(t *testing.T) {
	needs(t, testbed.Local, "redis-fenced")
	t.Parallel()
	p := newRun(t, "--recipe=redis-fenced", "--nodes=3", "--nemesis=partition:leader", "--fail-fast")
	if setpriv, err := exec.LookPath("setpriv"); err == nil && os.Geteuid() == 0 {
		p.cmd.Path, p.cmd.Args = setpriv, append([]string{"setpriv", "--bounding-set=-sys_ptrace"}, p.cmd.Args...)
	}
	p.finish(1, "fencing failed")
}

func TestTwoRunsAtOnceKeepOutOfEachOthersWay(t *testing.T) {
	testbed.EachRuntime(t, func(t *testing.T, runtime cluster.Runtime) {
		needs(t, runtime, "redlock")
		long := newRun(t, "--recipe=redlock", "--runtime", runtime.Name(), "--duration=1h").start("no fault")
		newRun(t, "--recipe=redlock", "--runtime", runtime.Name(), "--duration=500ms").finish(0)
		must(t, long.cmd.Process.Signal(syscall.SIGINT))
		long.finish(3, "interrupted")
	})
}
