package zookeeper

import "encoding/binary"

// operations are named as in ZooKeeper's API, so the variants of one share a name.
var operations = map[int32]string{
	1: "create", 2: "delete", 3: "exists", 4: "getData", 5: "setData", 6: "getACL", 7: "setACL", 8: "getChildren",
	9: "sync", 11: "ping", 12: "getChildren", 13: "check", 14: "multi", 15: "create", 17: "checkWatches",
	18: "removeWatches", 19: "createContainer", 21: "create", 22: "multi", 100: "auth", 101: "setWatches", 102: "sasl",
	103: "getEphemerals", 105: "setWatches", 106: "addWatch", opClose: "close",
}

// notices are the replies that have a fixed number in place of a request's.
var notices = map[int32]string{-1: "watch", -2: "ping"}

// Name is the first operation of a request. A reply is a watch that fired, the
// answer to a ping, or has no name.
func (Service) Name(message []byte, reply bool) string {
	// A packet begins with its length, its number and, in a request, its operation.
	const header, longest = 12, 1 << 20
	if len(message) < header {
		return ""
	}
	field := func(i int) int32 { return int32(binary.BigEndian.Uint32(message[4*i:])) }
	switch length, xid := field(0), field(1); {
	case length < header-4 || length > longest:
		return "" // TLS, or the middle of a packet
	case reply:
		return notices[xid]
	case xid == 0: // requests count from 1, so this is the protocol's version
		return "connect"
	default:
		return operations[field(2)]
	}
}
