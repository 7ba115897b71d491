package compare

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"lockbench/results"
)

// compareSetups names every difference. One in the workload or the machine
// stands in the way of a pass, since it could hide a regression.
func (c *Comparison) compareSetups(p pair) {
	all := slices.Concat(p.before, p.after)
	for _, t := range all[1:] {
		c.compareConditions(all[0], t)
	}
	if slices.ContainsFunc(all, func(t *results.Trial) bool { return disturbed(t) != disturbed(all[0]) }) {
		c.doubt("%s has timings from calm times in some repeats and from under faults in others. "+
			"Compare speeds without --nemesis, or with a longer --duration.", p.after[0].Name())
	}
}

// disturbed reports whether a trial's timings include its faults, for want of calm ones.
func disturbed(t *results.Trial) bool {
	return (t.UnderFaults != nil || t.Calm != nil) && t.Fair() != t.Calm
}

func (c *Comparison) compareConditions(before, after *results.Trial) {
	for _, d := range differences(before.Conditions(), after.Conditions()) {
		sentence := fmt.Sprintf("The set-ups differ in %s.", d)
		if d.Yardstick {
			c.doubt("%s Run both sides alike.", sentence)
		} else {
			note(&c.Notes, "%s", sentence)
		}
	}
}

// Difference is a condition that has another value in a later trial.
type Difference struct {
	Name, From, To string
	// Yardstick says that the trials' figures cannot be compared.
	Yardstick bool
}

func (d Difference) String() string { return d.Name + ": " + d.From + ", then " + d.To }

// Differences lists all in which the set-ups of two trials differ.
func Differences(before, after *results.Trial) []Difference {
	return differences(setupOf(before), setupOf(after))
}

// Yardstick is the same for two trials exactly if no difference forbids comparing their figures.
func Yardstick(t *results.Trial) string {
	var values []string
	for _, condition := range setupOf(t) {
		if condition.Yardstick {
			values = append(values, strings.ToLower(condition.Value))
		}
	}
	return strings.Join(values, "\x00")
}

func setupOf(t *results.Trial) []results.Condition {
	timings := results.Condition{Name: "timings", Value: "calm", Yardstick: true}
	if disturbed(t) {
		timings.Value = "under faults"
	}
	return append(t.Conditions(), timings)
}

func differences(was, is []results.Condition) []Difference {
	var found []Difference
	for _, condition := range slices.Concat(was, is) {
		d := Difference{condition.Name, valueOf(was, condition.Name), valueOf(is, condition.Name), condition.Yardstick}
		if !strings.EqualFold(d.From, d.To) && !slices.Contains(found, d) {
			found = append(found, d)
		}
	}
	return found
}

func valueOf(conditions []results.Condition, name string) string {
	var value string
	if i := slices.IndexFunc(conditions, func(c results.Condition) bool { return c.Name == name }); i >= 0 {
		value = conditions[i].Value
	}
	return cmp.Or(value, "none")
}
