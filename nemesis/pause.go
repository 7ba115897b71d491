package nemesis

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"
)

// pause freezes servers until the heal.
func (p *player) pause(ctx context.Context, s step) error {
	return p.takeDown(ctx, s, p.Servers.Pause, p.Servers.Resume)
}

// takeDown is felt if the system shows the nodes stopped or gone, and none answers
// a question until it is brought up again.
func (p *player) takeDown(ctx context.Context, s step, down, up func(context.Context, int) error) error {
	return p.hitServers(ctx, s, "", func(ctx context.Context, e *effect) error {
		var downed []int
		answered := func() bool { return true }
		e.undo = func(ctx context.Context) (err error) {
			e.felt.Store(!answered())
			for _, node := range downed {
				err = errors.Join(err, up(ctx, node))
			}
			return err
		}
		for _, node := range e.nodes {
			if err := down(ctx, node); err != nil {
				return fmt.Errorf("%s: %w", p.names([]int{node}), err)
			}
			downed = append(downed, node)
		}
		answered = p.question(e.nodes)
		return nil
	})
}

const questionEvery = 100 * time.Millisecond

// question asks the nodes how they are until the function that it returns is called,
// which says whether any has answered.
func (p *player) question(nodes []int) (answered func() bool) {
	ctx, stop := context.WithCancel(context.Background())
	answers := make([]bool, len(nodes))
	var asking sync.WaitGroup
	for i, node := range nodes {
		asking.Go(func() {
			for ; ctx.Err() == nil && !answers[i]; sleep(ctx, questionEvery) {
				_, err := p.Servers.Status(ctx, node)
				answers[i] = err == nil
			}
		})
	}
	return func() bool {
		stop()
		asking.Wait()
		return slices.Contains(answers, true)
	}
}
