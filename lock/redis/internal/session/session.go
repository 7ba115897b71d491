// Package session is what the Redis recipes share: connections made from a
// lock.Config, names under its prefix, and background work that ends at Close.
package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"sync"
	"time"

	goredis "github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/maintnotifications"

	"lockbench/lock"
)

// minLease keeps the fractions of a lease above Redis's unit, the millisecond.
const minLease = 10 * time.Millisecond

// ErrNotHeld is how a release says that the lock had already expired.
var ErrNotHeld = errors.New("the lock was no longer held")

// Session is one client of a lock.
type Session struct {
	// Nodes has a client for each independent server, and Client is the first.
	// They give each round trip a beat.
	Nodes  []*goredis.Client
	Client *goredis.Client
	Lease  time.Duration
	// RoundTrip is how long the slowest usable server took to answer at opening.
	RoundTrip time.Duration

	// patient are the same clients with more time, for opening and listening.
	patient []*goredis.Client

	prefix string
	life   context.Context
	end    context.CancelFunc

	mu       sync.Mutex // orders the start of background work with Close
	closing  bool
	work     sync.WaitGroup
	cleanups sync.WaitGroup
	retrying sync.Mutex
}

// Open connects to one server, or to the primary that Sentinels or a cluster name. It
// refuses one that can evict keys, or is too far away for the lease.
func Open(ctx context.Context, config lock.Config) (*Session, error) {
	if len(config.Endpoints) > 1 && config.Sentinel == "" && config.Topology != lock.Cluster {
		return nil, fmt.Errorf("this lock uses one Redis server, not %d; if they are Sentinels, name their primary", len(config.Endpoints))
	}
	return open(ctx, config, [][]string{config.Endpoints})
}

// OpenEach connects to every endpoint as a server of its own. A majority must
// answer.
func OpenEach(ctx context.Context, config lock.Config) (*Session, error) {
	if config.Sentinel != "" || config.Topology == lock.Cluster {
		return nil, errors.New("this lock needs independent Redis servers, not Sentinels or a cluster")
	}
	var nodes [][]string
	for _, endpoint := range config.Endpoints {
		nodes = append(nodes, []string{endpoint})
	}
	return open(ctx, config, nodes)
}

func open(ctx context.Context, config lock.Config, nodes [][]string) (*Session, error) {
	opts, err := options(config)
	if err != nil {
		return nil, err
	}
	s := &Session{Lease: config.Lease.Truncate(time.Millisecond), prefix: config.Prefix}
	s.life, s.end = context.WithCancel(context.Background())
	opts.Dialer = s.dialer(opts.Simple())
	for _, opts.Addrs = range nodes {
		var node *goredis.Client
		switch {
		case config.Sentinel != "":
			node = goredis.NewFailoverClient(opts.Failover())
		case config.Topology == lock.Cluster:
			node = newShardClient(opts.Simple(), opts.Addrs)
		default:
			node = goredis.NewClient(opts.Simple())
		}
		s.patient, s.Nodes = append(s.patient, node), append(s.Nodes, node.WithTimeout(s.Beat()))
	}
	s.Client = s.Nodes[0]
	if config.Topology == lock.Cluster {
		// A script may use only keys of one slot, which the part in braces chooses.
		s.prefix += ":{" + cmp.Or(config.Prefix, "lock") + "}"
		if err := s.findShard(ctx, len(config.Endpoints)); err != nil {
			return nil, errors.Join(fmt.Errorf("find the primary in the Redis cluster: %w", err), s.Close())
		}
	}
	if err := s.admit(ctx, nodes); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// dialer makes connections that end with the session. By itself go-redis cannot
// close a listener during its handshake, and waits for the answer.
func (s *Session) dialer(opts *goredis.Options) dialFunc {
	dial := goredis.NewDialer(opts)
	return func(ctx context.Context, network, addr string) (net.Conn, error) {
		conn, err := dial(ctx, network, addr)
		if err == nil {
			context.AfterFunc(s.life, func() { _ = conn.Close() })
		}
		return conn, err
	}
}

// patience bounds a step that no lease depends on, such as connecting.
func patience(lease time.Duration) time.Duration { return max(5*time.Second, lease) }

func options(config lock.Config) (*goredis.UniversalOptions, error) {
	if len(config.Endpoints) == 0 {
		return nil, errors.New("no Redis endpoint was given")
	}
	if config.Lease < minLease {
		return nil, fmt.Errorf("a Redis lease must be at least %v, not %v", minLease, config.Lease)
	}
	database, err := strconv.Atoi(cmp.Or(config.Database, "0"))
	if err != nil || database < 0 {
		return nil, fmt.Errorf("a Redis database is a number from 0, not %q", config.Database)
	}
	tls, err := config.TLS.Load()
	if err != nil {
		return nil, err
	}
	return &goredis.UniversalOptions{
		MasterName: config.Sentinel, DB: database, TLSConfig: tls,
		Username: config.Username, SentinelUsername: config.Username,
		Password: config.Password, SentinelPassword: config.Password,
		// Only a recipe knows which of its requests are safe to send again.
		MaxRetries: -1, DialerRetries: 1,
		ContextTimeoutEnabled: true,
		DialTimeout:           patience(config.Lease), ReadTimeout: patience(config.Lease),
		// These keep the handshake to one round trip.
		Protocol: 2, DisableIdentity: true,
		MaintNotificationsConfig: &maintnotifications.Config{Mode: maintnotifications.ModeDisabled},
	}, nil
}

// Name is the key or channel of one kind for one lock, under the prefix.
func (s *Session) Name(kind, key string) string { return s.prefix + ":" + kind + ":" + key }

// Closed is closed when the session is.
func (s *Session) Closed() <-chan struct{} { return s.life.Done() }

// Within returns a context that also ends when the session does.
func (s *Session) Within(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	stop := context.AfterFunc(s.life, cancel)
	return ctx, func() {
		stop()
		cancel()
	}
}

// Go runs work in the background, unless the session is closing. The work must
// end when the session's connections do.
func (s *Session) Go(work func()) bool { return s.start(&s.work, work) }

func (s *Session) start(group *sync.WaitGroup, work func()) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.closing {
		group.Go(work)
	}
	return !s.closing
}

// Close gives clean-ups one round trip's time to finish, then ends the connections
// and all background work.
func (s *Session) Close() error {
	s.mu.Lock()
	again := s.closing
	s.closing = true
	s.mu.Unlock()
	if again {
		return nil
	}
	disconnect := sync.OnceFunc(func() {
		s.end()
		for _, node := range s.patient {
			_ = node.Close() // fails only for a connection that was broken already
		}
	})
	grace := time.AfterFunc(s.Beat(), disconnect)
	defer grace.Stop()
	s.cleanups.Wait()
	disconnect()
	s.work.Wait()
	return nil
}
