package driver

import (
	"context"
	"slices"

	"lockbench/internal/stacks"
	"lockbench/lock"
)

const tellsStacks = lock.Ability(opStacks)

// Stacks asks a driver that has the ability where the client's goroutines wait.
func (c *client) Stacks(ctx context.Context) ([]stacks.Stack, error) {
	if !slices.Contains(c.process.abilities, tellsStacks) {
		return nil, nil
	}
	pending, err := c.send(request{Op: opStacks}, nil)
	if err != nil {
		return nil, err
	}
	answer, err := c.process.await(ctx, pending)
	if err != nil {
		return nil, err
	}
	for _, stack := range answer.Stacks {
		for i, frame := range stack.Frames {
			stack.Frames[i] = c.process.stderr.secrets.Blank(frame)
		}
	}
	return answer.Stacks, c.outcome(ctx, answer)
}

// tellStacks answers out of turn, as the session's own goroutine is the one that is stuck.
func (c *session) tellStacks(id uint64) {
	found, err := c.label.Stacks()
	if err != nil {
		c.answer(id, err)
		return
	}
	c.server.replies.add(reply{ID: id, Type: typeOK, Stacks: found})
}
