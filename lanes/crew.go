package lanes

import (
	"context"
	"errors"
	"time"

	"lockbench/driver"
)

// crew is a process of each command, which a wave hits as one. Its victims are then
// served by the same command in every play, whatever their names in the other lanes.
type crew []*driver.Process

func (c crew) each(do func(*driver.Process) error) (err error) {
	for _, process := range c {
		err = errors.Join(err, do(process))
	}
	return err
}

func (c crew) Freeze(ctx context.Context) error {
	return c.each(func(p *driver.Process) error { return p.Freeze(ctx) })
}

func (c crew) Thaw() error { return c.each((*driver.Process).Thaw) }

func (c crew) Kill() error { return c.each((*driver.Process).Kill) }

func (c crew) SetClock(ctx context.Context, offset time.Duration) error {
	return c.each(func(p *driver.Process) error { return p.SetClock(ctx, offset) })
}
