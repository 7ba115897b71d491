package zookeeper

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"net/netip"

	"lockbench/cluster"
)

// greeting opens a connection to the election port. The sender's host:port
// follows it.
type greeting struct {
	Protocol, ServerID int64
	AddrLength         uint32
}

// maxAddrLength is the server's own limit.
const maxAddrLength = 2048

// Reintroduce rewrites the address in the election handshake. A node with a
// higher id hangs up and dials that address, which unchanged would take the two
// around every partition.
func (Service) Reintroduce(port string, requests io.Reader, fronts map[cluster.Addr]cluster.Addr) io.Reader {
	if port != "election" {
		return requests
	}
	rewritten, err := regreet(requests, fronts)
	if err != nil {
		return bytes.NewReader(nil) // hang up: passing it on might leak
	}
	return io.MultiReader(bytes.NewReader(rewritten), requests)
}

func regreet(requests io.Reader, fronts map[cluster.Addr]cluster.Addr) ([]byte, error) {
	var hello greeting
	if err := binary.Read(requests, binary.BigEndian, &hello); err != nil {
		return nil, err
	}
	text := make([]byte, min(hello.AddrLength, maxAddrLength))
	if _, err := io.ReadFull(requests, text); err != nil {
		return nil, err
	}
	// Java may have turned 127.0.0.1 into its name.
	_, port, _ := bytes.Cut(text, []byte(":"))
	bound, err := netip.ParseAddrPort("127.0.0.1:" + string(port))
	if err != nil {
		return nil, err
	}
	if !fronts[bound].IsValid() {
		return nil, fmt.Errorf("no node binds %v", bound)
	}
	front := fronts[bound].String()
	hello.AddrLength = uint32(len(front))
	rewritten, err := binary.Append(nil, binary.BigEndian, hello)
	return append(rewritten, front...), err
}
