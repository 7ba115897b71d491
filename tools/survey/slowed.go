package main

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"lockbench/catalog"
	"lockbench/driver"
	"lockbench/lock"
)

func slowedCommand() *cobra.Command {
	var name string
	var by time.Duration
	cmd := &cobra.Command{
		Use:   "slowed --recipe NAME --by DURATION",
		Short: "Serve a recipe that wastes time before each release, for the gate to catch",
		RunE: func(*cobra.Command, []string) error {
			recipe, err := catalog.Find(name)
			if err != nil {
				return err
			}
			if recipe.New == nil {
				return fmt.Errorf("%s is not written in Go", name)
			}
			driver.Serve(func(ctx context.Context, config lock.Config) (lock.Locker, error) {
				locker, err := recipe.New(ctx, config)
				return slowLocker{locker, by}, err
			})
			return nil
		},
	}
	cmd.Flags().StringVar(&name, "recipe", "zk", "a recipe written in Go")
	cmd.Flags().DurationVar(&by, "by", 0, "time to waste")
	return cmd
}

type slowLocker struct {
	lock.Locker
	by time.Duration
}

func (l slowLocker) Acquire(ctx context.Context, key string) (lock.Hold, error) {
	hold, err := l.Locker.Acquire(ctx, key)
	return slowHold{hold, l.by}, err
}

type slowHold struct {
	lock.Hold
	by time.Duration
}

// Release spins, since a sleep this short would be rounded up to a millisecond.
func (h slowHold) Release(ctx context.Context) error {
	for start := time.Now(); time.Since(start) < h.by; {
		if ctx.Err() != nil {
			break
		}
	}
	return h.Hold.Release(ctx)
}
