package mysql

import (
	"cmp"

	"lockbench/internal/vocabulary"
)

const comQuery, errPacket = 0x03, 0xff

var commands = map[byte]string{
	0x01: "close", comQuery: "query", 0x0e: "ping", 0x16: "prepare", 0x17: "execute", 0x19: "deallocate",
}

// Name is the keyword of a request's statement, or else the kind of request: one
// that was prepared earlier is only execute. A reply is an error, or has no name.
func (Service) Name(message []byte, reply bool) string {
	const header = 5 // three bytes of length, the packet's place in its exchange, and its kind
	if len(message) < header {
		return ""
	}
	switch place, kind := message[3], message[4]; {
	case message[2] != 0:
		return "" // TLS, or too long for a lock to have sent
	case reply && kind == errPacket:
		return "error"
	case reply:
		return ""
	case place == 1: // the answer to the server's greeting
		return "connect"
	case place != 0:
		return ""
	case kind == comQuery:
		return cmp.Or(vocabulary.SQL(message[header:]), commands[kind])
	default:
		return commands[kind]
	}
}
