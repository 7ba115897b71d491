package session

import (
	"bufio"
	"encoding/binary"
	"net"
	"sync"
	"time"

	"github.com/go-zookeeper/zk"
)

// wire is one connection to a server. It reads the head of each reply on its
// way to the client library, which tells neither the timeout that was granted
// nor when its pings are answered.
type wire struct {
	net.Conn
	dialer  *dialer
	replies *bufio.Reader
	greeted bool
	unread  int // what is left of the current reply

	mu   sync.Mutex
	sent []time.Time // of the requests that await a reply, oldest first
}

const (
	// A reply starts with its length and the id of its request. The reply to
	// the handshake has the protocol version there, and then the timeout.
	lengthAt, requestAt, timeoutAt, headSize = 0, 4, 8, 12
	// eventID stands for the request in a watch event, which answers none.
	eventID = -1
)

// Write sends one request: the library makes one call for each.
func (w *wire) Write(request []byte) (int, error) {
	w.mu.Lock()
	w.sent = append(w.sent, time.Now())
	w.mu.Unlock()
	n, err := w.Conn.Write(request)
	if err != nil {
		w.dialer.failed(err)
		return n, zk.ErrConnectionClosed // the library hands this to the caller as it is
	}
	return n, nil
}

func (w *wire) Read(p []byte) (int, error) {
	if w.unread == 0 {
		head, err := w.replies.Peek(headSize)
		if err != nil {
			w.dialer.failed(err)
			return 0, err
		}
		w.note(head)
	}
	n, err := w.replies.Read(p[:min(len(p), w.unread)])
	w.unread -= n
	return n, err
}

func (w *wire) note(head []byte) {
	field := func(at int) int { return int(int32(binary.BigEndian.Uint32(head[at:]))) }
	w.unread = requestAt + max(field(lengthAt), 0)
	session := w.dialer.session
	if !w.greeted {
		w.greeted = true
		if timeout := field(timeoutAt); timeout > 0 { // 0 says that the session has expired
			session.connected(w.oldest(), time.Now(), time.Duration(timeout)*time.Millisecond)
		}
		zk.WithMaxBufferSize(firstReplyBuffer)(session.conn)
		return
	}
	// The library sizes its buffer by its limit, once for each connection. Now
	// that it has, the limit can go, and the buffer grows with the replies.
	zk.WithMaxBufferSize(0)(session.conn)
	if field(requestAt) != eventID {
		session.answered(w.oldest(), time.Now())
	}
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
