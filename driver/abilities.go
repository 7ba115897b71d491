package driver

import (
	"context"
	"errors"

	"lockbench/lock"
)

// Abilities are those of the greeting, and of the answer to this client's open.
func (c *client) Abilities() []lock.Ability { return c.abilities }

// Thread does not wait for the answer. The calls of a thread that could not be made will fail.
func (c *client) Thread() lock.Locker {
	thread := c.process.newClient()
	thread.abilities = c.abilities
	c.sending.Lock()
	defer c.sending.Unlock()
	if c.open.Err() != nil {
		thread.markClosed()
	}
	c.threads = append(c.threads, thread)
	_, _ = thread.send(request{Op: opThread, Of: c.id}, nil)
	return thread
}

func (c *client) Reenter(ctx context.Context, key string, _ lock.Hold) (lock.Hold, error) {
	return c.ask(ctx, request{Op: opReenter, Key: &key})
}

func (c *client) Read(ctx context.Context, key string) (lock.Hold, error) {
	return c.ask(ctx, request{Op: opRead, Key: &key})
}

func (c *client) Write(ctx context.Context, key string) (lock.Hold, error) {
	return c.ask(ctx, request{Op: opWrite, Key: &key})
}

func (c *client) Downgrade(ctx context.Context, key string, _ lock.Hold) (lock.Hold, error) {
	return c.ask(ctx, request{Op: opDowngrade, Key: &key})
}

func (c *client) Permit(ctx context.Context, key string, permits int) (lock.Hold, error) {
	return c.ask(ctx, request{Op: opPermit, Key: &key, Permits: permits})
}

func (c *client) Campaign(ctx context.Context, key, name string) (lock.Hold, error) {
	return c.ask(ctx, request{Op: opCampaign, Key: &key, Name: name})
}

func (c *client) Leader(ctx context.Context, key string) (string, error) {
	answer, err := c.exchange(ctx, request{Op: opLeader, Key: &key})
	return printable(c.process.stderr.secrets.Blank(answer.Leader)), err
}

// needs has the ability that each further operation is for.
var needs = map[operation]lock.Ability{
	opThread:  lock.CanShare,
	opReenter: lock.CanReenter,
	opRead:    lock.CanReadWrite, opWrite: lock.CanReadWrite, opDowngrade: lock.CanDowngrade,
	opPermit:   lock.CanPermit,
	opCampaign: lock.CanElect, opLeader: lock.CanElect,
}

// permits refuses an operation that a served lock lacks the ability for.
func permits(l lock.Locker, op operation) error {
	if ability, needed := needs[op]; needed {
		return lock.Require(l, ability)
	}
	return nil
}

var errHoldsNothing = errors.New("the client holds nothing")

// call makes the call that a request for a key stands for.
func (c *session) call(j job) (lock.Hold, error) {
	if j.Op.nests() && len(c.held) == 0 {
		return nil, errHoldsNothing
	}
	switch ctx, key := j.ctx, *j.Key; j.Op {
	case opReenter:
		return c.locker.(lock.Reentrant).Reenter(ctx, key, c.held[0].hold)
	case opRead:
		return c.locker.(lock.ReadWriter).Read(ctx, key)
	case opWrite:
		return c.locker.(lock.ReadWriter).Write(ctx, key)
	case opDowngrade:
		return c.locker.(lock.Downgrader).Downgrade(ctx, key, c.held[0].hold)
	case opPermit:
		return c.locker.(lock.Semaphore).Permit(ctx, key, j.Permits)
	case opCampaign:
		return c.locker.(lock.Elector).Campaign(ctx, key, j.Name)
	default:
		return c.locker.Acquire(ctx, key)
	}
}

func (c *session) tellLeader(j job) {
	name, err := c.locker.(lock.Elector).Leader(j.ctx, *j.Key)
	if err != nil {
		c.answer(j.ID, err)
		return
	}
	c.server.replies.add(reply{ID: j.ID, Type: typeOK, Leader: name})
}
