package child

import (
	"context"
	"time"

	"lockbench/internal/clock"
)

// AwaitStop waits until a process that was sent SIGSTOP has Stopped.
func AwaitStop(ctx context.Context, pid int) error {
	for pause := 50 * time.Microsecond; ; pause = min(2*pause, 2*time.Millisecond) {
		if done, err := Stopped(pid); err != nil || done {
			return err
		}
		clock.Sleep(ctx, pause)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
	}
}
