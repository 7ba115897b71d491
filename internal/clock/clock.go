// Package clock waits for time to pass, unless a context ends first.
package clock

import (
	"context"
	"time"
)

// Sleep returns after that long, or once the context has ended.
func Sleep(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}
