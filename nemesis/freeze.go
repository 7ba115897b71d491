package nemesis

import "context"

// hitProcess waits for the wave, and records a fault on a client's process.
func (p *player) hitProcess(s step, detail string) *fault {
	e := p.Wave.meet(func() *effect { return &effect{} })
	f := p.begin(s, detail, e.felt.Load)
	f.shared = e
	return f
}

// freeze stops a client's process, as a long garbage collection would.
func (p *player) freeze(ctx context.Context, s step) error {
	f, process := p.hitProcess(s, ""), p.Clients.Process(s.worker)
	p.Clients.MarkFrozen(s.worker, true)
	f.undo = func() { p.Clients.MarkFrozen(s.worker, false) }
	return p.Wave.apply(ctx, f.shared, func(ctx context.Context) error {
		f.shared.undo = func(context.Context) error { return process.Thaw() }
		err := process.Freeze(ctx)
		f.shared.felt.Store(err == nil)
		return err
	})
}

func (p *player) thaw(ctx context.Context, s step) error {
	return p.mend(ctx, func(f *fault) bool { return f.spec.Kind == PauseClient && f.step.worker == s.worker })
}
