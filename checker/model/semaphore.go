package model

import "fmt"

// Semaphore has up to so many permits in use, of which one owner may have
// several. It needs no tokens.
func Semaphore(permits int) Model {
	return Model{
		Name:    fmt.Sprint("semaphore:", permits),
		Nests:   true,
		Permits: permits,
		Admits:  func(held []Claim, _ Claim) bool { return len(held) < permits },
		Token:   func([]Claim, Claim) TokenRule { return AnyToken },
	}
}
