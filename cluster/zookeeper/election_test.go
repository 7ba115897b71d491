package zookeeper

import (
	"bytes"
	"encoding/binary"
	"net/netip"
	"testing"

	"lockbench/cluster"
)

// No greeting may be passed on with the address that its sender binds.
func FuzzGreeting(f *testing.F) {
	const bound, front = "127.0.0.1:3888", "127.0.0.1:40000"
	hello, _ := binary.Append(nil, binary.BigEndian, greeting{-65536, 2, uint32(len(bound))})
	f.Add(append(hello, bound...))
	fronts := map[cluster.Addr]cluster.Addr{netip.MustParseAddrPort(bound): netip.MustParseAddrPort(front)}
	f.Fuzz(func(t *testing.T, sent []byte) {
		passed, err := regreet(bytes.NewReader(sent), fronts)
		if err == nil && string(passed[len(hello):]) != front {
			t.Errorf("%q became %q", sent, passed)
		}
	})
}
