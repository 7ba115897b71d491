package sql

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
)

var errShared = errors.New("a pooler shares the server's sessions among its clients, so two could hold one lock: " +
	"connect to the server itself, or set PgBouncer's pool_mode = session")

const (
	// In a busy pool, one round could miss the sharing by chance.
	probeRounds = 5
	// A client that is served this often while another waits has a session of its own.
	probeTurns = 25
	probePause = 10 * time.Millisecond
)

// refuseSharedSession looks for a pooler that lends a PostgreSQL session for less
// than a connection's life. A pooler does not tell its mode, but then either the
// connection moves between sessions, or a second one lands in the same. The probe
// sets and prepares nothing, since a shared session would keep that for others.
func refuseSharedSession(ctx context.Context, s server, c *connection) error {
	own, err := backend(ctx, c)
	if err != nil {
		return err
	}
	var announced uint32
	err = c.Raw(func(conn any) error {
		announced = conn.(*stdlib.Conn).Conn().PgConn().PID()
		return nil
	})
	if err != nil || announced == own { // a pooler makes up the ID that it announces
		return err
	}
	other, err := s.connect(ctx)
	if err != nil {
		return fmt.Errorf("open a second connection, to learn the pooler's mode: %w", err)
	}
	defer other.close()
	for range probeRounds {
		if full, err := probe(ctx, c, other, own); full || err != nil {
			return err
		}
	}
	return nil
}

// probe checks that c stays in its own session and that the other gets another.
// It also says whether the pool had none left for the other.
func probe(ctx context.Context, c, other *connection, own uint32) (full bool, err error) {
	ctx, cancel := context.WithCancel(ctx)
	answered := make(chan struct{})
	defer func() {
		cancel()
		<-answered
	}()
	var theirs uint32
	var theirErr error
	go func() {
		defer close(answered)
		theirs, theirErr = backend(ctx, other)
	}()
	for range probeTurns {
		select {
		case <-answered:
		case <-time.After(probePause):
		}
		served := isClosed(answered)
		for range 2 { // two clients that take turns would keep in step with a round robin
			now, err := backend(ctx, c)
			if err != nil {
				return false, err
			}
			if now != own || served && theirs == own {
				return false, errShared
			}
		}
		if served {
			return false, theirErr
		}
	}
	return true, nil
}

// backend is the ID of the process that serves the connection just now.
func backend(ctx context.Context, c *connection) (pid uint32, err error) {
	err = c.QueryRowContext(ctx, "SELECT pg_backend_pid()", pgx.QueryExecModeExec).Scan(&pid)
	return pid, err
}
