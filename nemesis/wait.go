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

// Clients have settled when their links go quiet. A server may be keeping a request
// unanswered on purpose.
const (
	quietAfterReply   = 20 * time.Millisecond
	quietAfterRequest = 100 * time.Millisecond
)

// settleLimit is for clients that poll, and never go quiet.
func (s Setting) settleLimit() time.Duration { return min(250*time.Millisecond, s.Lease/8) }

// settle waits until the clients have sent and received all that they are going
// to for now. Those that were just told to act get the time to begin.
func (p *player) settle(ctx context.Context, told ...int) {
	began := time.Now()
	giveUp := began.Add(p.settleLimit())
	watched := p.others()
	if p.hammering {
		watched = p.others(p.Crowd...)
	}
	for ctx.Err() == nil {
		quiet := began.Add(quietAfterReply)
		for _, worker := range watched {
			if due := p.quietAt(worker, began, slices.Contains(told, worker)); due.After(quiet) {
				quiet = due
			}
		}
		left := min(time.Until(quiet), time.Until(giveUp))
		if left <= 0 && p.noneUnsettled() {
			return
		}
		// A reply would bring the time forward.
		sleep(ctx, min(max(left, time.Millisecond), quietAfterReply))
	}
}

// quietAt is when a worker will count as quiet if nothing more happens.
func (p *player) quietAt(worker int, began time.Time, told bool) time.Time {
	l := p.Clients.Link(worker)
	if l == nil {
		return began
	}
	switch stirred, asked := l.Stirred(); {
	case told && stirred.Before(began.Add(-quietAfterReply)):
		return began.Add(p.settleLimit())
	case asked:
		return stirred.Add(quietAfterRequest)
	default:
		return stirred.Add(quietAfterReply)
	}
}

func (p *player) noneUnsettled() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.unsettled == 0
}

func (p *player) addUnsettled(n int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.unsettled += n
}
