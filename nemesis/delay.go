package nemesis

import (
	"context"
	"fmt"
	"slices"
	"time"

	"lockbench/script"
)

// stall keeps one message back. The client's other connections overtake it.
func (p *player) stall(_ context.Context, s step) error {
	p.arm(s, func(*aim) {})
	return nil
}

// deliver lets the oldest stalled message go.
func (p *player) deliver(ctx context.Context, s step) error {
	i := slices.IndexFunc(p.aims, func(a *aim) bool {
		return a.step.Who == s.Who && a.step.Verb == script.Stall && a.struck() != nil && !a.struck().healed
	})
	if i < 0 {
		p.miss(s, fmt.Sprintf("no message of %s's was stalled", s.Who))
		return nil
	}
	return p.mend(ctx, func(f *fault) bool { return f == p.aims[i].fault })
}

// slow makes one message late, or all of them.
func (p *player) slow(_ context.Context, s step) error {
	if s.Nth == 0 {
		p.slowLinks(s)
		return nil
	}
	p.arm(s, func(a *aim) {
		due := time.AfterFunc(p.leases(s.Leases), a.trap.Clear)
		a.fault.undo = func() {
			due.Stop()
			a.trap.Clear()
		}
	})
	return nil
}

func (p *player) slowLinks(s step) {
	latency, workers := p.leases(s.Leases), []int{s.worker}
	var before, after int64
	detail, felt := latency.String()+" each way", func() bool { return after > before }
	var f *fault
	if s.Who == script.Crowd {
		f, workers = p.beginOn(s, string(script.Crowd), detail, felt), p.firsts(p.Crowd)
	} else {
		f = p.begin(s, detail, felt)
	}
	delay := func(by time.Duration) (messages int64) {
		for _, worker := range workers {
			p.Clients.Link(worker).AddDelay(by)
			messages += p.Clients.Link(worker).Delayed()
		}
		return messages
	}
	before = delay(latency)
	f.undo, f.unfelt = func() { after = delay(-latency) }, "no message came meanwhile"
}

// slowServers adds latency to the links between servers.
func (p *player) slowServers(ctx context.Context, s step) error {
	latency := p.leases(s.Leases)
	return p.hitServers(ctx, s, latency.String()+" each way", func(ctx context.Context, e *effect) error {
		e.undo = func(ctx context.Context) error {
			delayed, err := p.Servers.Slow(ctx, 0)
			e.felt.Store(delayed)
			return err
		}
		_, err := p.Servers.Slow(ctx, latency)
		return err
	})
}
