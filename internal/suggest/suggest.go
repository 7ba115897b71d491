// Package suggest finds what a mistyped name was meant to be.
package suggest

import (
	"slices"

	"github.com/agnivade/levenshtein"
)

// Nearest returns the name that takes the fewest edits to get from the typed one.
func Nearest(typed string, names []string) string {
	const longest = 60 // the distance is quadratic
	typed = typed[:min(len(typed), longest)]
	return slices.MinFunc(names, func(a, b string) int {
		return levenshtein.ComputeDistance(typed, a) - levenshtein.ComputeDistance(typed, b)
	})
}
