package driver

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"syscall"
	"time"

	"github.com/shirou/gopsutil/v4/process"
)

// Local reports whether signals reach the process that serves the lock. They
// do not behind ssh or docker exec, nor if the driver's pongs give no pid.
func (p *Process) Local() bool { return p.pid != 0 }

// Freeze stops the driver, as a long garbage collection would, and returns nil
// once the system shows it stopped. Calls wait until Thaw. After an error the
// driver is running.
func (p *Process) Freeze(ctx context.Context) error {
	if !p.Local() {
		return errors.New("freeze the driver: signals do not reach the process that serves the lock")
	}
	p.mu.Lock()
	p.frozen = true
	err := p.signal(syscall.SIGSTOP)
	p.mu.Unlock()
	if err == nil {
		err = p.awaitStop(ctx)
	}
	if err != nil {
		return errors.Join(fmt.Errorf("freeze the driver: %w", err), p.Thaw())
	}
	return nil
}

func (p *Process) awaitStop(ctx context.Context) error {
	for {
		if done, err := stopped(ctx, int32(p.pid)); err != nil || done {
			return err
		}
		select {
		case <-time.After(200 * time.Microsecond):
		case <-ctx.Done():
			return ctx.Err()
		case <-p.done:
			return p.ended()
		}
	}
}

// stopped looks at every thread, where the system lists them. Until the last has
// stopped, the lock may still act, and the kernel would not wake the process if
// the harness died.
func stopped(ctx context.Context, pid int32) (bool, error) {
	serving := &process.Process{Pid: pid}
	status, err := serving.StatusWithContext(ctx)
	if err != nil || !slices.Contains(status, process.Stop) {
		return false, err
	}
	threads, err := serving.ThreadsWithContext(ctx)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ESRCH) {
		return false, nil // one thread has just ended, and with it the whole listing
	}
	for thread := range threads {
		status, err := (&process.Process{Pid: thread}).StatusWithContext(ctx)
		if err == nil && !slices.Contains(status, process.Stop) {
			return false, nil
		}
	}
	return true, nil
}

// Thaw lets a frozen driver go on. It does nothing to any other.
func (p *Process) Thaw() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.frozen || p.gone {
		return nil
	}
	p.frozen, p.thawedAt = false, time.Now()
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
