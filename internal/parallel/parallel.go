// Package parallel acts on several nodes at once.
package parallel

import (
	"errors"
	"sync"
)

// Each calls act with the index of every item, all at once, and returns every
// error, where errgroup would keep only the first.
func Each[T any](items []T, act func(i int) error) error {
	errs := make([]error, len(items))
	var acting sync.WaitGroup
	for i := range items {
		acting.Go(func() { errs[i] = act(i) })
	}
	acting.Wait()
	return errors.Join(errs...)
}
