package recipetest

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"lockbench/internal/testbed"
	"lockbench/lock"
)

// A storm has more attempts than a stock server admits connections.
const (
	StormClients  = 8
	stormAttempts = 25
)

// SurvivesStorm has clients time out on a held key again and again, at every
// stage of an attempt. kept counts what the server keeps for clients, such as
// connections, waits, keys or watches. The count must fall back to what it was
// before the storm while the key is still held and every client is open, and
// then each must be granted the key. Give the rig a LongLease, so that no expiry
// does the tidying.
func (r Rig) SurvivesStorm(kept func() int) {
	r.Helper()
	const key = "storm"
	clients := make([]lock.Locker, StormClients)
	for i := range clients {
		clients[i] = r.Open()
		r.Pass(clients[i], key) // what a client makes on first use is no leak
	}
	hold := r.Take(r.Open(), key)
	before := kept()

	var storm errgroup.Group
	for _, client := range clients {
		storm.Go(func() error { return giveUpOften(r.Context(), client, key) })
	}
	Must(r, storm.Wait())

	after := kept()
	r.Logf("the server kept %d things before the storm, and %d at its end", before, after)
	testbed.Eventually(r, "the server keeps nothing for the attempts that gave up", func() bool { return kept() <= before })
	if IsLost(hold) {
		r.Error("the storm cost the holder its lock")
	}
	Must(r, hold.Release(r.Context()))
	r.Pass(r.Open(), key)
	for _, client := range clients {
		r.Pass(client, key)
	}
}

// giveUpOften allows each attempt a time from 0.1 to 62 ms, so that the early
// ones end with a request on its way and the late ones in the queue.
func giveUpOften(ctx context.Context, client lock.Locker, key string) error {
	for n := 1; n <= stormAttempts; n++ {
		brief, cancel := context.WithTimeout(ctx, time.Duration(n*n)*100*time.Microsecond)
		_, err := client.Acquire(brief, key)
		deadline, _ := brief.Deadline()
		cancel()
		switch {
		case err == nil:
			return fmt.Errorf("attempt %d was granted a key that is held", n)
		case !errors.Is(err, lock.ErrBusy) && time.Now().Before(deadline):
			return fmt.Errorf("attempt %d failed before its time was up: %w", n, err)
		}
	}
	return nil
}
