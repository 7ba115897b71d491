package session

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/go-zookeeper/zk"
)

const (
	// leastTrips is how many round trips a session timeout must last. A write
	// vouches only for a request that was answered a quarter of it earlier, and
	// the next write has to be answered before that runs out. See lease.
	leastTrips = 6
	// A link counts as slow after that many tries and that long, so that a busy
	// moment does not.
	slowTries = 2
	slowFor   = 2 * time.Second
)

// CheckDistance refuses a ready session whose servers are too far away for a
// lease to be kept. It sends nothing if the handshake was quick enough.
func (s *Session) CheckDistance(ctx context.Context, tasks *sync.WaitGroup) error {
	began := time.Now()
	for tries := 0; s.RoundTrip() > s.Timeout()/leastTrips; tries++ {
		if tries >= slowTries && time.Since(began) > slowFor || s.Err() != nil || ctx.Err() != nil {
			trip := s.RoundTrip().Round(100 * time.Microsecond)
			return fmt.Errorf("a round trip to ZooKeeper takes %v, and the lease of %v must last %d of them: "+
				"choose a lease above %v", trip, s.Timeout(), leastTrips, leastTrips*trip)
		}
		answered := make(chan struct{})
		tasks.Go(func() {
			defer close(answered)
			_ = s.try(func(c *zk.Conn) error { _, _, err := c.Exists(s.Chroot); return err }) // any answer will do
		})
		select {
		case <-answered:
		case <-ctx.Done():
		}
	}
	return nil
}
