package etcd

import (
	"context"
	"errors"
	"math"
	"net"
	"time"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"google.golang.org/grpc"

	"lockbench/cluster"
)

// Status also makes a linearizable read, which only a node in touch with a
// majority can answer.
func (Service) Status(ctx context.Context, at cluster.Endpoint) (status cluster.Status, err error) {
	err = connected(ctx, at, func(client *clientv3.Client) error {
		// A refusal is as much as a user with few rights can learn.
		if _, err := client.Get(clientv3.WithRequireLeader(ctx), "health"); err != nil && !errors.Is(err, rpctypes.ErrPermissionDenied) {
			return err
		}
		node, err := client.Status(ctx, at.Addr)
		if err == nil {
			status = cluster.Status{Leader: node.Leader == node.Header.MemberId, Version: "etcd " + node.Version}
		}
		return err
	})
	return status, err
}

// EffectiveLease asks for a lease: etcd counts in whole seconds, and grants no
// less than one and a half election timeouts.
func (Service) EffectiveLease(ctx context.Context, at cluster.Endpoint, asked time.Duration) (granted time.Duration, err error) {
	err = connected(ctx, at, func(client *clientv3.Client) error {
		lease, err := client.Grant(ctx, int64(math.Ceil(asked.Seconds())))
		if err != nil {
			return err
		}
		granted = time.Duration(lease.TTL) * time.Second
		_, _ = client.Revoke(ctx, lease.ID) // otherwise it expires
		return nil
	})
	return granted, err
}

// Sweep deletes the keys under prefix/.
func (Service) Sweep(ctx context.Context, at cluster.Endpoint, prefix string) error {
	if prefix == "" {
		return errors.New("an empty prefix would sweep keys that are not ours")
	}
	return connected(ctx, at, func(client *clientv3.Client) error {
		_, err := client.Delete(ctx, prefix+"/", clientv3.WithPrefix())
		return err
	})
}

func connected(ctx context.Context, at cluster.Endpoint, use func(*clientv3.Client) error) error {
	// The client would hide a refused connection, and wait a second to try again.
	probe, err := (&net.Dialer{}).DialContext(ctx, "tcp", at.Addr)
	if err != nil {
		return err
	}
	_ = probe.Close()
	config := clientv3.Config{
		Context: ctx, Endpoints: []string{at.Addr}, TLS: at.TLS, Logger: zap.NewNop(),
		Username: at.Access.Username, Password: at.Access.Password,
	}
	if at.TLS != nil && at.TLS.ServerName != "" { // gRPC would verify the address instead
		config.DialOptions = append(config.DialOptions, grpc.WithAuthority(at.TLS.ServerName))
	}
	client, err := clientv3.New(config)
	if err != nil {
		return err
	}
	defer client.Close()
	return use(client)
}
