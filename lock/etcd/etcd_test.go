package etcd

import (
	"context"
	"errors"
	"testing"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/goleak"
	"go.uber.org/zap"

	"lockbench/cluster"
	service "lockbench/cluster/etcd"
	"lockbench/internal/recipetest"
	"lockbench/internal/testbed"
	"lockbench/link"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var must = recipetest.Must

func oneNode(t *testing.T, lease time.Duration) (recipetest.Rig, *clientv3.Client) {
	t.Parallel()
	c := testbed.StartNodes(t, service.Service{}, 1, testbed.Local, cluster.Options{})
	admin, err := clientv3.New(clientv3.Config{Endpoints: c.Endpoints(), Logger: zap.NewNop()})
	must(t, err)
	t.Cleanup(func() { _ = admin.Close() })
	return recipetest.New(t, c, New, lease), admin
}

func awaitKeys(r recipetest.Rig, admin *clientv3.Client, want int64) {
	r.Helper()
	testbed.Eventually(r, "the queue has its length", func() bool {
		keys, err := admin.Get(r.Context(), r.Config.Prefix, clientv3.WithPrefix(), clientv3.WithCountOnly())
		return err == nil && keys.Count == want
	})
}

func TestContract(t *testing.T) {
	r, admin := oneNode(t, recipetest.LongLease)
	r.Excludes(16, 5)
	awaitKeys(r, admin, 0)
	r.KeepsKeysApart()
	counters, err := service.Service{}.Counters(t.Context(), r.Endpoint())
	must(t, err)
	// A waiter may be told of its predecessor's creation as well as its end.
	if *counters.Wakeups == 0 || *counters.Wakeups > 2*16*5 || *counters.Bytes == 0 {
		t.Errorf("80 contended holds made %d wake-ups and %d bytes", *counters.Wakeups, *counters.Bytes)
	}
}

func TestLostSessionIsToldAndReplaced(t *testing.T) {
	r, _ := oneNode(t, 2*time.Second)
	holder, path := r.OpenLinked()
	hold := r.Take(holder, "a")
	cut := path.Cut(link.Both)
	next := r.Take(r.Open(), "a")
	testbed.Eventually(t, "the holder hears of it", func() bool { return recipetest.IsLost(hold) })
	if hold.Token() == 0 || next.Token() <= hold.Token() {
		t.Errorf("token %d follows %d", next.Token(), hold.Token())
	}
	cut.Heal()
	must(t, errors.Join(hold.Release(t.Context()), next.Release(t.Context())))
	r.Pass(holder, "a")
}

func TestFailedReleaseEndsTheSession(t *testing.T) {
	r, _ := oneNode(t, recipetest.LongLease)
	holder := r.Open()
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if r.Take(holder, "a").Release(ended) == nil {
		t.Fatal("a release with no time succeeded")
	}
	r.Pass(r.Open(), "a")
	r.Pass(holder, "a")
}

// This pins a gap in the library that docs/sql-etcd.md tells of.
func TestCancelBeforeTheFirstReplyLeavesAKey(t *testing.T) {
	r, admin := oneNode(t, recipetest.LongLease)
	victim, path := r.OpenLinked()
	cut := path.Cut(link.Replies)
	ctx, cancel := context.WithCancel(t.Context())
	failed := make(chan error, 1)
	go func() {
		_, err := victim.Acquire(ctx, "a")
		failed <- err
	}()
	awaitKeys(r, admin, 1)
	cancel()
	if err := <-failed; !errors.Is(err, context.Canceled) {
		t.Fatalf("the acquire gave %v", err)
	}
	cut.Heal()
	other := r.Open()
	r.Refused(other, "a", 300*time.Millisecond)
	must(t, victim.Close())
	r.Pass(other, "a")
}

func TestCredentialsTLSAndSweep(t *testing.T) {
	r, admin := oneNode(t, recipetest.LongLease)
	ctx := t.Context()
	_, spared := admin.Put(ctx, r.Config.Prefix+"0/a", "")
	_, added := admin.UserAdd(ctx, "root", "secret")
	_, granted := admin.UserGrantRole(ctx, "root", "root")
	_, enabled := admin.AuthEnable(ctx)
	must(t, errors.Join(spared, added, granted, enabled))

	r = r.BehindTLS()
	r.Config.Username, r.Config.Password = "root", "secret"
	r.Take(r.Open(), "a")
	_, err := service.Service{}.Status(ctx, r.Endpoint())
	must(t, err)
	must(t, service.Service{}.Sweep(ctx, r.Endpoint(), r.Config.Prefix))
	root := r.Open().(*locker).client
	awaitKeys(r, root, 1)

	guess, stranger, otherName := r.Config, r.Config, *r.Config.TLS
	otherName.ServerName = "other.invalid"
	guess.Password, stranger.TLS = "guess", &otherName
	if _, err := New(ctx, guess); err == nil {
		t.Error("a wrong password was accepted")
	}
	brief, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	if _, err := New(brief, stranger); err == nil {
		t.Error("a certificate for another name was accepted")
	}
}
