package etcd

import (
	"errors"
	"testing"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"

	"lockbench/cluster"
	"lockbench/internal/recipetest"
	"lockbench/internal/testbed"
)

func TestCompactForgetsEvenTheLatestWrite(t *testing.T) {
	testbed.EachRuntime(t, func(t *testing.T, runtime cluster.Runtime) {
		ctx, c := t.Context(), testbed.Start(t, Service{}, runtime, cluster.Options{})
		compact := func() {
			if confirmed, err := (Service{}).Inflict(ctx, c, "compact", nil); !confirmed || err != nil {
				t.Fatalf("confirmed: %v, error: %v", confirmed, err)
			}
		}
		compact() // an empty store
		compact() // with no write since
		recipetest.Must(t, connected(ctx, c.Endpoint(2), func(client *clientv3.Client) error {
			put, err := client.Put(ctx, "run/key", "kept")
			recipetest.Must(t, err)
			compact()
			watched := <-client.Watch(ctx, "run/key", clientv3.WithRev(put.Header.Revision))
			if !errors.Is(watched.Err(), rpctypes.ErrCompacted) {
				t.Errorf("a watch from the write got %v, %v", watched.Events, watched.Err())
			}
			got, err := client.Get(ctx, "run/key")
			if err == nil && got.Count != 1 {
				t.Error("the key has gone")
			}
			return err
		}))
	})
}
