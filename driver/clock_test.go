//go:build linux && amd64

package driver

import (
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"lockbench/internal/child"
	"lockbench/lock"
)

// timeTeller is a local driver whose tokens are its wall clock, in seconds.
func timeTeller() Command {
	command := script(`printf '{"id":%s,"type":"ok","token":%(%s)T}\n' $id -1`)
	command.Path = "bash"
	command.Args[1] = strings.Replace(command.Args[1], `"version":1`, `"version":1,"pid":'$$'`, 1)
	return command
}

func expectClock(t *testing.T, locker lock.Locker, offset time.Duration) {
	t.Helper()
	earliest := time.Now().Add(offset - time.Second).Unix()
	told := int64(acquire(t, locker, "a").Token())
	if told < earliest || told > time.Now().Add(offset).Unix() {
		t.Errorf("the driver's clock is off by %s, want %s", time.Until(time.Unix(told, 0)), offset)
	}
}

func expectStopped(t *testing.T, p *Process, want bool) {
	t.Helper()
	if stopped, err := child.Stopped(p.pid); err != nil || stopped != want {
		t.Errorf("stopped is %t (%v), want %t", stopped, err, want)
	}
}

func TestSetClockLeavesTheDriverRunningOrFrozenAsItWas(t *testing.T) {
	p := launch(t, timeTeller(), Options{}, patient)
	locker := open(t, p, lock.Config{})
	must(t, p.ClockError())
	must(t, p.SetClock(t.Context(), time.Hour))
	expectClock(t, locker, time.Hour)

	if p.SetClock(t.Context(), -1<<62) == nil {
		t.Error("the clock was set to before 1970")
	}
	expectClock(t, locker, time.Hour)

	must(t, p.Freeze(t.Context()))
	must(t, p.SetClock(t.Context(), -time.Hour))
	expectStopped(t, p, true)
	must(t, p.Thaw())
	expectClock(t, locker, -time.Hour)

	must(t, p.SetClock(t.Context(), 0))
	expectClock(t, locker, 0)
	must(t, p.Close())
}

func TestClockOfADriverOutOfReachIsRefused(t *testing.T) {
	p := launch(t, script(":"), Options{}, patient)
	for _, err := range []error{p.ClockError(), p.SetClock(t.Context(), time.Hour)} {
		if err == nil || !strings.Contains(err.Error(), "ssh") {
			t.Errorf("got %v, want the reason", err)
		}
	}
}

func TestSetClockAmidFreezesThawsAndAKill(t *testing.T) {
	p := launch(t, behindShell(), Options{}, patient)
	var rounds, users sync.WaitGroup
	var killed atomic.Bool
	for _, use := range []func() error{
		func() error { return p.SetClock(t.Context(), time.Hour) },
		func() error { return p.SetClock(t.Context(), 0) },
		func() error { return p.Freeze(t.Context()) },
		p.Thaw,
	} {
		rounds.Add(1)
		users.Go(func() {
			var err error
			for round := 0; round < 50 && err == nil; round++ {
				err = use()
			}
			rounds.Done()
			for ; err == nil && !killed.Load(); time.Sleep(time.Millisecond) {
				err = use()
			}
			if err != nil && !errors.Is(err, ErrStopped) {
				t.Error(err)
			}
		})
	}
	rounds.Wait()
	must(t, p.Kill())
	killed.Store(true)
	users.Wait()
	for _, err := range []error{p.ClockError(), p.SetClock(t.Context(), time.Hour)} {
		if !errors.Is(err, ErrStopped) {
			t.Errorf("a killed driver gave %v", err)
		}
	}
}

// A step whose stop takes long may hold up a loss notice, which only OnDelay would excuse.
func TestStopForAStepIsADelayButNoHang(t *testing.T) {
	t.Parallel()
	impatient := patient
	impatient.pong = 2 * time.Second
	stoppedFor := impatient.pong + 500*time.Millisecond
	p := launch(t, timeTeller(), Options{}, impatient)
	locker := open(t, p, lock.Config{})
	countStops := func(n int) {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.stops += n
	}

	// Another step, which is slow to finish, keeps the driver stopped.
	start := time.Now()
	countStops(1)
	must(t, p.SetClock(t.Context(), time.Minute))
	time.Sleep(stoppedFor)
	expectStopped(t, p, true)
	countStops(-1)
	must(t, p.SetClock(t.Context(), time.Hour))

	expectClock(t, locker, time.Hour)
	if late := p.awakeSince(start); late < stoppedFor {
		t.Errorf("a pong held up by %s would count as late by %s", stoppedFor, late)
	}
}
