// Package suggest finds what a mistyped name was meant to be.
package suggest

import (
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Nearest returns the name that takes the fewest edits to get from the typed one.
// There must be at least one name.
func Nearest(typed string, names []string) string {
	return slices.MinFunc(names, func(a, b string) int { return edits(typed, a) - edits(typed, b) })
}

// Likely returns a name that the typed one is a slip away from, or begins, or "".
func Likely(typed string, names []string) string {
	const slip = 2
	if name := Nearest(typed, names); edits(typed, name) <= min(slip, len(name)/2) {
		return name
	}
	if i := slices.IndexFunc(names, func(name string) bool { return strings.HasPrefix(name, typed) }); i >= 0 {
		return names[i]
	}
	return ""
}

func edits(typed, name string) int {
	const longest = 60 // the distance is quadratic
	return levenshtein.ComputeDistance(typed[:min(len(typed), longest)], name)
}
