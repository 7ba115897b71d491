package nemesis

import (
	"context"

	"lockbench/history"
)

// meetSides has a client of each side of a mix hold the key while one of every other asks for it.
func (p *player) meetSides(ctx context.Context, key string) error {
	for holder := range p.Sides {
		if p.ask(holder, key); p.await(ctx, 2*p.Lease, func() bool { return p.granted(holder) }) {
			for rival := range p.Sides {
				if rival != holder {
					p.ask(rival, key)
				}
			}
			p.collide(ctx)
		}
		if err := p.serveAll(ctx); err != nil {
			return err
		}
	}
	return nil
}

// collide gives those who have just asked the time to be granted what they should not be.
func (p *player) collide(ctx context.Context) {
	if p.settle(ctx); p.someone(history.Waiting, p.others()) {
		sleep(ctx, p.ShortestLease/20)
	}
}
