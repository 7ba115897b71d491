package driver

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"sync"
	"syscall"
	"time"

	"lockbench/lock"
)

// closeGrace is how long clients get to close once the input has ended.
const closeGrace = 2 * time.Second

// Serve is the whole main function of a driver in Go. It serves the recipe on
// standard input and output until the input ends, and exits with status 1 if
// it cannot. What the recipe prints through os.Stdout goes to standard error.
func Serve(factory lock.Factory) {
	replies := os.Stdout
	os.Stdout = os.Stderr
	if err := ServeStreams(context.Background(), factory, polledStdin(), replies); err != nil {
		fmt.Fprintln(os.Stderr, "driver:", err)
		os.Exit(1)
	}
}

// polledStdin hands a pipe to the runtime's poller. A blocking read would keep
// its thread, and every request would have to wake another.
func polledStdin() *os.File {
	info, err := os.Stdin.Stat()
	if err != nil || info.Mode()&os.ModeNamedPipe == 0 || syscall.SetNonblock(syscall.Stdin, true) != nil {
		return os.Stdin
	}
	return os.NewFile(uintptr(syscall.Stdin), os.Stdin.Name())
}

// ServeStreams serves the recipe until the input or the context ends, and then
// closes every client. A panic in the recipe ends the program. If the context
// ends first, a read may still be under way until the caller closes the input.
func ServeStreams(ctx context.Context, factory lock.Factory, in io.Reader, out io.Writer) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	s := &server{factory: factory, replies: newQueue[reply](), granted: map[string][]*grant{}}

	var readErr, writeErr error
	read, written := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(read)
		readErr = s.read(ctx, in)
	}()
	go func() {
		defer close(written)
		writeErr = writeLines(s.replies, out)
	}()

	var err error
	select {
	case <-read:
		err = readErr
	case <-written:
		err = fmt.Errorf("write a reply: %w", writeErr)
	case <-ctx.Done():
		err = ctx.Err()
	}
	s.mu.Lock()
	cancel() // under the lock, so that no session starts after it
	s.mu.Unlock()
	go func() {
		s.sessions.Wait()
		s.replies.close()
	}()
	select {
	case <-written:
	case <-time.After(closeGrace): // a stuck lock must not keep its driver alive
		s.replies.close()
	}
	return err
}

// server is the driver's side of the protocol.
type server struct {
	factory  lock.Factory
	replies  *queue[reply]
	sessions sync.WaitGroup

	mu sync.Mutex
	// granted lists, by key, the holds that are neither released nor reported lost.
	granted map[string][]*grant
}

// read hands each request to its client's session. It never waits for a lock,
// so pings and cancels always get through.
func (s *server) read(ctx context.Context, in io.Reader) error {
	sessions := map[uint64]*session{}
	pid, abilities := os.Getpid(), []lock.Ability{tellsStacks}
	lines := scanLines(in)
	for number := 1; lines.Scan() && ctx.Err() == nil; number++ {
		var r request
		if err := json.Unmarshal(lines.Bytes(), &r); err != nil {
			return fmt.Errorf("line %d of the input: %w", number, err)
		}
		client, known := sessions[r.Client]
		switch {
		case r.Op == opPing:
			s.replies.add(reply{ID: r.ID, Type: typePong, Version: Version, PID: pid, Abilities: abilities})
		case r.Op == opOpen && !known && r.Config != nil:
			sessions[r.Client] = s.startSession(ctx, r, nil)
		case r.Op == opThread && !known && sessions[r.Of] != nil:
			sessions[r.Client] = s.startSession(ctx, r, sessions[r.Of])
		case (r.Op.asks() || r.Op == opLeader) && known && r.Key != nil, r.Op == opRelease && known:
			client.submit(r)
		case r.Op == opStacks && known:
			go client.tellStacks(r.ID)
		case r.Op == opCancel:
			if known {
				client.cancel(r.ID)
			}
		case r.Op == opClose && known:
			client.close(r.ID)
			delete(sessions, r.Client)
		default:
			return fmt.Errorf("line %d of the input: unexpected or incomplete %q for client %d", number, r.Op, r.Client)
		}
	}
	return lines.Err()
}
