package postgres

import (
	"bytes"
	"cmp"

	"lockbench/internal/vocabulary"
)

// The messages that have a name, by their first byte. Those that open a connection
// have no such byte, and begin with the top of their length.
var (
	requests = map[byte]string{0: "connect", 'p': "auth", 'Q': "query", 'P': "prepare", 'B': "execute", 'X': "close"}
	replies  = map[byte]string{'E': "error", 'A': "notification"}
)

// Name is the keyword of a request's statement, or else the kind of request: one
// that was prepared earlier is only execute. A reply is an error, a notification,
// or has no name.
func (Service) Name(message []byte, reply bool) string {
	const header = 5 // the kind, and a length that is less than 16 MB
	if len(message) < header || message[1] != 0 {
		return ""
	}
	kind, body := message[0], message[header:]
	switch {
	case reply:
		return replies[kind]
	case kind == 'Q':
	case kind == 'P' && bytes.HasPrefix(body, []byte{0}): // a statement with no name is run at once
	default:
		return requests[kind]
	}
	return cmp.Or(vocabulary.SQL(body), requests[kind])
}
