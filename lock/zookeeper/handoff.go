package zookeeper

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/go-zookeeper/zk"

	"lockbench/lock"
	"lockbench/lock/zookeeper/internal/locker"
	"lockbench/lock/zookeeper/internal/queue"
	"lockbench/lock/zookeeper/internal/session"
)

// NewHandoff opens the fastest lock here, with the promises of New. It does not
// list the queue. A waiter watches the node numbered one below its own, and a
// holder writes to its node as it deletes it, so the event is itself the grant.
//
// Release returns without waiting for the servers. If the same client asks for
// the key again at once, one write both releases and joins the queue. The servers
// must enforce ACLs, as they do unless skipACL is set.
func NewHandoff(ctx context.Context, config lock.Config) (lock.Locker, error) {
	return locker.Open(ctx, config, handoffRecipe(config, queue.Numbers))
}

// handoffStem starts every node's name, so that a number gives the whole of it.
const handoffStem = "handoff" + queue.Mark

func handoffName(number int) string { return fmt.Sprintf("%s%0*d", handoffStem, queue.Digits, number) }

func handoffRecipe(config lock.Config, numbers int) locker.Recipe {
	// A write to a node is a grant, so only an identity that is this client's
	// secret may make one.
	const user = "handoff"
	secret := rand.Text()
	acl := zk.WorldACL(zk.PermRead)
	if config.Username != "" || config.Password != "" {
		acl = zk.DigestACL(zk.PermRead, config.Username, config.Password)
	}
	client := &handoffClient{digest: user + ":" + secret, acl: append(acl, zk.DigestACL(zk.PermWrite, user, secret)...)}
	return func(s *session.Session, dir string) locker.Claim {
		return &baton{Line: queue.Line{Session: s, Dir: dir, Numbers: numbers}, client: client}
	}
}

// handoffClient is what the claims of one client share.
type handoffClient struct {
	// digest is its private identity, and acl lets that alone write.
	digest string
	acl    []zk.ACL
}

// baton is a locker.Relay.
type baton struct {
	queue.Line
	client *handoffClient
	// previous is the client's released node, which Join deletes, or empty.
	previous string

	name string
	// created and dirCreated are transaction ids. The first is also the token.
	// The second tells this directory from a later one with the same names in it.
	created, dirCreated int64
	// first is set once no node is ahead. Only then may leaving grant the key.
	first bool
	// depth is how many nodes were ahead at the join, or 0 if that is unknown.
	depth int
}

func (b *baton) Next() locker.Claim {
	return &baton{Line: b.Line, client: b.client, previous: b.name}
}

// handOver are the operations that delete a holder's node and grant the next.
func (b *baton) handOver(name string) []any {
	node := b.Path(name)
	return []any{&zk.SetDataRequest{Path: node, Version: -1}, &zk.DeleteRequest{Path: node, Version: -1}}
}

func (b *baton) commit(ops ...any) (results []zk.MultiResponse, err error) {
	err = b.Write(func(c *zk.Conn) (err error) {
		results, err = c.Multi(ops...)
		return err
	})
	return results, err
}

// describeDir is an operation that returns the Stat of the directory. A write is
// the only kind that does so inside a transaction.
func (b *baton) describeDir() *zk.SetDataRequest {
	return &zk.SetDataRequest{Path: b.Dir, Version: -1}
}

func (b *baton) Join(ctx context.Context) error {
	if b.previous != "" {
		err := b.create(b.handOver(b.previous))
		if notOurs(err) || errors.Is(err, zk.ErrNodeExists) {
			return locker.ErrRejoin
		}
		return err
	}
	if err := b.Login(b.client.digest); err != nil {
		return err
	}
	err := b.Enter(func() error { return b.create(nil) })
	if errors.Is(err, zk.ErrNodeExists) {
		return b.Refused(ctx)
	}
	return err
}

// create makes the node after the given operations, in one transaction.
func (b *baton) create(ops []any) error {
	create := &zk.CreateRequest{Path: b.Path(handoffStem), Acl: b.client.acl, Flags: zk.FlagEphemeralSequential}
	results, err := b.commit(append(ops, create, b.describeDir())...)
	if err != nil {
		return err
	}
	node, dir := results[len(ops)], results[len(ops)+1].Stat
	b.name, b.created, b.dirCreated = path.Base(node.String), dir.Mzxid, dir.Czxid
	b.depth = int(dir.NumChildren) - 1
	b.first = b.depth == 0
	return nil
}

// Find asks who owns each node, newest first, since the names do not say.
func (b *baton) Find() (bool, error) {
	view, err := b.List()
	if err != nil {
		return false, err
	}
	slices.SortFunc(view.Names, func(x, y string) int { return cmp.Compare(y, x) })
	for _, name := range view.Names {
		stat, err := b.Stat(b.Path(name))
		switch {
		case errors.Is(err, zk.ErrNoNode):
		case err != nil:
			return false, err
		case stat.EphemeralOwner == b.ID() && name != b.previous:
			b.name, b.created, b.dirCreated = name, stat.Czxid, view.Stat.Czxid
			return true, nil
		}
	}
	return false, nil
}

func (b *baton) Wait(ctx context.Context) (uint64, error) {
	if err := b.Admit(ctx, b.name); err != nil {
		b.first = false
		return 0, err
	}
	if b.first {
		return uint64(b.created), nil
	}
	number, _ := queue.Number(b.name)
	defer b.renewNearTurn(ctx, number)()
	b.dawdle(ctx)
	ahead := handoffName(number - 1)
	for !b.first {
		event, node, err := b.AwaitChange(ctx, b.Path(ahead))
		if err != nil {
			return 0, err
		}
		// A node newer than ours would be that of a later directory.
		if event == zk.EventNodeDataChanged && strings.HasPrefix(ahead, handoffStem) && node.Czxid < b.created {
			b.first = true
		} else if ahead, err = b.lookAhead(); err != nil {
			return 0, err
		}
	}
	return uint64(b.created), nil
}

// lookAhead is the slow way, for when the node ahead went without handing over,
// had gone already, or is another recipe's.
func (b *baton) lookAhead() (string, error) {
	view, err := b.List()
	if err != nil {
		return "", err
	}
	if view.Stat.Czxid != b.dirCreated {
		return "", locker.ErrRejoin
	}
	ahead, err := view.Ahead(b.name)
	b.first = err == nil && ahead == ""
	return ahead, err
}

func (b *baton) Confirm() error {
	results, err := b.commit(&zk.CheckVersionRequest{Path: b.Path(b.name), Version: -1}, b.describeDir())
	if err == nil && results[1].Stat.Czxid != b.dirCreated {
		return zk.ErrNoNode
	}
	return err
}

func (b *baton) Leave() error {
	if b.first {
		if _, err := b.commit(b.handOver(b.name)...); !notOurs(err) {
			return err
		}
		return nil
	}
	if owned, err := b.Owns(b.Path(b.name)); !owned {
		return err
	}
	return b.Delete(b.Path(b.name))
}

// notOurs reports whether a handover failed because the node has gone. Another
// client may have its name by now.
func notOurs(err error) bool { return errors.Is(err, zk.ErrNoNode) || errors.Is(err, zk.ErrNoAuth) }
