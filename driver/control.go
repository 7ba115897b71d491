package driver

import (
	"context"
	"errors"
	"fmt"
	"syscall"
	"time"

	"lockbench/internal/child"
)

var errOutOfReach = errors.New("signals do not reach the process that serves the lock: " +
	"it runs behind ssh, docker exec or the like, or its pongs give no pid")

// Local reports whether signals reach the process that serves the lock. They
// do not behind ssh or docker exec, nor if the driver's pongs give no pid.
func (p *Process) Local() bool { return p.pid != 0 }

// Freeze stops the driver, as a long garbage collection would, and returns nil
// once the system shows it stopped. Calls wait until Thaw. After an error the
// driver is running.
func (p *Process) Freeze(ctx context.Context) error {
	p.mu.Lock()
	p.frozen = p.Local()
	p.mu.Unlock()
	if err := p.whileStopped(ctx, func() error { return nil }); err != nil {
		return errors.Join(fmt.Errorf("freeze the driver: %w", err), p.Thaw())
	}
	return nil
}

// whileStopped stops the driver and acts, with p.mu held. Then it lets the driver
// run, unless that is frozen. A Thaw meanwhile takes effect only then.
func (p *Process) whileStopped(ctx context.Context, act func() error) error {
	if !p.Local() {
		return errOutOfReach
	}
	p.mu.Lock()
	p.stops++
	err := p.signal(syscall.SIGSTOP)
	p.mu.Unlock()
	if err == nil {
		err = child.AwaitStop(ctx, p.pid)
	}
	p.mu.Lock()
	if err == nil && p.gone {
		err = ErrStopped // its number may be another's by now
	}
	if err == nil {
		err = act()
	}
	p.stops--
	p.stoppedUntil = time.Now()
	err = errors.Join(err, p.resume())
	p.mu.Unlock()
	return p.orEnded(err)
}

// orEnded replaces an error that only comes of the driver's having been killed.
func (p *Process) orEnded(err error) error {
	p.mu.Lock()
	ending := p.killed || p.gone
	p.mu.Unlock()
	if err != nil && ending {
		return p.ended()
	}
	return err
}

// Thaw lets a frozen driver go on. It does nothing to any other.
func (p *Process) Thaw() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.frozen || p.gone {
		return nil
	}
	p.frozen, p.thawedAt = false, time.Now()
	return p.resume()
}

// resume lets the driver run, unless something else still needs it stopped. The caller holds p.mu.
func (p *Process) resume() error {
	if p.frozen || p.stops > 0 {
		return nil
	}
	return p.signal(syscall.SIGCONT)
}

// Kill ends the driver with no chance to release anything, and waits until it
// has gone. Nothing that it says from now on is passed on. The error is Err.
func (p *Process) Kill() error {
	p.fail("")
	<-p.done
	p.pinger.Wait()
	return p.err
}

// Close ends the driver's input, and kills it if it does not then exit. The
// error is Err, which is final: a driver that hung a moment ago is found out.
func (p *Process) Close() error {
	if p.Thaw() == nil {
		// The pinger ends this wait if no answer comes.
		_, _ = p.await(context.Background(), p.send(request{Op: opPing}, nil))
		p.mu.Lock()
		p.inputClosed = true
		p.mu.Unlock()
		p.requests.close()
		select {
		case <-p.done:
		case <-time.After(p.limits.exit):
		}
	}
	return p.Kill()
}

// signal reaches the whole process group. The caller holds p.mu.
func (p *Process) signal(signal syscall.Signal) error {
	if p.gone {
		return ErrStopped // its number may be another's by now
	}
	return syscall.Kill(-p.cmd.Process.Pid, signal)
}
