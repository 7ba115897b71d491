package checker

import (
	"time"

	"lockbench/history/track"
)

const (
	// holdBack is how long a finding waits for a stall that explains it, which is
	// recorded only after the events that it delayed.
	holdBack = int64(600 * time.Millisecond)
	// longestTick is the most that a gap between events counts towards holdBack.
	// A longer one may be a stall itself.
	longestTick = int64(250 * time.Millisecond)
	// maxPending bounds the memory of a lock that excludes nobody. It counts holds.
	maxPending = 1 << 16
)

// pending is the decisions that wait for the history to go on a little.
type pending struct {
	queue []decision
	size  int
	// awake is the time passed, leaving out gaps with no events.
	awake, tickedAt int64
}

type decision struct {
	due    int64
	size   int
	decide func()
}

// later has a decision made once the stalls and the skewed events that bear on it
// have come. Its size is the number of holds that it keeps in memory.
func (s *scope) later(size int, decide func()) {
	p := &s.pending
	p.queue, p.size = append(p.queue, decision{p.awake + holdBack + s.skew, size, decide}), p.size+size
}

func (p *pending) tick(now track.Stamp) {
	p.awake, p.tickedAt = p.awake+min(now.Time-p.tickedAt, longestTick), now.Time
	p.decideUpTo(p.awake)
}

func (p *pending) decideUpTo(awake int64) {
	for len(p.queue) > 0 && p.queue[0].due <= awake {
		next := p.queue[0]
		p.queue[0], p.queue, p.size = decision{}, p.queue[1:], p.size-next.size
		next.decide()
	}
}
