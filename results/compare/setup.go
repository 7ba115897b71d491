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
	was, is := before.Conditions(), after.Conditions()
	for _, condition := range slices.Concat(was, is) {
		from, to := valueOf(was, condition.Name), valueOf(is, condition.Name)
		if strings.EqualFold(from, to) {
			continue
		}
		difference := fmt.Sprintf("The set-ups differ in %s: %s, then %s.", condition.Name, from, to)
		if condition.Yardstick {
			c.doubt("%s Run both sides alike.", difference)
		} else {
			note(&c.Notes, "%s", difference)
		}
	}
}

func valueOf(conditions []results.Condition, name string) string {
	var value string
	if i := slices.IndexFunc(conditions, func(c results.Condition) bool { return c.Name == name }); i >= 0 {
		value = conditions[i].Value
	}
	return cmp.Or(value, "none")
}
