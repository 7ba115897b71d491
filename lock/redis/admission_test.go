package redis_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"lockbench/cluster"
	service "lockbench/cluster/redis"
	"lockbench/internal/recipetest"
	"lockbench/internal/testbed"
	"lockbench/link"
	"lockbench/lock"
	"lockbench/lock/redis"
)

// refusal fails the test unless opening fails, with those words.
func (r rig) refusal(want string) {
	r.Helper()
	locker, err := r.Factory(r.Context(), r.Config)
	if err == nil {
		must(r, locker.Close())
	}
	if err == nil || !strings.Contains(err.Error(), want) {
		r.Errorf("opening gave %v, want an error with %q", err, want)
	}
}

func TestAServerThatCanEvictIsRefused(t *testing.T) {
	c := oneNode(t)
	server := newRig(t, c, nil).server()
	// As on a managed server, the user has no CONFIG.
	for user, info := range map[string]string{"managed": "+info", "blind": "-info"} {
		must(t, server.Do(t.Context(), "ACL", "SETUSER", user, "on", ">secret", "~*", "&*", "+@all", "-@dangerous", info).Err())
	}
	for _, tt := range []struct{ user, limit, policy, refusal string }{
		{"managed", "1gb", "volatile-lru", "volatile-lru: set that to noeviction"},
		{"managed", "1gb", "allkeys-lru", "allkeys-lru: set that to noeviction"},
		{"blind", "1gb", "noeviction", ""},
		{"managed", "1gb", "noeviction", ""},
		{"managed", "0", "allkeys-lru", ""},
	} {
		must(t, server.Do(t.Context(), "CONFIG", "SET", "maxmemory", tt.limit, "maxmemory-policy", tt.policy).Err())
		recipetest.Together(t, recipes(), func(t *testing.T, factory lock.Factory) {
			r := newRig(t, c, factory)
			r.Config.Username, r.Config.Password = tt.user, "secret"
			if tt.refusal != "" {
				r.refusal(tt.refusal)
			} else {
				r.Pass(r.Open(), key)
			}
		})
	}
}

func TestRedlockRefusesOneEvictingNode(t *testing.T) {
	r := newRig(t, testbed.Start(t, service.Service{Independent: true}, testbed.Local, cluster.Options{}), redis.NewRedlock)
	must(t, r.server().Do(t.Context(), "CONFIG", "SET", "maxmemory", "1gb", "maxmemory-policy", "volatile-ttl").Err())
	r.refusal("noeviction")
}

// behindDelay returns a rig whose clients all have that round trip.
func (r rig) behindDelay(trip time.Duration) (rig, *cluster.Client) {
	path := testbed.Connect(r, r.Cluster)
	path.AddDelay(trip / 2)
	r.Config.Endpoints = path.Endpoints
	return r, path
}

func TestSlowLink(t *testing.T) {
	t.Parallel()
	c := oneNode(t)
	witness := newRig(t, c, redis.NewTry).Witness(lease / 20) // the round trips leave little margin
	g := &recipetest.Group{T: t}
	defer g.Wait()
	for name, factory := range recipes() {
		g.Start(name+" works while a few round trips fit in the lease", func(t *testing.T) {
			r, path := newRig(t, c, factory).brief().behindDelay(lease / 7)
			r.Config.Database = "5" // one more round trip for each new connection
			locker, err := factory(t.Context(), r.Config)
			witness.Must(t, err)
			defer func() { must(t, locker.Close()) }()
			path.Trap(link.Requests, 1, link.Break)
			ctx, cancel := context.WithTimeout(t.Context(), 10*lease)
			defer cancel()
			hold, err := recipetest.Persist(ctx, locker, key)
			witness.Must(t, err)
			if hold.Lost() != nil {
				witness.Keeps(t, hold.Lost(), lease)
			}
			witness.Must(t, hold.Release(ctx))
		})
		g.Start(name+" refuses a shorter lease", func(t *testing.T) {
			r, _ := newRig(t, c, factory).behindDelay(100 * time.Millisecond)
			r.Config.Lease = 300 * time.Millisecond
			r.refusal("the lease of 300ms must last 5 of them")
		})
	}
}

func TestFencedNamesARefusedSubscription(t *testing.T) {
	r := newRig(t, oneNode(t), redis.NewFenced)
	must(t, r.server().Do(t.Context(), "ACL", "SETUSER", "deaf", "on", ">secret", "~*", "resetchannels", "+@all").Err())
	r.Config.Username, r.Config.Password = "deaf", "secret"
	r.refusal("NOPERM")
}
