package child

import (
	"context"
	"time"

	"lockbench/internal/clock"
)

// AwaitStop waits until a process that was sent SIGSTOP has Stopped.
func AwaitStop(ctx context.Context, pid int) error {
	const overdue = 20 * time.Millisecond
	start := time.Now()
	for pause := 100 * time.Microsecond; ; pause = min(2*pause, 2*time.Millisecond) {
		if done, err := stopped(pid, time.Since(start) > overdue); err != nil || done {
			return err
		}
		clock.Sleep(ctx, pause)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
	}
}
