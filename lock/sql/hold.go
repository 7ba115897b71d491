package sql

import (
	"context"
	"errors"
	"os"
	"sync"
	"time"
)

var errLost = errors.New("the lock had been lost")

// sessionHold is a grant of a sessionLock.
type sessionHold struct {
	lock *sessionLock
	conn *connection
	name string
	// alive is when the last request that got an answer was sent.
	alive time.Time
	// A loss leaves the connection open until Release. Closing it would free the
	// lock before the holder has stopped.
	lost      chan struct{}
	lose      func()
	expiry    *time.Timer
	unwatched chan struct{}

	mu        sync.Mutex
	releasing bool
	listening bool
}

func (h *sessionHold) Token() uint64         { return 0 }
func (h *sessionHold) Lost() <-chan struct{} { return h.lost }

// watch renews the lease until the release or a loss.
func (h *sessionHold) watch() {
	defer close(h.unwatched)
	for {
		releasing, err := h.listen(h.alive.Add(h.lock.quarters(pingAfter)))
		if err == nil && releasing {
			return
		}
		if err == nil {
			h.alive = time.Now()
			err = h.conn.PingContext(context.Background())
		}
		if err != nil || !h.expiry.Stop() {
			h.lose()
			return
		}
		h.expiry.Reset(time.Until(h.alive.Add(h.lock.quarters(lostAfter))))
	}
}

// listen waits on the socket itself, until then or the release, to learn at once
// if the session ends. A server has nothing else to tell an idle client.
func (h *sessionHold) listen(until time.Time) (releasing bool, err error) {
	if h.setListening(until) {
		return true, nil
	}
	_, err = h.conn.socket.Read(make([]byte, 1))
	releasing = h.setListening(time.Time{})
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return releasing, nil
	}
	return releasing, errLost
}

// setListening starts to listen until the deadline, or stops at the zero time.
func (h *sessionHold) setListening(deadline time.Time) (releasing bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.releasing {
		deadline = time.Time{}
	}
	h.listening = !deadline.IsZero()
	_ = h.conn.socket.SetReadDeadline(deadline) // on a closed socket, the read fails too
	return h.releasing
}

// Release closes the connection if there is any doubt, which also frees the lock.
func (h *sessionHold) Release(ctx context.Context) error {
	h.mu.Lock()
	h.releasing = true
	if h.listening {
		_ = h.conn.socket.SetReadDeadline(time.Now())
	}
	h.mu.Unlock()

	err := errLost
	select {
	case <-h.unwatched:
		if h.expiry.Stop() && !isClosed(h.lost) {
			err = h.lock.give(ctx, h.conn, h.name)
		}
	case <-h.lost:
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err != nil {
		h.lock.drop(h.conn)
		<-h.unwatched
		h.expiry.Stop()
	}
	return err
}
