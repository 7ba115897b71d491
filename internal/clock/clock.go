// Package clock waits for short times without overshooting them.
package clock

import (
	"context"
	"time"
)

// Sleep returns after that long, or once the context has ended.
func Sleep(ctx context.Context, d time.Duration) {
	if d <= 0 {
		return
	}
	timer := time.NewTimer(d)
	defer Expect(d).Forget()
	select {
	case <-timer.C:
	case <-ctx.Done():
	}
}
