package model

import "slices"

// ReadWrite has readers, or one writer. An owner is never in its own way, so a
// writer downgrades by acquiring the read side and then releasing the write side.
// A writer's token exceeds all before it.
var ReadWrite = Model{
	Name:     "rw",
	Nests:    true,
	HasModes: true,
	Admits: func(held []Claim, next Claim) bool {
		return !slices.ContainsFunc(held, func(c Claim) bool {
			bothRead := c.Reads && next.Reads
			return c.Owner != next.Owner && !bothRead
		})
	},
	Shows: func(held []Claim, next Claim) bool {
		return next.Reads && slices.ContainsFunc(held, func(c Claim) bool { return c.Reads && c.Owner != next.Owner })
	},
	Unshown: "no two readers ever held the lock at once",
	Token: func(held []Claim, next Claim) TokenRule {
		if next.Reads || slices.Contains(held, next) {
			return AnyToken
		}
		return HigherToken
	},
}
