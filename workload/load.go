package workload

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"lockbench/history"
	"lockbench/lock"
)

// Backoff is the usual mean wait of a refused worker before it asks again.
const Backoff = time.Millisecond

// Load says what the workers do.
type Load struct {
	Workers, Keys int
	// Sharing makes some workers threads of one client.
	Sharing history.Sharing
	// Model is the ability that makes the kind of lock, and is empty for a mutex.
	// Permits are those of a semaphore.
	Model   lock.Ability
	Permits int
	// Downgrades says that the lock must have that ability too.
	Downgrades bool
	// Tag starts each key as the lock is given it, but not in the history.
	Tag string
	// Zipf makes the first keys far more popular than the last.
	Zipf bool
	// Hold is the time spent inside the lock. Think is the time between a
	// release and the next request, in a closed loop.
	Hold, Think Span
	// Rate, if set, opens the loop: that many requests fall due each second,
	// whether or not earlier ones have been served.
	Rate float64
	// Timeout, if set, is when a worker gives up a request.
	Timeout time.Duration
	// Backoff, if set, takes the place of the usual one.
	Backoff time.Duration
	Seed    int64
}

// needs lists the abilities that each of a client's threads must have.
func (l Load) needs() (needed []lock.Ability) {
	if l.Model != "" {
		needed = append(needed, l.Model)
	}
	if l.Downgrades {
		needed = append(needed, lock.CanDowngrade)
	}
	return needed
}

// Span is a duration drawn evenly from a range, or fixed where Max is not above Min.
type Span struct{ Min, Max time.Duration }

// ParseSpan reads a duration such as 1ms, or a range such as 1ms..5ms.
func ParseSpan(text string) (Span, error) {
	low, high, isRange := strings.Cut(text, "..")
	if !isRange {
		high = low
	}
	shortest, err := time.ParseDuration(low)
	if err != nil {
		return Span{}, err
	}
	longest, err := time.ParseDuration(high)
	if err != nil {
		return Span{}, err
	}
	if shortest < 0 || longest < shortest {
		return Span{}, errors.New("a range runs upwards from 0 or more, as in 1ms..5ms")
	}
	return Span{shortest, longest}, nil
}

// String is the inverse of ParseSpan.
func (s Span) String() string {
	if s.Max <= s.Min {
		return s.Min.String()
	}
	return fmt.Sprintf("%v..%v", s.Min, s.Max)
}

func (s Span) draw(random *rand.Rand) time.Duration {
	if s.Max <= s.Min {
		return s.Min
	}
	return s.Min + time.Duration(random.Int64N(int64(s.Max-s.Min)+1))
}

// key is one lock that the workers contend for.
type key struct {
	name, tagged string
	used         atomic.Bool // the probe takes only keys that were asked for
}

func (l Load) newKeys() []key {
	keys := make([]key, l.Keys)
	for i := range keys {
		keys[i].name = "k" + strconv.Itoa(i)
		keys[i].tagged = l.Tag + keys[i].name
	}
	return keys
}

// zipfSkew is close to the classic exponent of 1, which rand.Zipf excludes.
const zipfSkew = 1.1

func (l Load) keyChooser(random *rand.Rand) func() int {
	if l.Zipf {
		zipf := rand.NewZipf(random, zipfSkew, 1, uint64(l.Keys-1))
		return func() int { return int(zipf.Uint64()) }
	}
	return func() int { return random.IntN(l.Keys) }
}

// schedule hands out the due times of an open loop, in order.
type schedule struct {
	start int64
	rate  float64
	// A worker takes a request when it is free, and begins it when it is due.
	taken, begun atomic.Int64
}

// dueBy is how many requests have fallen due by then.
func (s *schedule) dueBy(moment int64) int64 {
	return int64(time.Duration(moment-s.start).Seconds() * s.rate)
}

func (s *schedule) next() int64 {
	return s.start + int64(float64(s.taken.Add(1)-1)/s.rate*float64(time.Second))
}
