package zookeeper

import (
	"context"
	"errors"
	"sync"

	"github.com/go-zookeeper/zk"

	"lockbench/lock"
	"lockbench/lock/zookeeper/internal/session"
)

// stockClient is go-zookeeper's client as it comes, with its own reconnection and
// its silent replacement of an expired session. The recipes that are kept for
// their defects use it.
type stockClient struct {
	*session.Settings
	conn   *zk.Conn
	events <-chan zk.Event
	tasks  sync.WaitGroup
}

func openStock(ctx context.Context, config lock.Config) (*stockClient, error) {
	settings, err := session.Configure(config)
	if err != nil {
		return nil, err
	}
	c := &stockClient{Settings: settings}
	c.conn, c.events, err = zk.Connect(settings.Servers, settings.Lease,
		zk.WithDialer(settings.Dial), zk.WithLogger(session.Silence{}), zk.WithLogInfo(false))
	if err != nil {
		return nil, err
	}
	if err := c.call(ctx, c.greet, nil); err != nil {
		return nil, errors.Join(errors.New("no session with ZooKeeper"), err, c.Close())
	}
	return c, nil
}

func (c *stockClient) greet() error {
	for event := range c.events {
		if event.State != zk.StateHasSession && c.conn.State() != zk.StateHasSession {
			continue
		}
		if c.Digest == "" {
			return nil
		}
		return c.conn.AddAuth("digest", []byte(c.Digest))
	}
	return zk.ErrClosing
}

// call waits for a blocking call until the context ends. If it succeeds after
// that, undo is run, unless it is nil.
func (c *stockClient) call(ctx context.Context, do func() error, undo func()) error {
	outcome := make(chan error)
	c.tasks.Go(func() {
		err := do()
		select {
		case outcome <- err:
		case <-ctx.Done():
			if err == nil && undo != nil {
				undo()
			}
		}
	})
	select {
	case err := <-outcome:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (c *stockClient) Close() error {
	c.conn.Close()
	c.tasks.Wait()
	return nil
}
