package model

// Mutex has one holder. Tokens rise with each grant.
var Mutex = Model{
	Name:   "mutex",
	Admits: func(held []Claim, _ Claim) bool { return len(held) == 0 },
	Token:  func([]Claim, Claim) TokenRule { return HigherToken },
}
