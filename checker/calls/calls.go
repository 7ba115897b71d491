// Package calls judges Jepsen's histories. They have no holds, only calls, each of
// which takes effect at some instant of its length or, if its outcome is unknown,
// at any later one or never. A history is legal if some order of them is.
package calls

import (
	"context"
	"fmt"
	"slices"

	"lockbench/checker/model"
	"lockbench/history"
	"lockbench/history/jepsen"
)

// Call is one of Jepsen's that did not fail.
type Call struct {
	model.Step
	// Invoked and Completed are places in the file. Completed is jepsen.Never if the outcome is unknown.
	Invoked, Completed int
	// Source is its place in the history's Calls.
	Source int
}

func (c Call) unknown() bool { return c.Completed == jepsen.Never }

// anyone is the owner of an unknown call that may be any client's.
const anyone = -1

// Finding is what one check has found. With no field set, it passes.
type Finding struct {
	Impasse *Impasse
	// Doubt says why the check is inconclusive, and Skipped why it does not apply.
	Doubt, Skipped string
}

// Impasse is the first call to complete that no order explains.
type Impasse struct {
	Call Call
	// Order is a legal order of what came before.
	Order []Call
	rules rules
}

// Judgement is what a history shows of a lock.
type Judgement struct {
	// Exclusion is of the order of holders, and Fencing of what their fences add to that.
	Exclusion, Fencing Finding
	// Empty says that no call is known to have taken effect.
	Empty bool
	// Owners names the owners of calls. It is nil if the lock has none.
	Owners []string
}

// Judge returns an error if the history cannot express the model, or ctx ends.
func Judge(ctx context.Context, h *jepsen.History, m model.Model) (Judgement, error) {
	switch {
	case m.HasModes:
		return Judgement{}, fmt.Errorf("the model %s needs to know which acquires read and which write, "+
			"and Jepsen's histories do not say", m.Name)
	case m.Learns != nil:
		return Judgement{}, fmt.Errorf("the model %s needs to know what observers learnt, and Jepsen's "+
			"histories do not say; to judge the order of leaders alone, use --model mutex", m.Name)
	}
	all, owners := steps(h, m)
	j := Judgement{Owners: owners, Empty: !slices.ContainsFunc(all, func(c Call) bool { return !c.unknown() })}
	fenced := slices.ContainsFunc(all, func(c Call) bool { return c.Token != 0 })
	switch {
	case m.Token(nil, model.Claim{}) == model.AnyToken:
		fenced, j.Fencing.Skipped = false, "a "+m.Name+" needs no fences"
	case !fenced:
		j.Fencing.Skipped = "no grant has a fence"
	}
	switch {
	case fenced:
		j.Exclusion, j.Fencing = judgeFenced(ctx, h, m, all)
	case owners == nil && m.Name == model.Mutex.Name:
		if order, impasse := linearize(all); impasse != nil {
			j.Exclusion.Impasse = &Impasse{*impasse, order, rules{Model: m}}
		}
	default:
		j.Exclusion, _ = judge(ctx, h, rules{Model: m}, all)
	}
	if j.Exclusion == (Finding{}) && !j.Empty && m.Permits > 0 {
		if most := mostHolders(all); most < m.Permits {
			j.Exclusion.Doubt = fmt.Sprintf("at most %d of the %d permits were seen in use at once", most, m.Permits)
		}
	}
	return j, context.Cause(ctx)
}

// steps drops the calls that failed, and numbers the owners of the rest.
func steps(h *jepsen.History, m model.Model) (all []Call, owners []string) {
	// Where no client is named a lock has no owner, as in Knossos, unless the model tells owners apart.
	held := []model.Claim{{Owner: 0}}
	owned := m.Admits(held, model.Claim{Owner: 0}) != m.Admits(held, model.Claim{Owner: 1}) ||
		slices.ContainsFunc(h.Calls, func(c jepsen.Call) bool { return c.Client != "" })
	numbers := map[string]int{}
	for source, c := range h.Calls {
		if c.Outcome == history.Fail {
			continue
		}
		call := Call{Step: model.Step{Token: c.Fence}, Invoked: c.Invoked, Completed: c.Completed, Source: source}
		if c.Op == history.Release {
			call.Action = model.Release
		}
		if c.Outcome == history.Info {
			call.Completed = jepsen.Never
		}
		if owned {
			name := "client " + c.Client
			if c.Client == "" {
				name = fmt.Sprint("process ", h.Processes[c.Worker])
			}
			if _, known := numbers[name]; !known {
				numbers[name], owners = len(owners), append(owners, name)
			}
			call.Owner = numbers[name]
		}
		all = append(all, call)
	}
	return all, owners
}

// judgeFenced blames the fences for what is legal only without them.
func judgeFenced(ctx context.Context, h *jepsen.History, m model.Model, all []Call) (exclusion, fencing Finding) {
	if fencing, _ = judge(ctx, h, rules{m, true}, all); fencing == (Finding{}) {
		return Finding{}, Finding{}
	}
	exclusion, reached := judge(ctx, h, rules{Model: m}, all)
	if fencing.Impasse != nil && exclusion.Impasse != nil && reached <= fencing.Impasse.Call.Completed {
		fencing = Finding{Doubt: fmt.Sprintf("fences cannot be judged past index %d, where exclusion fails", reached)}
	}
	return exclusion, fencing
}

// judge also returns the place in the file at which the search ended. A failure
// must stand whoever made the unknown calls whose owner is only a guess.
func judge(ctx context.Context, h *jepsen.History, r rules, all []Call) (Finding, int) {
	found, reached := newSearch(ctx, r, all, stepsFor(all)).run()
	guessed := func(c Call) bool { return c.unknown() && h.Calls[c.Source].Guessed }
	if first := slices.IndexFunc(all, guessed); found.Impasse == nil || first < 0 || all[first].Invoked > reached {
		return found, reached
	}
	loose := slices.Clone(all)
	for i, c := range loose {
		if guessed(c) {
			loose[i].Owner = anyone
		}
	}
	stuck := reached
	if found, reached = newSearch(ctx, r, loose, stepsFor(all)).run(); found == (Finding{}) {
		found.Doubt = fmt.Sprintf("index %d is legal only if a call with an unknown outcome was another client's, "+
			"and the history does not name its client", stuck)
	}
	return found, reached
}

// mostHolders is how many held at once, each from the completion of its acquire to
// the invoke of its release.
func mostHolders(all []Call) (most int) {
	holds, acquiring, total := map[int]int{}, map[int]int{}, 0
	for _, m := range moves(all) {
		c := all[m.call]
		before := holds[c.Owner]
		switch {
		case c.Action == model.Release && !m.completes:
			// A shared client may release a permit before it hears of the grant.
			holds[c.Owner] = max(before-1, -acquiring[c.Owner])
		case c.Action == model.Release, c.unknown():
		case m.completes:
			holds[c.Owner]++
			acquiring[c.Owner]--
		default:
			acquiring[c.Owner]++
		}
		total += max(holds[c.Owner], 0) - max(before, 0)
		most = max(most, total)
	}
	return most
}
