package rig

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"lockbench/workload"
)

const (
	// closePatience is short, as a lane is idle meanwhile.
	closePatience = time.Second
	// mostUnclosed bounds the goroutines and descriptors that a lock can keep from us.
	mostUnclosed = 2000
)

// unclosed has the sets of clients that were given up, and may still be running.
type unclosed struct {
	mu    sync.Mutex
	ended []<-chan struct{}
	total int
}

// Dismiss closes and unlinks the clients. Those that will not close are left behind, so that
// other plays can go on, which is an error only once too many have piled up.
func (c *Clients) Dismiss() error {
	defer c.Unlink()
	c.retire()
	err := c.CloseWithin(closePatience)
	if left, ok := errors.AsType[*workload.UnclosedError](err); ok {
		return c.site.unclosed.add(left.Ended)
	}
	return err
}

// Unclosed counts the times that Dismiss has left clients behind.
func (s *Site) Unclosed() int {
	s.unclosed.mu.Lock()
	defer s.unclosed.mu.Unlock()
	return s.unclosed.total
}

func (u *unclosed) add(ended <-chan struct{}) error {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.total++
	if u.ended = append(u.ended, ended); u.count() > mostUnclosed {
		return fmt.Errorf("the clients of over %d plays have not closed: "+
			"the lock ignores its context, or its Close hangs", mostUnclosed)
	}
	return nil
}

// count forgets those that have ended after all. It needs u.mu.
func (u *unclosed) count() int {
	u.ended = slices.DeleteFunc(u.ended, func(ended <-chan struct{}) bool {
		select {
		case <-ended:
			return true
		default:
			return false
		}
	})
	return len(u.ended)
}
