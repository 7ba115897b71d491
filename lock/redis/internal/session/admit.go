package session

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	goredis "github.com/redis/go-redis/v9"
)

const (
	// leastTrips is how many round trips a lease must last: one fits in a beat,
	// with time to spare.
	leastTrips = 5
	// A link counts as slow after that many pings and that long, so that a busy
	// moment does not.
	slowPings = 2
	slowFor   = 2 * time.Second
)

// errEvicts is the fault that even a minority of servers may not have.
var errEvicts = errors.New("a lock needs a server that never evicts keys")

// admit returns nil if a majority of the servers answer in time, and none that
// answers can evict.
func (s *Session) admit(ctx context.Context, addrs [][]string) error {
	trips, faults := make([]time.Duration, len(addrs)), make([]error, len(addrs))
	var checks sync.WaitGroup
	for i, node := range s.patient {
		checks.Go(func() {
			if faults[i] = s.checkEviction(ctx, node); faults[i] == nil {
				trips[i], faults[i] = s.measureTrip(ctx, node)
			}
		})
	}
	checks.Wait()

	var failures []error
	for i, fault := range faults {
		if fault != nil {
			failures = append(failures, fmt.Errorf("use Redis at %s: %w", strings.Join(addrs[i], ","), fault))
		}
		s.RoundTrip = max(s.RoundTrip, trips[i])
	}
	if err := errors.Join(failures...); 2*len(failures) >= len(addrs) || errors.Is(err, errEvicts) {
		return err
	}
	return nil
}

// checkEviction asks INFO, because managed servers disable CONFIG. A server that
// evicts drops a held key, or a token's counter, and tells nobody.
func (s *Session) checkEviction(ctx context.Context, node *goredis.Client) error {
	// An error of INFO is its own only once the login has worked.
	if _, err := s.ping(ctx, node); err != nil {
		return err
	}
	info, err := Await(ctx, s, func() (map[string]map[string]string, error) {
		return node.InfoMap(ctx, "memory").Result()
	})
	if _, refused := errors.AsType[goredis.Error](err); refused {
		return nil // whoever withholds INFO answers for the policy
	}
	if err != nil {
		return err
	}
	// Some managed servers have a limit and do not tell it.
	switch limit, policy := info["Memory"]["maxmemory"], info["Memory"]["maxmemory_policy"]; {
	case limit == "0" || policy == "noeviction":
		return nil
	case policy == "":
		return fmt.Errorf("%w, and INFO memory names no maxmemory_policy", errEvicts)
	default:
		return fmt.Errorf("%w, but its maxmemory-policy is %s: set that to noeviction", errEvicts, policy)
	}
}

// measureTrip returns the first round trip that is short enough for the lease.
func (s *Session) measureTrip(ctx context.Context, node *goredis.Client) (time.Duration, error) {
	began := time.Now()
	quickest, err := s.ping(ctx, node)
	if err != nil {
		return 0, err
	}
	for pings := 1; quickest > s.Lease/leastTrips; pings++ {
		if err != nil || pings >= slowPings && time.Since(began) > slowFor {
			quickest = quickest.Round(100 * time.Microsecond)
			return 0, fmt.Errorf("a round trip takes %v, and the lease of %v must last %d of them: choose a lease above %v",
				quickest, s.Lease, leastTrips, leastTrips*quickest)
		}
		var trip time.Duration
		if trip, err = s.ping(ctx, node); err == nil {
			quickest = min(quickest, trip)
		}
	}
	return quickest, nil
}

func (s *Session) ping(ctx context.Context, node *goredis.Client) (time.Duration, error) {
	return Await(ctx, s, func() (time.Duration, error) {
		sent := time.Now()
		err := node.Ping(ctx).Err()
		return time.Since(sent), err
	})
}
