package nemesis

import (
	"context"
	"errors"
	"fmt"
	"time"

	"lockbench/script"
)

// stepClientClock moves the wall clock of a client's process.
func (p *player) stepClientClock(ctx context.Context, s step) error {
	offset := p.offsetAfter(s)
	f, process := p.hitProcess(s, signed(p.leases(s.Leases))), p.Clients.Process(s.worker)
	return p.Wave.apply(ctx, f.shared, func(ctx context.Context) error {
		return f.shared.stepClock(ctx, offset, process.SetClock)
	})
}

// stepServerClock moves the wall clock of one server.
func (p *player) stepServerClock(ctx context.Context, s step) error {
	offset := p.offsetAfter(s)
	return p.hitServers(ctx, s, signed(p.leases(s.Leases)), func(ctx context.Context, e *effect) error {
		return e.stepClock(ctx, offset, func(ctx context.Context, offset time.Duration) error {
			return p.Servers.SetClock(ctx, e.nodes[0], offset)
		})
	})
}

func (e *effect) stepClock(ctx context.Context, offset time.Duration, set func(context.Context, time.Duration) error) error {
	err := set(ctx, offset)
	if errors.Is(err, errors.ErrUnsupported) {
		e.missed = err.Error()
		return nil
	}
	e.undo = func(ctx context.Context) error { return set(ctx, 0) }
	e.felt.Store(err == nil)
	return err
}

// offsetAfter adds a step to the earlier ones of the same clock.
func (p *player) offsetAfter(s step) time.Duration {
	leases := s.Leases
	for _, f := range p.inForce(func(f *fault) bool { return f.step.Verb == script.Clock && f.step.Who == s.Who }) {
		leases += f.step.Leases
	}
	return p.leases(leases)
}

func signed(d time.Duration) string {
	if d < 0 {
		return d.String()
	}
	return fmt.Sprint("+", d)
}
