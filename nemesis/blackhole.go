package nemesis

import "context"

// blackhole silences one connection for good. A heal does not bring it back: the
// client has to notice, and open another.
func (p *player) blackhole(_ context.Context, s step) error {
	p.arm(s, func(a *aim) {
		a.silenced = true
		a.trap.Silence()
	})
	return nil
}

// dismantle closes a silenced connection once the play is over, or it would burden
// the servers and the next script.
func (a *aim) dismantle() {
	if a.silenced {
		a.trap.Break()
	}
}
