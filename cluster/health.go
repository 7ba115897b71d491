package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"lockbench/internal/parallel"
)

const (
	// answerTimeout is how long a node may take over one question.
	answerTimeout = 2 * time.Second
	// healthTimeout allows for a cold start on a loaded machine.
	healthTimeout = 90 * time.Second
	healthPoll    = 25 * time.Millisecond
)

// Status asks one node how it is.
func (c *Cluster) Status(ctx context.Context, node int) (Status, error) {
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(c.topology.Answer, answerTimeout))
	defer cancel()
	status, err := c.service.Status(ctx, c.endpoints[node])
	if err != nil {
		return Status{}, fmt.Errorf("%s does not serve: %w", c.endpoints[node].Node.Name, err)
	}
	return status, nil
}

// Leader returns the leading node of a healthy cluster: one in which every
// node serves and exactly one leads. Of independent nodes it returns the first.
func (c *Cluster) Leader(ctx context.Context) (int, error) {
	statuses, err := askAll(c, func(node int) (Status, error) { return c.Status(ctx, node) })
	if err != nil || c.topology.Independent {
		return 0, err
	}
	var leaders []int
	for node, status := range statuses {
		if status.Leader {
			leaders = append(leaders, node)
		}
	}
	if len(leaders) != 1 {
		return 0, fmt.Errorf("%d nodes say that they lead", len(leaders))
	}
	return leaders[0], nil
}

// AwaitHealthy waits until every node serves and exactly one leads.
func (c *Cluster) AwaitHealthy(ctx context.Context) error {
	_, err := c.AwaitLeader(ctx)
	return err
}

// AwaitLeader is Leader, once the cluster is healthy.
func (c *Cluster) AwaitLeader(ctx context.Context) (int, error) {
	return c.awaitLeader(ctx, max(healthTimeout, c.topology.Startup))
}

func (c *Cluster) awaitStartup(ctx context.Context) error {
	_, err := c.awaitLeader(ctx, cmp.Or(c.topology.Startup, healthTimeout))
	return err
}

var errUnhealthy = errors.New("the servers are not healthy")

func (c *Cluster) awaitLeader(ctx context.Context, patience time.Duration) (int, error) {
	giveUp := time.After(patience)
	for {
		leader, err := c.Leader(ctx)
		if err == nil {
			return leader, nil
		}
		select {
		case <-time.After(healthPoll):
		case err := <-c.Died():
			return 0, err
		case <-giveUp:
			return 0, fmt.Errorf("%w after %v (see their logs): %w", errUnhealthy, patience, err)
		case <-ctx.Done():
			return 0, context.Cause(ctx)
		}
	}
}

// Counters reads the totals of every node.
func (c *Cluster) Counters(ctx context.Context) ([]Counters, error) {
	if c.service == nil {
		return nil, errors.New("the backend is unknown")
	}
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	return askAll(c, func(node int) (Counters, error) { return c.service.Counters(ctx, c.endpoints[node]) })
}

func askAll[T any](c *Cluster, ask func(node int) (T, error)) ([]T, error) {
	answers := make([]T, len(c.endpoints))
	return answers, parallel.Each(c.endpoints, func(node int) (err error) {
		answers[node], err = ask(node)
		return err
	})
}
