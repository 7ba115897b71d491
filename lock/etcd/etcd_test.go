package etcd

import (
	"context"
	"errors"
	"net/http"
	"testing"
	"time"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/goleak"
	"go.uber.org/zap"

	"lockbench/cluster"
	service "lockbench/cluster/etcd"
	"lockbench/internal/recipetest"
	"lockbench/internal/testbed"
	"lockbench/link"
	"lockbench/lock"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var must = recipetest.Must

func oneNode(t *testing.T) (recipetest.Rig, *clientv3.Client) {
	t.Parallel()
	c := testbed.StartNodes(t, service.Service{}, 1, testbed.Local, cluster.Options{})
	return recipetest.New(t, c, New, recipetest.LongLease), administer(t, c)
}

func administer(t *testing.T, c *cluster.Cluster) *clientv3.Client {
	admin, err := clientv3.New(clientv3.Config{Endpoints: c.Endpoints(), Logger: zap.NewNop()})
	must(t, err)
	t.Cleanup(func() { _ = admin.Close() })
	return admin
}

func awaitKeys(r recipetest.Rig, admin *clientv3.Client, want int64) {
	r.Helper()
	testbed.Eventually(r, "the queue has its length", func() bool {
		keys, err := admin.Get(r.Context(), r.Config.Prefix, clientv3.WithPrefix(), clientv3.WithCountOnly())
		return err == nil && keys.Count == want
	})
}

func TestContract(t *testing.T) {
	r, admin := oneNode(t)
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
	r, _ := oneNode(t)
	holder, path := r.WithLease(2 * time.Second).OpenLinked()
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
	r, _ := oneNode(t)
	holder := r.Open()
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if r.Take(holder, "a").Release(ended) == nil {
		t.Fatal("a release with no time succeeded")
	}
	r.Pass(r.Open(), "a")
	r.Pass(holder, "a")
}

// The lease is too long to mend anything here: the recipe has to.
func TestCancelBeforeAReplyLeavesNothing(t *testing.T) {
	r, admin := oneNode(t)
	victim, path := r.OpenLinked()
	giveUp := func(once func()) {
		defer path.Cut(link.Replies).Heal()
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		failed := make(chan error, 1)
		go func() {
			_, err := victim.Acquire(ctx, "a")
			failed <- err
		}()
		once()
		cancel()
		if err := <-failed; !errors.Is(err, context.Canceled) {
			t.Fatalf("the acquire gave %v", err)
		}
	}
	awaitLeases := func(want int) {
		testbed.Eventually(t, "the server has that many leases", func() bool { return leases(r, admin) == want })
	}
	giveUp(func() { awaitKeys(r, admin, 1) })
	awaitKeys(r, admin, 0)
	awaitLeases(0)

	giveUp(func() { awaitLeases(1) }) // which is the next session's
	r.Pass(victim, "a")
	must(t, victim.Close())
	awaitLeases(0)
}

func leases(r recipetest.Rig, admin *clientv3.Client) int {
	all, err := admin.Leases(r.Context())
	must(r, err)
	return len(all.Leases)
}

func TestStormOnAStockServer(t *testing.T) {
	t.Parallel()
	c := recipetest.Theirs(t, recipetest.Relaunched{Service: service.Service{}, Edit: recipetest.Untune})
	r := recipetest.New(t, c, New, recipetest.LongLease)
	admin := administer(t, c)
	r.SurvivesStorm(func() int {
		keys, err := admin.Get(t.Context(), r.Config.Prefix, clientv3.WithPrefix(), clientv3.WithCountOnly())
		must(t, err)
		// A client may be without a lease until its next attempt, which must not hide a key or a watch.
		return int(keys.Count) + watchers(r) + max(leases(r, admin), recipetest.StormClients+1)
	})
}

func watchers(r recipetest.Rig) int {
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	page, err := client.Get("http://" + r.Config.Endpoints[0] + "/metrics")
	must(r, err)
	defer page.Body.Close()
	parser := expfmt.NewTextParser(model.UTF8Validation)
	metrics, err := parser.TextToMetricFamilies(page.Body)
	must(r, err)
	return int(metrics["etcd_debugging_mvcc_watcher_total"].GetMetric()[0].GetGauge().GetValue())
}

func TestCredentialsTLSAndSweep(t *testing.T) {
	r, admin := oneNode(t)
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

func TestThreadsAndElections(t *testing.T) {
	r, _ := oneNode(t)
	r.HasAbilities(lock.CanShare, lock.CanElect)
}
