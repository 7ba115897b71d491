package link

import (
	"bytes"
	"context"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"lockbench/internal/clock"
)

const (
	bufferSize = 16 << 10
	redial     = 10 * time.Millisecond
)

// buffers spare thousands of short connections an allocation each.
var buffers = sync.Pool{New: func() any { return new([bufferSize]byte) }}

// connection joins one accepted socket to one upstream socket.
type connection struct {
	link   *Link
	peer   Peer
	number int
	ctx    context.Context
	end    context.CancelFunc
	// hungUp says that one side has ended its stream.
	hungUp atomic.Bool
	// silent says that nothing passes any more, not even the end of a stream.
	silent atomic.Bool
}

func (l *Link) carry(client *net.TCPConn, route Route) {
	c := &connection{link: l, peer: Peer{route.ID, addrPort(client.RemoteAddr()), addrPort(client.LocalAddr())}}
	c.ctx, c.end = context.WithCancel(l.ctx)
	defer c.end()
	defer l.meter.end(wait{on: c})
	defer l.enrol(c)()
	context.AfterFunc(c.ctx, func() {
		if l.retired.Load() {
			_ = client.SetLinger(0)
		}
		_ = client.Close()
	})

	c.awaitUncut(Requests)
	server, err := c.dial(route)
	if err != nil {
		l.meter.broke()
		c.awaitUncut(Replies)
		return
	}
	context.AfterFunc(c.ctx, func() { _ = server.Close() })

	var requests sync.WaitGroup
	requests.Go(func() { c.pump(Requests, filtered(client, route.FilterRequests), server) })
	c.pump(Replies, filtered(server, route.FilterReplies), client)
	requests.Wait()
}

// enrol numbers a connection, and lists it until forget is called.
func (l *Link) enrol(c *connection) (forget func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.accepted++
	c.number, l.open[c] = l.accepted, true
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.open, c)
	}
}

// reset closes both ends, unless that has been done.
func (c *connection) reset() {
	if c.ctx.Err() == nil {
		c.link.meter.broke()
		c.end()
	}
}

func filtered(stream io.Reader, filter func(io.Reader) io.Reader) io.Reader {
	if filter == nil {
		return stream
	}
	return filter(stream)
}

func (c *connection) dial(route Route) (*net.TCPConn, error) {
	giveUp := time.Now().Add(route.Patience)
	for {
		conn, err := (&net.Dialer{}).DialContext(c.ctx, "tcp", route.Upstream)
		if err == nil {
			return conn.(*net.TCPConn), nil
		}
		if c.ctx.Err() != nil || !time.Now().Before(giveUp) {
			return nil, err
		}
		clock.Sleep(c.ctx, redial)
	}
}

// pump copies one direction, then passes on the end of the stream.
func (c *connection) pump(direction Direction, from io.Reader, to *net.TCPConn) {
	var late *delayLine
	buffer := buffers.Get().(*[bufferSize]byte)
	defer buffers.Put(buffer)
	for {
		n, err := from.Read(buffer[:])
		if n > 0 {
			if direction == Requests {
				c.link.meter.begin(wait{on: c})
			}
			// Once a message has been delayed, later ones queue behind it.
			if c.link.delay.Load() > 0 || late != nil {
				if late == nil {
					late = c.newDelayLine(direction, to)
				}
				c.link.delayed.Add(1)
				late.queue <- delayed{bytes.Clone(buffer[:n]), time.Now()}
			} else if !c.deliver(direction, buffer[:n], to) {
				return
			}
		}
		if err != nil {
			break
		}
	}
	if first := !c.hungUp.Swap(true); first && direction == Replies {
		c.link.meter.broke()
	}
	if late != nil {
		close(late.queue)
		late.running.Wait()
	}
	switch c.awaitUncut(direction); {
	case direction == Replies && c.link.retired.Load():
		c.end()
	case !c.silent.Load():
		_ = to.CloseWrite() // the other end may be gone already
	case direction == Requests:
		c.link.meter.end(wait{on: c}) // the client has given up on it
	}
}

// deliver says whether the connection goes on.
func (c *connection) deliver(direction Direction, message []byte, to *net.TCPConn) bool {
	if !c.silent.Load() {
		c.detain(direction, message)
	}
	if c.ctx.Err() != nil || c.silent.Load() {
		c.show(direction, message, Dropped)
		return c.ctx.Err() == nil
	}
	c.show(direction, message, Delivered)
	c.link.meter.count(c.peer.Route, direction)
	if direction == Replies {
		c.link.meter.end(wait{on: c})
	}
	_, err := to.Write(message)
	return err == nil
}

// detain returns once no trap or cut has a claim on the message.
func (c *connection) detain(direction Direction, message []byte) {
	trap := c.spring(direction)
	if trap != nil {
		trap.then(trap)
	}
	if trap == nil && c.cutOn(direction) == nil || c.ctx.Err() != nil || c.silent.Load() {
		return
	}
	c.show(direction, message, Held)
	if trap != nil {
		c.keepBack(direction, trap.cleared)
	}
	c.awaitUncut(direction)
}
