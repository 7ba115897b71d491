package session

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/go-zookeeper/zk"
)

// wire is one connection to a server. It reads the head of each reply on its
// way to the client library, which tells neither the timeout that was granted
// nor when its pings are answered.
//
// It also keeps the library from restoring watches on a new connection. The
// library does that in a data race on the last transaction seen, and an old watch
// can then fire for a new node of the same name. So that id is kept here instead.
//
// And it pings in the library's place, which does so also on a busy connection.
// With many clients those pings would be most of the servers' work.
type wire struct {
	net.Conn
	dialer  *dialer
	replies *bufio.Reader
	// lapsesAt is when the session will have been out of touch for its whole
	// timeout. It is zero for a new session.
	lapsesAt time.Time
	greeted  bool // the handshake has been answered
	unread   int  // what is left of the current reply
	// forged is what is left of an event that the library gets in place of a reply.
	forged []byte

	mu        sync.Mutex
	sent      []time.Time // of the requests that await a reply, oldest first
	idle      *time.Timer // nil before the handshake and after Close
	unwatched []string    // the nodes whose watches are being removed, oldest first
}

// Where the fields of a message start. All are big-endian.
const (
	lengthAt = 0  // every message: the number of bytes after this field
	idAt     = 4  // a request and its reply, but for the handshake
	opAt     = 8  // a request
	zxidAt   = 8  // a reply, and the handshake's request: the last transaction seen
	grantAt  = 8  // the handshake's reply: the timeout in ms, or 0 if expired
	watchAt  = 20 // a request to restore watches: three lists
	headSize = 16
)

const (
	eventID      = -1 // a watch event answers no request
	opClose      = -11
	opPing       = 11
	opSetWatches = 101
)

var errNoHandshake = errors.New("the server did not answer in time: it is frozen, or too far away for the lease")

// ping is a length, the id -2 that all pings have, and the operation.
var ping = []byte{0, 0, 0, 8, 0xff, 0xff, 0xff, 0xfe, 0, 0, 0, opPing}

// goodbye closes the session. Any id will do.
var goodbye = frame(appendInts(nil, 1, opClose))

func field(message []byte, at int) int { return int(int32(binary.BigEndian.Uint32(message[at:]))) }

// Write sends one request: the library makes one call for each.
func (w *wire) Write(request []byte) (int, error) {
	message := request
	switch {
	case !w.greeted:
		// A server that is behind this refuses us, so reads never go back in time.
		seen := w.dialer.lastZxid
		if w.lapsed() {
			seen = 0
		}
		message = slices.Clone(request)
		binary.BigEndian.PutUint64(message[zxidAt:], uint64(seen))
	case field(request, opAt) == opPing:
		return len(request), nil
	case field(request, opAt) == opSetWatches:
		var emptyLists [3 * 4]byte
		message = slices.Concat(request[:watchAt], emptyLists[:])
		binary.BigEndian.PutUint32(message[lengthAt:], uint32(len(message)-idAt))
	}
	if err := w.send(message); err != nil {
		w.dialer.failed(err)
		return 0, zk.ErrConnectionClosed // the library hands this to the caller as it is
	}
	return len(request), nil
}

func (w *wire) send(message []byte) error {
	w.mu.Lock()
	w.sent = append(w.sent, time.Now())
	if w.idle != nil {
		w.idle.Reset(w.dialer.session.silence())
	}
	w.mu.Unlock()
	_, err := w.Conn.Write(message)
	return err
}

// keepAlive pings whenever nothing has been sent for a while, until Close.
func (w *wire) keepAlive() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.idle = time.AfterFunc(w.dialer.session.silence(), func() {
		_ = w.send(ping) // the reader notices a broken connection
	})
}

func (w *wire) Close() error {
	w.mu.Lock()
	if w.idle != nil {
		w.idle.Stop()
		w.idle = nil
	}
	w.mu.Unlock()
	return w.Conn.Close()
}

func (w *wire) Read(p []byte) (int, error) {
	if w.unread == 0 && len(w.forged) == 0 {
		head, err := w.replies.Peek(headSize)
		if !w.greeted && errors.Is(err, net.ErrClosed) {
			err = errNoHandshake
		}
		if err != nil {
			w.dialer.failed(err)
			return 0, err
		}
		if w.lapsed() {
			w.endSession()
			return 0, io.EOF
		}
		unwatched := w.greeted && field(head, idAt) == unwatchID
		w.note(head)
		if unwatched {
			if err := w.forgeEvent(); err != nil {
				return 0, err
			}
		}
	}
	if len(w.forged) > 0 {
		n := copy(p, w.forged)
		w.forged = w.forged[n:]
		return n, nil
	}
	n, err := w.replies.Read(p[:min(len(p), w.unread)])
	w.unread -= n
	return n, err
}

// lapsed says that this connection serves only to close the session. It may come
// true while the handshake is on its way.
func (w *wire) lapsed() bool {
	return !w.greeted && !w.lapsesAt.IsZero() && time.Now().After(w.lapsesAt)
}

// endSession ends a session that has outlived its timeout by our clock. Servers
// cannot be relied on to say so: restored from an older state, they hang up on a
// client that has seen a later one, or bring back nodes that it has deleted. If
// they still know the session, closing it spares others the wait for its nodes.
func (w *wire) endSession() {
	if w.send(goodbye) == nil {
		_, _ = io.Copy(io.Discard, w.replies) // until they hang up, or the handshake's time is over
	}
	w.dialer.handshake.Stop()
	w.dialer.session.End()
}

func (w *wire) note(head []byte) {
	w.unread = idAt + max(field(head, lengthAt), 0)
	session := w.dialer.session
	if !w.greeted {
		w.greeted = true
		if timeout := time.Duration(field(head, grantAt)) * time.Millisecond; timeout > 0 {
			session.connected(w.oldest(), time.Now(), timeout)
			w.keepAlive()
		}
		zk.WithMaxBufferSize(firstReplyBuffer)(session.conn)
		return
	}
	// The library sizes its buffer by its limit, once for each connection. Now
	// that it has, the limit can go, and the buffer grows with the replies.
	zk.WithMaxBufferSize(0)(session.conn)
	if field(head, idAt) == eventID {
		return
	}
	session.answered(w.oldest(), time.Now())
	w.dialer.lastZxid = max(w.dialer.lastZxid, int64(binary.BigEndian.Uint64(head[zxidAt:])))
	clear(head[zxidAt:headSize])
}

// oldest takes the time of the first unanswered request. A server that has sent
// n replies has read the first n requests, whichever it answered.
func (w *wire) oldest() (sent time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.sent) > 0 {
		sent = w.sent[0]
		w.sent = w.sent[:copy(w.sent, w.sent[1:])]
	}
	return sent
}
