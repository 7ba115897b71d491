package postgres

import (
	"testing"

	"github.com/jackc/pgx/v5"

	"lockbench/cluster"
	"lockbench/internal/recipetest"
	"lockbench/internal/testbed"
)

var must = recipetest.Must

func TestTheStandbyIsPromotedAndThePrimaryComesBackAsOne(t *testing.T) {
	testbed.EachRuntime(t, func(t *testing.T, runtime cluster.Runtime) {
		t.Parallel()
		ctx := t.Context()
		c := testbed.Start(t, Service{Standby: true}, runtime, cluster.Options{Partitionable: true})
		run := func(node int, statement string) error {
			return connected(ctx, c.Endpoint(node), func(conn *pgx.Conn) error {
				_, err := conn.Exec(ctx, statement)
				return err
			})
		}
		awaitPromotion := func(node int) {
			testbed.Eventually(t, "the standby is promoted", func() bool {
				status, _ := c.Status(ctx, node)
				return status.Leader
			})
		}
		wantLeader := func(want int) {
			t.Helper()
			if got, err := c.AwaitLeader(ctx); got != want || err != nil {
				t.Fatalf("node %d leads (%v), want %d", got, err, want)
			}
		}

		session, err := connect(ctx, c.Endpoint(0))
		must(t, err)
		defer session.Close(ctx)
		must(t, c.Partition(ctx, c.Topology().Isolate(0)))
		awaitPromotion(1)
		_, err = session.Exec(ctx, "CREATE TABLE stranded ()")
		must(t, err)
		if run(0, "SELECT") == nil {
			t.Error("the old primary admits a new session")
		}
		must(t, run(1, "CREATE TABLE kept ()"))
		if blocked, err := c.Heal(ctx); !blocked || err != nil {
			t.Errorf("the heal says %v, %v", blocked, err)
		}
		wantLeader(1)

		must(t, c.Kill(ctx, 1))
		awaitPromotion(0)
		must(t, run(0, "TABLE kept; CREATE TABLE stranded ()"))
		must(t, c.Restart(ctx, 1))
		wantLeader(0)
	})
}
