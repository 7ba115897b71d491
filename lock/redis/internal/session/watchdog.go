package session

import (
	"context"
	"time"
)

// Fresh reports whether a grant is worth returning. Its lease is counted from
// when it was asked for, the one moment known to precede the server's own count.
func (s *Session) Fresh(asked time.Time) bool { return time.Since(asked) < 2*s.Beat() }

// Watchdog renews a lease, and says when it can no longer vouch for it.
type Watchdog struct {
	lost chan struct{}
	stop context.CancelFunc
}

// Watch renews, every beat, a lease that was asked for at the given time. Renew
// reports whether the lock was still ours.
func (s *Session) Watch(asked time.Time, renew func(context.Context) (bool, error)) *Watchdog {
	ctx, stop := context.WithCancel(s.life)
	w := &Watchdog{lost: make(chan struct{}), stop: stop}
	watch := func() {
		s.keep(ctx, asked, renew)
		if ctx.Err() == nil || s.life.Err() != nil {
			close(w.lost)
		}
	}
	if !s.Go(watch) {
		close(w.lost)
	}
	return w
}

// keep returns when the context ends or the lease is in doubt. That is a beat
// before it can expire, which leaves the holder time to hear and to stop.
func (s *Session) keep(ctx context.Context, asked time.Time, renew func(context.Context) (bool, error)) {
	for s.Sleep(ctx, time.Until(asked.Add(s.Beat()))) == nil {
		trusted, cancel := context.WithDeadline(ctx, asked.Add(s.Lease-s.Beat()))
		var held bool
		asked, held = s.renewInTime(trusted, renew)
		cancel()
		if !held {
			return
		}
	}
}

// renewInTime tries until the server answers or the context ends.
func (s *Session) renewInTime(ctx context.Context, renew func(context.Context) (bool, error)) (asked time.Time, held bool) {
	for {
		asked = time.Now()
		held, err := Await(ctx, s, func() (bool, error) {
			request, cancel := s.Request()
			defer cancel()
			return renew(request)
		})
		if err == nil {
			return asked, held
		}
		if s.Sleep(ctx, s.Backoff()) != nil {
			return asked, false
		}
	}
}

// Lost is closed when the lease is gone, or may soon be.
func (w *Watchdog) Lost() <-chan struct{} { return w.lost }

// Stop ends the renewals.
func (w *Watchdog) Stop() { w.stop() }
