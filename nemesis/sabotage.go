package nemesis

import (
	"context"

	"lockbench/cluster"
)

// sabotage has the service inflict one of its own faults, which leave nothing to heal.
func (p *player) sabotage(ctx context.Context, s step) error {
	p.Wave.mu.Lock()
	p.Wave.prefixes = append(p.Wave.prefixes, p.Prefix)
	p.Wave.mu.Unlock()
	return p.hitServers(ctx, s, "", func(ctx context.Context, e *effect) error {
		prefixes := p.Wave.prefixes
		p.Wave.prefixes = nil
		confirmed, err := p.Service.(cluster.Saboteur).Inflict(ctx, p.Servers, string(s.Verb), prefixes)
		e.felt.Store(confirmed)
		return err
	})
}
