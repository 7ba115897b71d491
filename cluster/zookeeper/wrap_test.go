package zookeeper

import (
	"errors"
	"fmt"
	"testing"

	"github.com/go-zookeeper/zk"

	"lockbench/cluster"
	"lockbench/internal/recipetest"
	"lockbench/internal/testbed"
)

func TestWrapSequence(t *testing.T) {
	testbed.EachRuntime(t, func(t *testing.T, runtime cluster.Runtime) {
		ctx, c := t.Context(), testbed.Start(t, Service{}, runtime, cluster.Options{})
		leader, err := c.Leader(ctx)
		recipetest.Must(t, err)
		conn, open := session(t, c, (leader+2)%3), zk.WorldACL(zk.PermAll)
		wrap := func(want bool, prefixes ...string) {
			t.Helper()
			confirmed, err := Service{}.Inflict(ctx, c, "wrap-sequence", prefixes)
			if confirmed != want || err != nil {
				t.Fatalf("confirmed: %v, error: %v", confirmed, err)
			}
		}
		wantNext := func(stem, number string) {
			t.Helper()
			if got, err := conn.Create(stem, nil, zk.FlagEphemeralSequential, open); got != stem+number {
				t.Errorf("created %q, %v; want %s", got, err, stem+number)
			}
		}
		prefixes := []string{"never_used"}
		ops := []any{&zk.CreateRequest{Path: "/spared", Acl: open}}
		for i := range 300 {
			root := fmt.Sprint("run_", i)
			prefixes = append(prefixes, root)
			ops = append(ops, &zk.CreateRequest{Path: "/" + root, Acl: open},
				&zk.CreateRequest{Path: "/" + root + "/key", Acl: open})
		}
		_, err = conn.Multi(ops...)
		recipetest.Must(t, err)
		_, err = conn.CreateContainer("/run_0/key/box", nil, zk.FlagContainer, open)
		recipetest.Must(t, err)
		wantNext("/run_0/key/box/held-", "0000000000")

		if _, err := (Service{}).Inflict(ctx, c, "wrap-sequence", []string{""}); err == nil {
			t.Error("an empty prefix was accepted")
		}
		wrap(false, "never_used")
		wrap(true, prefixes...)
		wantNext("/spared/a-", "0000000000")
		wantNext("/run_0/key/box/a-", "2147483646")
		wantNext("/run_0/key/box/b-", "2147483647")
		wrap(true, "run_0")
		_, err = conn.Create("/run_1/private", nil, 0, zk.DigestACL(zk.PermAll, "user", "password"))
		recipetest.Must(t, err)
		wrap(false, "run_1")
		name, err := conn.Create("/run_0/key/box/c-", nil, zk.FlagSequence, open)
		if name != "/run_0/key/box/c-2147483647" && name != "/run_0/key/box/c--2147483648" {
			t.Errorf("past the limit, and after a second wrap: %q, %v", name, err)
		}
		if held, _, err := conn.Exists("/run_0/key/box/held-0000000000"); !held {
			t.Errorf("an ephemeral node has gone: %v", err)
		}

		// The counts are not only in the memory of that leader.
		recipetest.Must(t, errors.Join(c.Kill(ctx, leader), c.Restart(ctx, leader), c.AwaitHealthy(ctx)))
		for node := range 3 {
			_, stat, err := session(t, c, node).Exists("/run_299/key")
			if err != nil || nextNumber(stat) != nearLimit {
				t.Errorf("node %d after a failover: %+v, %v", node, stat, err)
			}
		}
	})
}

func TestInflictRefuses(t *testing.T) {
	theirs := cluster.Attach(Service{}, nil, cluster.Access{}, nil)
	for fault, want := range map[string]string{
		"compact":       `these servers have no fault "compact", only wrap-sequence`,
		"wrap-sequence": "wrap-sequence is only for servers that lockbench has started",
	} {
		_, err := Service{}.Inflict(t.Context(), theirs, fault, []string{"run"})
		if err == nil || err.Error() != want {
			t.Errorf("%s: got %v", fault, err)
		}
	}
}
