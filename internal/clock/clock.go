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

// Await says whether the condition came true within the limit. It polls, for
// conditions that span workers and links, which must stay fast.
func Await(ctx context.Context, limit time.Duration, condition func() bool) bool {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	poll := time.NewTicker(time.Millisecond)
	defer poll.Stop()
	for !condition() {
		if ctx.Err() != nil {
			return false
		}
		<-poll.C
	}
	return true
}
