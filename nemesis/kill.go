package nemesis

import "context"

// killClient ends a client's process, with no chance to release anything.
func (p *player) killClient(ctx context.Context, s step) error {
	f, process := p.hitProcess(s, ""), p.Clients.Process(s.worker)
	p.killed = append(p.killed, p.hitBy(f)...)
	earlier := p.inForce(func(other *fault) bool { return other.spec.hitsProcess() && other.step.worker == s.worker })
	return p.Clients.Crash(s.worker, func() error {
		return p.Wave.apply(ctx, f.shared, func(context.Context) error {
			for _, over := range earlier {
				over.shared.undo = nil // a freeze or a stepped clock dies with the process
			}
			err := process.Kill()
			f.shared.felt.Store(err == nil)
			return err
		})
	})
}

// killServers ends servers, which the heal restarts on their data.
func (p *player) killServers(ctx context.Context, s step) error {
	return p.takeDown(ctx, s, p.Servers.Kill, p.Servers.Restart)
}
