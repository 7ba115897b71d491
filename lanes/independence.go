package lanes

import (
	"context"
	"slices"

	"lockbench/history"
	"lockbench/script"
)

// twoKeys has a hold one key while b asks for another.
var twoKeys = script.Script{Steps: []script.Step{
	{Who: "a", Verb: script.Acquire, Key: "one"},
	{Who: "b", Verb: script.Acquire, Key: "two"},
	{Who: "b", Verb: script.Release},
	{Who: "a", Verb: script.Release},
}}

// findIndependence leaves one lane to a lock on which one key blocks another. Lanes
// would wait for each other there, and the lock be blamed for it.
func (l *Lanes) findIndependence(ctx context.Context) error {
	if l.governor.most() == 1 {
		return nil
	}
	independent := false
	err := l.playAmong(ctx, 1, []script.Script{twoKeys}, func(_ int, p Play) {
		granted := slices.IndexFunc(p.Events, func(e history.Event) bool {
			return e.Op == history.Acquire && e.Type == history.OK && e.Key == "two"
		})
		over := slices.IndexFunc(p.Events, func(e history.Event) bool { return e.Op == history.Step && e.Detail.Step == 3 })
		independent = 0 <= granted && granted < over
	})
	if err == nil && !independent {
		l.governor.capAt(1)
	}
	return err
}
