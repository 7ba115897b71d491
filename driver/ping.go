package driver

import (
	"context"
	"errors"
	"fmt"
	"syscall"
	"time"
)

const (
	pingInterval = 10 * time.Millisecond
	lateAfter    = 30 * time.Millisecond
	// Silence is counted in steps, so that time in which the harness itself
	// did not run is not held against the driver.
	silenceStep = 100 * time.Millisecond
)

// greet waits for the first pong, which says what the driver is.
func (p *Process) greet(ctx context.Context) error {
	limited, cancel := context.WithTimeout(ctx, p.limits.start)
	defer cancel()
	pong, err := p.await(limited, p.send(request{Op: opPing}, nil))
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		p.fail(fmt.Sprintf("it did not answer its first ping within %s; does it flush standard output after each line?", p.limits.start))
		return p.ended()
	}
	if err != nil {
		return err
	}
	if group, err := syscall.Getpgid(pong.PID); err == nil && group == p.cmd.Process.Pid {
		p.pid = pong.PID
	}
	p.abilities = pong.Abilities
	return nil
}

// watch pings the driver for as long as it lives.
func (p *Process) watch(onDelay func(time.Duration)) {
	var sent time.Time
	for {
		select {
		case <-time.After(pingInterval):
		case <-p.done:
			return
		}
		if p.holdsNothing() && time.Since(sent) < silenceStep {
			continue // it has no grant or loss to be late with
		}
		sent = time.Now()
		if !p.awaitPong(p.send(request{Op: opPing}, nil)) {
			return
		}
		if late := p.awakeSince(sent); late >= lateAfter && onDelay != nil {
			onDelay(late)
		}
	}
}

func (p *Process) holdsNothing() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.holds) == 0
}

func (p *Process) awaitPong(ping call) bool {
	for silence := time.Duration(0); silence < p.limits.pong; {
		step := time.Now()
		select {
		case <-ping.answer:
			return true
		case <-p.done:
			return len(ping.answer) > 0
		case <-time.After(silenceStep):
			silence += min(silenceStep, p.awakeSince(step), p.sinceStop())
		}
	}
	p.fail(fmt.Sprintf("it hangs: no answer to a ping for %s", p.limits.pong))
	return false
}

// awakeSince is how long the driver has owed answers without a break, counting
// from then at the earliest.
func (p *Process) awakeSince(then time.Time) time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.frozen || p.inputClosed {
		return 0
	}
	if p.thawedAt.After(then) {
		then = p.thawedAt
	}
	return time.Since(then)
}

// sinceStop keeps the stop for a step of the clock from counting as a hang. It
// still counts as a delay: unlike a freeze, nothing else records it.
func (p *Process) sinceStop() time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stops > 0 {
		return 0
	}
	return time.Since(p.stoppedUntil)
}
