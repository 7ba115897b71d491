package link

import (
	"net"
	"sync"
	"time"

	"lockbench/internal/clock"
)

// inFlight is how many delayed messages one stream carries at once.
const inFlight = 1024

// delayLine delivers messages when they are due, while pump goes on reading.
type delayLine struct {
	queue   chan delayed
	running sync.WaitGroup
}

type delayed struct {
	message []byte
	due     time.Time
}

func (c *connection) newDelayLine(direction Direction, to *net.TCPConn) *delayLine {
	line := &delayLine{queue: make(chan delayed, inFlight)}
	line.running.Go(func() {
		for d := range line.queue {
			clock.Sleep(c.ctx, time.Until(d.due))
			c.deliver(direction, d.message, to)
		}
	})
	return line
}
