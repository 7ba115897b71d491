package cause

import (
	"lockbench/history"
	"lockbench/history/track"
)

// delay is the time for which one message was held.
type delay struct {
	span
	worker int
}

// stream is one direction of a connection.
type stream struct {
	worker, connection int
	reply              bool
}

// noteMessages fills in replies and reconnects, and returns the delays.
func (p *play) noteMessages(events []history.Event) (delays []delay) {
	p.replies, p.reconnects = map[int][]int64{}, map[int][]int64{}
	newest := map[int]int{}    // each worker's connection
	held := map[stream][]int{} // places in delays, the oldest first
	for _, e := range events {
		if e.Detail != nil && e.Detail.Traffic != nil {
			p.noteTraffic(e)
		}
		if e.Detail == nil || e.Detail.Wire == nil {
			continue
		}
		m := e.Detail.Wire
		switch s := (stream{e.Worker, m.Connection, m.Reply}); {
		case m.Fate == history.Held:
			held[s], delays = append(held[s], len(delays)), append(delays, delay{span{e.Time, track.Never}, e.Worker})
		case len(held[s]) > 0: // so late, a reply says nothing of the lease
			delays[held[s][0]].to, held[s] = e.Time, held[s][1:]
		case m.Reply && m.Fate == "":
			p.replies[e.Worker] = append(p.replies[e.Worker], e.Time)
		}
		if m.Connection > newest[e.Worker] {
			newest[e.Worker], p.reconnects[e.Worker] = m.Connection, append(p.reconnects[e.Worker], e.Time)
		}
	}
	return delays
}

// noteTraffic is for the crowd's messages, and a poller's later ones, which are only counted.
func (p *play) noteTraffic(e history.Event) {
	heard := p.replies[e.Worker]
	if e.Detail.Traffic.Replies > 0 && (len(heard) == 0 || heard[len(heard)-1] < e.Time-e.Waited) {
		p.replies[e.Worker] = append(heard, e.Time)
	}
	if at := e.Detail.Traffic.BrokenAt; at != 0 && p.inCrowd(e.Worker) {
		p.reconnects[e.Worker] = append(p.reconnects[e.Worker], at)
	}
}

// silence is the longest part of a span in which a worker heard from no server.
func (p *play) silence(worker int, during span) (longest int64) {
	last := during.from
	for _, heard := range p.replies[worker] {
		if during.has(heard) {
			longest, last = max(longest, heard-last), heard
		}
	}
	return max(longest, during.to-last)
}
