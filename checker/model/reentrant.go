package model

import "slices"

// Reentrant has one owner, until that has released as often as it acquired.
// Tokens rise from owner to owner, and stay the same on re-entry.
var Reentrant = Model{
	Name:  "reentrant",
	Nests: true,
	Admits: func(held []Claim, next Claim) bool {
		return !slices.ContainsFunc(held, func(c Claim) bool { return c.Owner != next.Owner })
	},
	Shows: slices.Contains[[]Claim], Unshown: "no holder ever entered the lock again",
	Token: func(held []Claim, next Claim) TokenRule {
		if slices.Contains(held, next) {
			return SameToken
		}
		return HigherToken
	},
}
