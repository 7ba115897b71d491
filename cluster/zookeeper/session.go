package zookeeper

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"path"
	"syscall"
	"time"

	"github.com/go-zookeeper/zk"

	"lockbench/cluster"
)

// connectRequest opens a session. The client library does not tell what
// timeout the server grants, so EffectiveLease sends one itself.
type connectRequest struct {
	Length, Protocol int32
	LastZxid         int64
	TimeoutMS        int32
	Session          int64
	PasswordLength   int32
	Password         [16]byte
}

type connectResponse struct{ Length, Protocol, TimeoutMS int32 }

type closeRequest struct{ Length, Xid, Op int32 }

const opClose = -11

// EffectiveLease asks a server, since each clamps sessions to its own range.
func (Service) EffectiveLease(ctx context.Context, at cluster.Endpoint, asked time.Duration) (time.Duration, error) {
	conn, err := at.Dial(ctx)
	if err != nil {
		return 0, noSession(at.Addr, err)
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()

	request := connectRequest{TimeoutMS: int32(asked.Milliseconds()), PasswordLength: 16}
	request.Length = int32(binary.Size(request)) - 4
	var response connectResponse
	if err := errors.Join(binary.Write(conn, binary.BigEndian, request), binary.Read(conn, binary.BigEndian, &response)); err != nil {
		return 0, noSession(at.Addr, err)
	}
	if response.TimeoutMS <= 0 || response.Protocol != 0 {
		return 0, fmt.Errorf("%s granted no ZooKeeper session", at.Addr)
	}
	// The server hangs up once it has closed the session, which otherwise expires.
	if binary.Write(conn, binary.BigEndian, closeRequest{8, 1, opClose}) == nil {
		_, _ = io.Copy(io.Discard, conn)
	}
	return time.Duration(response.TimeoutMS) * time.Millisecond, nil
}

// noSession names the usual reason for a server to hang up, which it can do so
// quickly that even the dial fails.
func noSession(addr string, err error) error {
	var hint string
	if errors.Is(err, io.EOF) || errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE) {
		hint = " (a stock server admits 60 connections an address: raise maxClientCnxns)"
	}
	return fmt.Errorf("open a ZooKeeper session at %s%s: %w", addr, hint, err)
}

// Sweep deletes the tree at /prefix, below the chroot.
func (Service) Sweep(ctx context.Context, at cluster.Endpoint, prefix string) error {
	return connected(ctx, at, func(conn *zk.Conn) error {
		return deleteTree(conn, path.Join("/", at.Access.Database, prefix))
	})
}

// connected gives use a session on one node.
func connected(ctx context.Context, at cluster.Endpoint, use func(*zk.Conn) error) error {
	conn, _, err := zk.Connect([]string{at.Addr}, 10*time.Second, zk.WithLogger(silent{}),
		zk.WithDialer(func(string, string, time.Duration) (net.Conn, error) { return at.Dial(ctx) }))
	if err != nil {
		return err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, conn.Close)()
	if at.Access.Username != "" {
		if err := conn.AddAuth("digest", []byte(at.Access.Username+":"+at.Access.Password)); err != nil {
			return err
		}
	}
	return use(conn)
}

func deleteTree(conn *zk.Conn, root string) error {
	children, _, err := conn.Children(root)
	for _, child := range children {
		err = errors.Join(err, deleteTree(conn, root+"/"+child))
	}
	if err == nil {
		err = conn.Delete(root, -1)
	}
	if errors.Is(err, zk.ErrNoNode) {
		return nil
	}
	return err
}

type silent struct{}

func (silent) Printf(string, ...any) {}
