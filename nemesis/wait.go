package nemesis

import (
	"context"
	"slices"
	"time"

	"lockbench/history"
	"lockbench/script"
)

func (p *player) wait(ctx context.Context, s step) error {
	switch s.Until {
	case script.Grant:
		p.await(ctx, p.Lease, func() bool { return p.someone(history.Holding, p.others(p.victimsSoFar()...)) })
	case script.Message:
		p.await(ctx, p.Lease, func() bool { return !slices.ContainsFunc(p.aims, (*aim).pending) })
	case script.Failover:
		p.awaitFailover(ctx)
	default:
		sleep(ctx, p.leases(s.Leases))
	}
	return nil
}

// sleep is not exact to below a millisecond, which hundreds of plays could not afford.
func sleep(ctx context.Context, d time.Duration) {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
	case <-ctx.Done():
	}
}

// await says whether a condition on the workers or the aims came true within the limit.
func (p *player) await(ctx context.Context, limit time.Duration, condition func() bool) bool {
	if condition() {
		return true
	}
	timer := time.NewTimer(limit)
	defer timer.Stop()
	for {
		select {
		case <-p.Clients.Changed():
		case <-p.woken:
		case <-timer.C:
			return condition()
		case <-ctx.Done():
			return false
		}
		if condition() {
			return true
		}
	}
}

func (p *player) wake() {
	select {
	case p.woken <- struct{}{}:
	default:
	}
}

// quietAfterReply is how long a client may take to send its next request.
const quietAfterReply = 20 * time.Millisecond

// settleLimit is for clients that poll and so never go quiet, and for servers that
// keep a request unanswered on purpose.
func (s Setting) settleLimit() time.Duration { return min(250*time.Millisecond, s.Lease/8) }

// settle waits until the clients have sent and received all that they are going to for now.
func (p *player) settle(ctx context.Context) {
	began := time.Now()
	watched := p.others()
	if p.hammering {
		watched = p.others(p.Crowd...)
	}
	for ctx.Err() == nil {
		quiet := began.Add(quietAfterReply)
		for _, worker := range watched {
			if due := p.quietAt(worker); due.After(quiet) {
				quiet = due
			}
		}
		left := min(time.Until(quiet), p.settleLimit()-time.Since(began))
		if left <= 0 && p.unsettled.Load() == 0 {
			return
		}
		// A reply would bring the time forward.
		sleep(ctx, min(max(left, time.Millisecond), quietAfterReply))
	}
}

// quietAt is when a worker will count as quiet if nothing more happens.
func (p *player) quietAt(worker int) time.Time {
	l := p.Clients.Link(worker)
	if l == nil {
		return time.Time{}
	}
	switch stirred, asked := l.Stirred(); {
	case stirred.Before(p.asks[worker].at): // it has yet to begin
		return p.asks[worker].at.Add(p.settleLimit())
	case asked:
		return stirred.Add(p.settleLimit())
	default:
		return stirred.Add(quietAfterReply)
	}
}
