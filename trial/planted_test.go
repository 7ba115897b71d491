package trial

import (
	"context"
	"crypto/rand"
	"sync"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"lockbench/checker"
	redisservice "lockbench/cluster/redis"
	"lockbench/internal/clock"
	"lockbench/internal/testbed"
	"lockbench/lock"
	"lockbench/rig"
	"lockbench/scenario"
)

// defects are those of real libraries, which an otherwise sound lease lock can be given.
type defects struct {
	// forgetful resends SET NX after a lost reply, and takes its own key for another's.
	forgetful bool
	// hasty gives a renewal a short, fixed timeout, and gives up at the first.
	hasty bool
	// frantic stops pausing between tries once one has ended in an error.
	frantic bool
}

const (
	takeScript    = `if redis.call("get", KEYS[1]) == ARGV[1] then redis.call("del", KEYS[1]) end ` + setScript
	setScript     = `return redis.call("set", KEYS[1], ARGV[1], "nx", "px", ARGV[2]) and 1 or 0`
	renewScript   = `return redis.call("get", KEYS[1]) == ARGV[1] and redis.call("pexpire", KEYS[1], ARGV[2]) or 0`
	releaseScript = `return redis.call("get", KEYS[1]) == ARGV[1] and redis.call("del", KEYS[1]) or 0`
)

func (d defects) open(_ context.Context, config lock.Config) (lock.Locker, error) {
	client := redis.NewClient(&redis.Options{Addr: config.Endpoints[0], MaxRetries: -1, ContextTimeoutEnabled: true})
	return &leaseLocker{Client: client, defects: d, config: config, pause: 100 * time.Millisecond}, nil
}

type leaseLocker struct {
	*redis.Client
	defects
	config lock.Config
	pause  time.Duration
}

func (l *leaseLocker) Acquire(ctx context.Context, key string) (lock.Hold, error) {
	h := &leaseHold{locker: l, key: l.config.Prefix + ":" + key, owner: rand.Text(), lost: make(chan struct{})}
	script := takeScript
	if l.forgetful {
		script = setScript
	}
	for ; ctx.Err() == nil; clock.Sleep(ctx, l.pause) {
		asked := time.Now()
		won, err := h.run(ctx, script)
		if won {
			ctx, h.stop = context.WithCancel(context.WithoutCancel(ctx))
			h.renewing.Go(func() { h.renew(ctx, asked) })
			return h, nil
		}
		if err != nil && l.frantic {
			l.pause = 0
		}
	}
	return nil, ctx.Err()
}

type leaseHold struct {
	locker     *leaseLocker
	key, owner string
	lost       chan struct{}
	stop       context.CancelFunc
	renewing   sync.WaitGroup
}

func (h *leaseHold) run(ctx context.Context, script string) (bool, error) {
	return h.locker.Eval(ctx, script, []string{h.key}, h.owner, h.locker.config.Lease.Milliseconds()).Bool()
}

func (h *leaseHold) renew(ctx context.Context, renewed time.Time) {
	lease := h.locker.config.Lease
	for clock.Sleep(ctx, lease/5); ctx.Err() == nil; clock.Sleep(ctx, lease/5) {
		asked, deadline := time.Now(), renewed.Add(lease*3/4)
		if h.locker.hasty {
			deadline = asked.Add(5 * time.Millisecond)
		}
		limited, cancel := context.WithDeadline(ctx, deadline)
		kept, err := h.run(limited, renewScript)
		cancel()
		if kept {
			renewed = asked
		} else if err == nil || !time.Now().Before(deadline) {
			close(h.lost)
			return
		}
	}
}

func (*leaseHold) Token() uint64           { return 0 }
func (h *leaseHold) Lost() <-chan struct{} { return h.lost }

func (h *leaseHold) Release(ctx context.Context) error {
	h.stop()
	h.renewing.Wait()
	_, err := h.run(ctx, releaseScript)
	if err != nil {
		_, err = h.run(ctx, releaseScript)
	}
	return err
}

func TestEachCheckOfRecoveryFailsItsPlantedLockAndSparesTheMendedOne(t *testing.T) {
	service := redisservice.Service{}
	testbed.Require(t, service, testbed.Local)
	t.Parallel()
	dropReplies := func(s *scenario.Scenario) { s.Nemesis = []string{"drop-reply:waiter"} }
	for check, c := range map[string]struct {
		defects
		edit func(*scenario.Scenario)
	}{
		checker.Leak: {defects{forgetful: true}, dropReplies},
		checker.NeedlessLoss: {defects{hasty: true}, func(s *scenario.Scenario) {
			s.Latency, s.Hold.Min, s.Duration = 5*time.Millisecond, 600*time.Millisecond, time.Second
		}},
		checker.RequestStorm: {defects{frantic: true}, dropReplies},
	} {
		t.Run(check, func(t *testing.T) {
			t.Parallel()
			s := under()
			s.Workers, s.Require = []int{2}, []string{check}
			c.edit(&s)
			s.Duration = shortest(t, s, service)
			expectVerdict(t, runOne(t, s, rig.Subject{Name: "planted", Service: service, Factory: c.open}), checker.Fail, check)
			expectVerdict(t, runOne(t, s, rig.Subject{Name: "mended", Service: service, Factory: defects{}.open}), checker.Pass)
		})
	}
}
