package mysql

import (
	"testing"
	"time"

	"lockbench/cluster"
)

// The tests of package lock/sql run this service in both runtimes.
func TestLeaseIsRoundedUp(t *testing.T) {
	for asked, want := range map[time.Duration]time.Duration{time.Millisecond: time.Second, 2 * time.Second: 2 * time.Second, 2001 * time.Millisecond: 3 * time.Second} {
		if got, err := (Service{}).EffectiveLease(t.Context(), cluster.Endpoint{}, asked); got != want {
			t.Errorf("asked for %v: got %v, %v; want %v", asked, got, err, want)
		}
	}
}
