package link

import (
	"net"
	"sync"
	"time"

	"lockbench/internal/clock"
)

// inFlight is how many delayed messages one stream carries at once.
const inFlight = 1024

// reconsiderEvery is how soon a message under way feels that its delay has ended.
const reconsiderEvery = 50 * time.Millisecond

// delayLine delivers messages when they are due, while pump goes on reading.
type delayLine struct {
	queue   chan delayed
	running sync.WaitGroup
}

type delayed struct {
	message []byte
	sent    time.Time
}

func (c *connection) newDelayLine(direction Direction, to *net.TCPConn) *delayLine {
	line := &delayLine{queue: make(chan delayed, inFlight)}
	line.running.Go(func() {
		for d := range line.queue {
			c.awaitDue(d.sent)
			c.deliver(direction, d.message, to)
		}
	})
	return line
}

func (c *connection) awaitDue(sent time.Time) {
	for c.ctx.Err() == nil {
		left := time.Duration(c.link.delay.Load()) - time.Since(sent)
		if clock.Sleep(c.ctx, min(left, reconsiderEvery)); left <= reconsiderEvery {
			return
		}
	}
}

// Delayed counts the messages that have met a delay, delivered or not.
func (l *Link) Delayed() int64 { return l.delayed.Load() }
