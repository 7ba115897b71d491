// Package freeport reserves loopback ports for servers that bind them later.
package freeport

import (
	"fmt"
	"math/rand/v2"
	"net"
	"net/netip"
)

// The range lies below the ports that systems give to outgoing connections,
// one of which could otherwise take a server's port while it is down.
const first, count = 12000, 20000

// Set holds reservations until it is closed. The zero value is ready for use.
type Set struct {
	// Holding the UDP port of the same number keeps other runs off the TCP one.
	markers []net.PacketConn
}

// Reserve finds a TCP port that is free now and that no other run will choose.
func (s *Set) Reserve() (netip.AddrPort, error) {
	var err error
	for range 200 {
		addr := netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), uint16(first+rand.IntN(count)))
		if err = s.claim(addr.String()); err == nil {
			return addr, nil
		}
	}
	return netip.AddrPort{}, fmt.Errorf("find a free port on loopback: %w", err)
}

func (s *Set) claim(addr string) error {
	marker, err := net.ListenPacket("udp4", addr)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp4", addr)
	if err != nil {
		_ = marker.Close()
		return err
	}
	_ = listener.Close()
	s.markers = append(s.markers, marker)
	return nil
}

// Close gives up all reservations.
func (s *Set) Close() {
	for _, marker := range s.markers {
		_ = marker.Close()
	}
	s.markers = nil
}
