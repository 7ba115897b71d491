package session

import (
	"encoding/binary"

	"github.com/go-zookeeper/zk"
)

// The library cannot remove a watch, so the wire does. Otherwise the servers
// would keep it, and the library a channel for each wait that was given up, for
// as long as the node stands.

const (
	// unwatchID marks our requests. The library's own ids are positive.
	unwatchID       = -100
	opRemoveWatches = 18
	anyWatch        = 3
	syncConnected   = 3
)

// unwatch removes the session's watches on a node, without waiting for the reply.
// Watches end with their connection, so with none there is nothing to do.
func (d *dialer) unwatch(node string) {
	d.mu.Lock()
	w := d.wire
	d.mu.Unlock()

	w.mu.Lock()
	connected := w.idle != nil
	if connected {
		w.unwatched = append(w.unwatched, node)
	}
	w.mu.Unlock()
	if connected {
		request := appendInts(nil, unwatchID, opRemoveWatches, len(node))
		_ = w.send(frame(appendInts(append(request, node...), anyWatch))) // the reader notices a broken connection
	}
}

// forgeEvent replaces the reply to an unwatch with the event on which the library
// forgets a node's watches: its deletion. No lock takes that for a grant.
func (w *wire) forgeEvent() error {
	if _, err := w.replies.Discard(w.unread); err != nil {
		return err
	}
	w.unread = 0
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.unwatched) == 0 {
		return zk.ErrAPIError
	}
	node := w.unwatched[0]
	w.unwatched = w.unwatched[1:]
	// The zeros are the two halves of a transaction id, and no error.
	event := appendInts(nil, eventID, 0, 0, 0, int(zk.EventNodeDeleted), syncConnected, len(node))
	w.forged = frame(append(event, node...))
	return nil
}

func appendInts(message []byte, fields ...int) []byte {
	for _, n := range fields {
		message = binary.BigEndian.AppendUint32(message, uint32(n))
	}
	return message
}

// frame puts the length before a message.
func frame(message []byte) []byte { return append(appendInts(nil, len(message)), message...) }
