package driver

import (
	"context"
	"fmt"
	"time"

	"lockbench/internal/wallclock"
)

// SetClock makes the wall clock of the process that serves the lock differ from
// the true time by the offset, whatever it was before. Zero gives the true time
// back. The driver is stopped for a moment, and a frozen one stays frozen.
func (p *Process) SetClock(ctx context.Context, offset time.Duration) error {
	if err := p.whileStopped(ctx, func() error { return wallclock.Set(p.pid, offset) }); err != nil {
		return fmt.Errorf("set the driver's clock: %w", err)
	}
	return nil
}

// ClockError says why SetClock cannot work on this driver, or is nil.
func (p *Process) ClockError() error {
	if !p.Local() {
		return errOutOfReach
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.gone {
		return ErrStopped
	}
	return wallclock.Check(p.pid)
}
