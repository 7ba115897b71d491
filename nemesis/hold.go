package nemesis

import (
	"context"
	"fmt"

	"lockbench/history"
)

// holdLong keeps a holder holding for that long, or until it is told of a loss.
func (p *player) holdLong(ctx context.Context, s step) error {
	length := p.leases(s.Leases)
	if !p.awaitGrant(ctx, s) {
		sleep(ctx, length)
		return nil
	}
	held := p.phase(s.worker) == history.Holding
	f := p.begin(s, "for "+length.String(), func() bool { return held })
	f.unfelt = fmt.Sprintf("%s had lost the lock already", s.Who)
	sleep(ctx, length)
	return p.mend(ctx, func(other *fault) bool { return other == f })
}
