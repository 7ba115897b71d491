package redis

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strconv"
	"time"

	goredis "github.com/redis/go-redis/v9"

	"lockbench/lock"
	"lockbench/lock/redis/internal/session"
)

// NewPubSub opens a Go port of the design of Redisson's RLock: a hash that
// counts its owner's holds, a watchdog that renews it, and waiters that all wake
// and race when a release is published. Like the original it has no token, no
// fairness and no notice of loss, does not check a grant against the clock, and
// counts a grant whose reply was lost as a hold of the next acquire.
//
// A Locker stands for one Java thread, so it is not for concurrent use.
func NewPubSub(ctx context.Context, config lock.Config) (lock.Locker, error) {
	s, err := session.Open(ctx, config)
	if err != nil {
		return nil, err
	}
	replicated := config.Sentinel != "" || config.Topology == lock.Cluster
	l := &pubSubLocker{Session: s, owner: rand.Text(), wake: make(chan struct{}, 1), replicated: replicated}
	l.pubsub = s.Listen(func(string) { session.Offer(l.wake, struct{}{}) })
	return l, nil
}

// The scripts take the lock's name, then the owner and the lease.
var (
	// enterScript returns nil for a grant, or else the holder's time to live.
	enterScript = goredis.NewScript(`
if redis.call('EXISTS', KEYS[1]) == 1 and redis.call('HEXISTS', KEYS[1], ARGV[1]) == 0 then
	return redis.call('PTTL', KEYS[1])
end
redis.call('HINCRBY', KEYS[1], ARGV[1], 1)
redis.call('PEXPIRE', KEYS[1], ARGV[2])
`)
	extendScript = goredis.NewScript(`
if redis.call('HEXISTS', KEYS[1], ARGV[1]) == 0 then return 0 end
return redis.call('PEXPIRE', KEYS[1], ARGV[2])
`)
	// exitScript also takes the channel, and a key that marks this release as
	// done, so that it counts once however often it is sent.
	exitScript = goredis.NewScript(`
if redis.call('EXISTS', KEYS[2]) == 1 then return 1 end
if redis.call('HEXISTS', KEYS[1], ARGV[1]) == 0 then return 0 end
redis.call('SET', KEYS[2], '', 'PX', ARGV[2])
if redis.call('HINCRBY', KEYS[1], ARGV[1], -1) > 0 then
	redis.call('PEXPIRE', KEYS[1], ARGV[2])
else
	redis.call('DEL', KEYS[1])
	redis.call('PUBLISH', ARGV[3], 'released')
end
return 1
`)
)

var errNotReplicated = errors.New("no replica confirmed the write")

type pubSubLocker struct {
	*session.Session
	owner  string
	pubsub *goredis.PubSub
	wake   chan struct{}

	replicated bool
	// replicas is how many follow the primary, or 0 if that must be looked up.
	replicas int
}

func (l *pubSubLocker) Acquire(ctx context.Context, key string) (lock.Hold, error) {
	for subscribed := false; ctx.Err() == nil; subscribed = true {
		// The try below sees all that an earlier wake-up could tell.
		select {
		case <-l.wake:
		default:
		}
		granted, ttl, err := l.enter(key)
		if err != nil {
			return nil, fmt.Errorf("acquire %q: %w", key, err)
		}
		if granted {
			return l.hold(key), nil
		}
		if !subscribed {
			// The confirmation is itself a wake-up, so a release between the
			// failed try and the subscription is not missed.
			defer l.follow(l.pubsub.Unsubscribe, key)
			l.follow(l.pubsub.Subscribe, key)
		}
		if ttl < 0 {
			ttl = l.Lease
		}
		if _, err := session.Receive(ctx, l.Session, l.wake, ttl+time.Millisecond); err != nil {
			return nil, err
		}
	}
	return nil, ctx.Err()
}

// follow changes the subscription to a key's channel. If that fails, go-redis
// makes the change when it reconnects.
func (l *pubSubLocker) follow(change func(context.Context, ...string) error, key string) {
	request, cancel := l.Request()
	defer cancel()
	_ = change(request, l.Name("channel", key))
}

func (l *pubSubLocker) enter(key string) (granted bool, ttl time.Duration, err error) {
	var reply *goredis.Cmd
	if keys := []string{l.Name("lock", key)}; l.replicated {
		reply, err = l.enterReplicated(keys)
	} else {
		request, cancel := l.Request()
		defer cancel()
		reply = enterScript.Run(request, l.Client, keys, l.owner, l.Lease.Milliseconds())
	}
	if errors.Is(err, errNotReplicated) {
		return false, 0, errors.Join(err, l.exit(context.Background(), key))
	}
	if err != nil {
		return false, 0, err
	}
	millis, err := reply.Int64()
	if errors.Is(err, goredis.Nil) {
		return true, 0, nil
	}
	return false, time.Duration(millis) * time.Millisecond, err
}

// enterReplicated waits for the connected replicas, and refuses a grant that
// reached none. That narrows the window in which a failover forgets a lock.
func (l *pubSubLocker) enterReplicated(keys []string) (*goredis.Cmd, error) {
	patience := min(time.Second, l.Beat())
	ctx, cancel := context.WithTimeout(context.Background(), l.Lease+patience)
	defer cancel()
	if l.replicas == 0 {
		info := l.Client.InfoMap(ctx, "replication")
		if err := info.Err(); err != nil {
			return nil, fmt.Errorf("count the replicas: %w", err)
		}
		l.replicas, _ = strconv.Atoi(info.Item("Replication", "connected_slaves"))
	}
	expected := l.replicas

	// WAIT covers only the writes of its own connection.
	pipe := l.Client.WithTimeout(l.Beat() + patience).Pipeline()
	reply := enterScript.Eval(ctx, pipe, keys, l.owner, l.Lease.Milliseconds())
	wait := pipe.Do(ctx, "WAIT", expected, patience.Milliseconds())
	_, _ = pipe.Exec(ctx) // each command carries its own error
	confirmed, err := wait.Int()
	if confirmed != expected {
		l.replicas = 0
	}
	if err == nil && confirmed == 0 && expected > 0 && errors.Is(reply.Err(), goredis.Nil) {
		err = errNotReplicated
	}
	return reply, err
}

// hold starts the watchdog, which tells nobody when it finds the lock gone.
func (l *pubSubLocker) hold(key string) lock.Hold {
	watching, stop := context.WithCancel(context.Background())
	l.Go(func() {
		for l.Sleep(watching, l.Lease/3) == nil {
			request, cancel := l.Request()
			held, err := extendScript.Run(request, l.Client, []string{l.Name("lock", key)}, l.owner, l.Lease.Milliseconds()).Bool()
			cancel()
			if err == nil && !held {
				return
			}
		}
	})
	return lock.BareHold(func(ctx context.Context) error {
		stop()
		return l.exit(ctx, key)
	})
}

// exitTries is how often a release is sent. None is sent after exit returns,
// when it could end this owner's next hold.
const exitTries = 4

func (l *pubSubLocker) exit(ctx context.Context, key string) error {
	keys := []string{l.Name("lock", key), l.Name("released", rand.Text())}
	for try := 1; ; try++ {
		request, cancel := l.Request()
		held, err := exitScript.Run(request, l.Client, keys, l.owner, l.Lease.Milliseconds(), l.Name("channel", key)).Bool()
		cancel()
		if err == nil && !held {
			return session.ErrNotHeld
		}
		if err == nil || try == exitTries || l.Sleep(ctx, l.Backoff()) != nil {
			return err
		}
	}
}
