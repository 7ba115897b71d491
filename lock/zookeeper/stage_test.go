package zookeeper_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"

	"lockbench/cluster"
	"lockbench/internal/recipetest"
	"lockbench/internal/testbed"
	"lockbench/lock"
	"lockbench/lock/zookeeper/internal/session"
)

const (
	key = "k"
	// longLease outlasts a test, so its client sends no pings and never expires.
	longLease  = recipetest.LongLease
	shortLease = 1500 * time.Millisecond
	// glance is how long a test watches for something that must not happen.
	glance = 300 * time.Millisecond
)

// The ways in which a lock can fail on a stage, named after the harness's checks.
var (
	errExclusion = errors.New("exclusion")
	errFencing   = errors.New("fencing")
	errProgress  = errors.New("progress")
)

// stage is one prefix on an ensemble, with a referee for the holds of one key.
type stage struct {
	*testing.T
	ensemble *cluster.Cluster
	config   lock.Config
	factory  lock.Factory
	// patience is how long a grant that is due may take.
	patience time.Duration

	mu     sync.Mutex
	holder lock.Hold
	token  uint64
	fouls  []error
}

func newStage(t *testing.T, ensemble *cluster.Cluster, factory lock.Factory) *stage {
	return &stage{T: t, ensemble: ensemble, config: testbed.Config(ensemble, longLease), factory: factory, patience: time.Minute}
}

func (s *stage) must(err error) {
	s.Helper()
	recipetest.Must(s, err)
}

// foul records a failure of the lock, as opposed to one of the test.
func (s *stage) foul(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.fouls = append(s.fouls, err)
}

func (s *stage) verdict() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return errors.Join(s.fouls...)
}

func (s *stage) open(endpoints []string, lease time.Duration) lock.Locker {
	s.Helper()
	l, err := s.tryOpen(endpoints, lease)
	s.must(err)
	return l
}

func (s *stage) tryOpen(endpoints []string, lease time.Duration) (lock.Locker, error) {
	config := s.config
	config.Endpoints, config.Lease = endpoints, lease
	ctx, cancel := context.WithTimeout(s.Context(), time.Minute)
	defer cancel()
	l, err := s.factory(ctx, config)
	if err == nil {
		s.Cleanup(func() { s.must(l.Close()) })
	}
	return l, err
}

// client connects directly.
func (s *stage) client() lock.Locker { return s.open(s.config.Endpoints, longLease) }

// victim connects through a link, and has used the key once.
func (s *stage) victim(lease time.Duration) (lock.Locker, *cluster.Client) {
	through := testbed.Connect(s, s.ensemble)
	l := s.open(through.Endpoints, lease)
	hold := s.take(l)
	before := through.Traffic().Messages
	s.release(hold)
	testbed.Eventually(s, "the release is answered", func() bool { return through.Traffic().Messages >= before+2 })
	return l, through
}

// outsider is a client that knows nothing of locks.
func (s *stage) outsider() *zk.Conn {
	conn, _, err := zk.Connect(s.config.Endpoints, longLease, zk.WithLogger(session.Silence{}))
	s.must(err)
	s.Cleanup(conn.Close)
	return conn
}

func (s *stage) dir() string { return "/" + s.config.Prefix + "/" + key }

// awaitNodes waits until the key's queue has that many nodes, and lists them.
func (s *stage) awaitNodes(outsider *zk.Conn, count int) (names []string) {
	s.Helper()
	testbed.Eventually(s, fmt.Sprintf("the queue has %d nodes", count), func() bool {
		_, syncErr := outsider.Sync(s.dir())
		var err error
		names, _, err = outsider.Children(s.dir())
		return syncErr == nil && err == nil && len(names) == count
	})
	return names
}

var closed = recipetest.IsClosed

// rig is the stage's recipe and prefix, without the referee.
func (s *stage) rig() recipetest.Rig {
	return recipetest.Rig{T: s.T, Cluster: s.ensemble, Factory: s.factory, Config: s.config}
}

// acquire has the referee ask for Lost afresh, which looks at the clock, so that no
// stall makes a sound lock foul. WarnsCutHolder tests the lock's own timer.
func (s *stage) acquire(ctx context.Context, l lock.Locker) (lock.Hold, error) {
	granted, err := l.Acquire(ctx, key)
	if err != nil {
		return nil, err
	}
	hold := &struct{ lock.Hold }{granted} // not every Hold is comparable
	s.mu.Lock()
	defer s.mu.Unlock()
	if recipetest.IsLost(hold) {
		return hold, nil // it has lapsed on its way here, and the next may have been seen already
	}
	if s.holder != nil && !recipetest.IsLost(s.holder) {
		s.fouls = append(s.fouls, fmt.Errorf("%w: two holders", errExclusion))
	}
	if hold.Token() != 0 && hold.Token() <= s.token {
		s.fouls = append(s.fouls, fmt.Errorf("%w: token %d follows %d", errFencing, hold.Token(), s.token))
	}
	s.holder, s.token = hold, hold.Token()
	return hold, nil
}

// request is an acquire under way.
type request struct {
	done   chan struct{}
	cancel context.CancelFunc
	hold   lock.Hold
	err    error
}

func (s *stage) ask(l lock.Locker) *request {
	ctx, cancel := context.WithCancel(s.Context())
	r := &request{done: make(chan struct{}), cancel: cancel}
	go func() {
		defer close(r.done)
		r.hold, r.err = s.acquire(ctx, l)
	}()
	return r
}

// await returns the hold of a request that is due, or nil after a foul.
func (s *stage) await(r *request) lock.Hold {
	defer time.AfterFunc(s.patience, r.cancel).Stop()
	<-r.done
	if r.err != nil {
		s.foul(fmt.Errorf("%w: %w", errProgress, r.err))
	}
	return r.hold
}

// stillWaits is a foul if a request has been granted that cannot have been due.
func (s *stage) stillWaits(r *request) {
	if closed(r.done) && r.err == nil {
		s.foul(fmt.Errorf("%w: a waiter was granted a key that is held", errExclusion))
	}
}

func (s *stage) take(l lock.Locker) lock.Hold { return s.await(s.ask(l)) }

func (s *stage) release(hold lock.Hold) {
	if hold == nil {
		return
	}
	s.mu.Lock()
	if s.holder == hold {
		s.holder = nil
	}
	s.mu.Unlock()
	_ = hold.Release(s.Context()) // the next acquire shows whether it worked
}

// cycle has each client take the key alone, until there has been a foul.
func (s *stage) cycle(clients ...lock.Locker) {
	for _, l := range clients {
		if s.verdict() == nil {
			s.release(s.take(l))
		}
	}
}

// contend has clients take the key as fast as they can, for as long as more says.
func (s *stage) contend(clients int, hold time.Duration, more func(round int) bool) {
	var lockers []lock.Locker
	for range clients {
		lockers = append(lockers, s.client())
	}
	s.cycle(lockers[0])
	var workers sync.WaitGroup
	for _, l := range lockers {
		workers.Go(func() {
			for round := 0; more(round) && s.verdict() == nil; round++ {
				ctx, cancel := context.WithTimeout(s.Context(), s.patience)
				h, err := s.acquire(ctx, l)
				cancel()
				if err != nil {
					s.foul(fmt.Errorf("%w: %w", errProgress, err))
				}
				time.Sleep(hold)
				s.release(h)
			}
		})
	}
	workers.Wait()
}
