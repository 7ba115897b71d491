//go:build !linux

package clock

import "time"

// ringIn has nothing to do where the runtime sleeps in kqueue, to the nanosecond.
func ringIn(time.Duration) {}
