package child

import (
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"syscall"
	"testing"
	"time"
)

const (
	threadsVariable = "CHILD_TEST_THREADS"
	threadCount     = 100
)

// TestMain lets the test binary play a process with many threads, under a name that looks like part of a stat line.
func TestMain(m *testing.M) {
	if os.Getenv(threadsVariable) == "" {
		m.Run()
		return
	}
	if err := os.WriteFile("/proc/self/comm", []byte("a) T (b"), 0); err != nil {
		panic(err)
	}
	started := make(chan struct{})
	for range threadCount {
		go func() {
			runtime.LockOSThread()
			started <- struct{}{}
			time.Sleep(time.Hour)
		}()
		<-started
	}
	fmt.Println()
	time.Sleep(time.Hour)
}

func TestStoppedMeansEveryThread(t *testing.T) {
	cmd := Command(os.Args[0])
	cmd.Env = append(os.Environ(), threadsVariable+"=1")
	out, err := cmd.StdoutPipe()
	if err := errors.Join(err, cmd.Start()); err != nil {
		t.Fatal(err)
	}
	defer func() { _, _ = cmd.Process.Kill(), cmd.Wait() }()
	if _, err := io.ReadFull(out, make([]byte, 1)); err != nil {
		t.Fatal(err)
	}
	pid := cmd.Process.Pid
	// The second way is that of older kernels, and checks the first.
	expect := func(want bool) {
		t.Helper()
		all, allErr := threadsStopped(fmt.Sprintf("/proc/%d/task/", pid))
		stopped, err := Stopped(pid)
		if err := errors.Join(err, allErr); err != nil || stopped != want || all != want {
			t.Fatalf("the process is stopped: %t, all its threads: %t, want %t (%v)", stopped, all, want, err)
		}
	}
	for range 20 {
		expect(false)
		if err := errors.Join(send(pid, syscall.SIGSTOP), AwaitStop(t.Context(), pid)); err != nil {
			t.Fatal(err)
		}
		expect(true)
		if err := send(pid, syscall.SIGCONT); err != nil {
			t.Fatal(err)
		}
	}
	if err := send(pid, syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	if AwaitStop(t.Context(), pid) == nil {
		t.Error("a killed process counts as stopped")
	}
}
