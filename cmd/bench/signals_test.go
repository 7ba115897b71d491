package main

import (
	"bufio"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/kballard/go-shellquote"

	"lockbench/internal/testbed"
)

func TestAClosedPipeEndsARunAsCtrlCDoes(t *testing.T) {
	needs(t, testbed.Docker, "redis-fenced")
	t.Parallel()
	p := newRun(t, "--recipe=redis-fenced", "--runtime=docker", "--nemesis=pause", "--duration=1h")
	head, pipe, err := os.Pipe()
	must(t, err)
	p.cmd.Stdout, p.cmd.Stderr = pipe, pipe
	step := p.withStepSummary()
	must(t, p.cmd.Start())
	must(t, pipe.Close())
	for lines := bufio.NewScanner(head); lines.Scan() && !strings.Contains(lines.Text(), "fault: pause"); {
	}
	must(t, head.Close())
	if got := p.finish(3).summary().Trials[0]; got.Acquisitions == 0 || len(p.containers()) > 0 {
		t.Errorf("it kept %d acquisitions and left %v", got.Acquisitions, p.containers())
	}
	if page, err := os.ReadFile(step); !strings.Contains(string(page), "interrupted") {
		t.Errorf("the step summary is %q: %v", page, err)
	}
}

// lingering is a run that takes a while to clean up, as its driver is slow to exit.
func lingering(t *testing.T, seconds string) *benchProcess {
	needs(t, testbed.Local, "redis-fenced")
	driver := shellquote.Join(self(t), "driver", "--recipe=redis-fenced") + "; exec sleep " + seconds
	return newRun(t, "--backend=redis", "--driver", driver, "--duration=1h").start("no fault")
}

func TestASignalThatComesTwiceKeepsTheVerdict(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGINT} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			p := lingering(t, "0.5")
			must(t, p.cmd.Process.Signal(signal))
			time.Sleep(10 * time.Millisecond) // or the kernel would make one of the two
			must(t, p.cmd.Process.Signal(signal))
			p.finish(3, "interrupted")
		})
	}
}

func TestASecondCtrlCQuitsAtOnce(t *testing.T) {
	t.Parallel()
	p := lingering(t, "60")
	must(t, p.cmd.Process.Signal(syscall.SIGINT))
	time.Sleep(time.Second) // as a person would
	must(t, p.cmd.Process.Signal(syscall.SIGINT))
	if got := p.finish(-1).cmd.ProcessState.Sys().(syscall.WaitStatus).Signal(); got != syscall.SIGINT {
		t.Errorf("it ended of %v", got)
	}
}
