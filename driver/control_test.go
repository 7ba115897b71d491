package driver

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"lockbench/lock"
)

// behindShell keeps a shell between the harness and the driver.
func behindShell() Command {
	command := Shell(`"$0"; exit $?`)
	command.Args, command.Env = append(command.Args, os.Args[0]), self("driver").Env
	return command
}

func TestFreezeIsNeitherAHangNorADelay(t *testing.T) {
	t.Parallel()
	impatient := patient
	impatient.pong = 2 * time.Second
	frozenFor := impatient.pong + 500*time.Millisecond
	p := launch(t, behindShell(), Options{OnDelay: func(late time.Duration) {
		if late >= frozenFor {
			t.Errorf("a delay of %s includes the freeze", late)
		}
	}}, impatient)
	locker := open(t, p, lock.Config{})

	must(t, p.Freeze(t.Context()))
	result := acquireLater(locker, "a")
	select {
	case err := <-result:
		t.Fatalf("a frozen driver answered: %v", err)
	case <-time.After(frozenFor):
	}
	must(t, p.Thaw())
	must(t, <-result)
	must(t, p.Freeze(t.Context()))
	must(t, p.Close())
}

func TestSlowPongIsReported(t *testing.T) {
	delays := make(chan time.Duration, 1000)
	// It sleeps with a ping in hand, however late that is sent.
	dawdler := script(`read -r line; id=${line#*:}; sleep 0.2; printf '{"id":%s,"type":"pong","version":1}\n' ${id%%,*}`)
	p := launch(t, dawdler, Options{OnDelay: func(late time.Duration) { delays <- late }}, patient)
	acquireLater(open(t, p, lock.Config{}), "a")
	for late := time.Duration(0); late < 100*time.Millisecond; {
		select {
		case late = <-delays:
		case <-time.After(30 * time.Second):
			t.Fatal("no delay was reported")
		}
	}
}

func TestKillIsNoFailureAndNoLoss(t *testing.T) {
	p := launch(t, behindShell(), Options{}, patient)
	hold := acquire(t, open(t, p, lock.Config{}), "a")
	waiter := open(t, p, lock.Config{})
	waiting := acquireLater(waiter, "wait")
	must(t, p.Freeze(t.Context()))
	must(t, p.Kill())
	for _, err := range []error{<-waiting, hold.Release(t.Context())} {
		if !errors.Is(err, ErrStopped) {
			t.Errorf("a call to a killed driver gave %v", err)
		}
	}
	if isLost(hold) {
		t.Error("a kill was passed off as a loss notice")
	}
	must(t, errors.Join(waiter.Close(), p.Thaw(), p.Close(), p.Err()))
	awaitGone(t, p.pid)
}

func TestDriverOutOfReachIsNotFrozen(t *testing.T) {
	// The second gives the pid of a process outside its group, as over ssh.
	for _, pid := range []int{0, os.Getpid()} {
		p := launch(t, Shell(fmt.Sprintf(`read -r _; echo '{"id":2,"type":"pong","version":1,"pid":%d}'; sleep 60`, pid)), Options{}, patient)
		if p.Local() || p.Freeze(t.Context()) == nil {
			t.Errorf("a driver with pid %d counts as local", pid)
		}
	}
}

func TestCloseEndsADriverThatWillNotExit(t *testing.T) {
	command := script(":")
	command.Args[1] += "; sleep 600"
	impatient := patient
	impatient.exit = 50 * time.Millisecond
	must(t, launch(t, command, Options{}, impatient).Close())
}

// freezeAndWait is a harness that prints the pid of its frozen driver.
func freezeAndWait() {
	p, err := Start(context.Background(), behindShell(), Options{})
	if err == nil {
		err = p.Freeze(context.Background())
	}
	if err != nil {
		panic(err)
	}
	fmt.Println(p.pid)
	<-p.Done()
}

func TestFrozenDriverDiesWithItsHarness(t *testing.T) {
	harness := exec.CommandContext(t.Context(), os.Args[0])
	harness.Env = append(os.Environ(), self("harness").Env...)
	out, err := harness.StdoutPipe()
	must(t, err)
	must(t, harness.Start())
	var pid int
	_, err = fmt.Fscan(out, &pid)
	must(t, errors.Join(err, harness.Process.Kill()))
	_ = harness.Wait()
	awaitGone(t, pid)
}

func awaitGone(t *testing.T, pid int) {
	t.Helper()
	driver := process.Process{Pid: int32(pid)}
	for deadline := time.Now().Add(20 * time.Second); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		if status, err := driver.Status(); err != nil || slices.Contains(status, process.Zombie) {
			return
		}
	}
	t.Errorf("process %d lives on (killing it gave %v)", pid, driver.Kill())
}
