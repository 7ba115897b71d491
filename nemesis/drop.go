package nemesis

import "context"

// drop loses one message, and breaks its connection.
func (p *player) drop(_ context.Context, s step) error {
	p.arm(s, func(a *aim) { a.trap.Break() })
	return nil
}

// reset breaks all of a client's connections.
func (p *player) reset(ctx context.Context, s step) error {
	broken := 0
	p.begin(s, "every connection", func() bool { return broken > 0 }).unfelt = string(s.Who) + " had no connection"
	broken = p.Clients.Link(s.worker).Reset()
	p.settle(ctx)
	return nil
}
