// Package model says what is legal for each kind of lock, and nothing else does.
// A model is one short file. This one has what they share, and porcupine.go turns
// any of them into the specification that Porcupine searches with.
package model

import (
	"fmt"
	"strconv"
	"strings"

	"lockbench/history"
)

// Claim is one hold, as far as a model cares.
type Claim = history.Claim

// Model is a kind of lock. Its whole state is the claims that are held.
type Model struct {
	// Name is what --model calls it.
	Name string
	// Admits says whether a claim may be granted beside those that are held.
	Admits func(held []Claim, next Claim) bool
	// Token says what the fencing token of such a grant must be.
	Token func(held []Claim, next Claim) TokenRule
	// Learns is nil unless the lock has observers. It is given the leaders in
	// order, from the last one that an observer learnt of, and the one that it
	// learns of now. It returns that one's place, or -1 if that is illegal.
	Learns func(leaders []int, leader int) int

	// Nests says that an owner may have several holds at once, each with its own release.
	Nests bool
	// HasModes says that a claim either reads or writes.
	HasModes bool
	// Permits is how many holders a history must show at once, to show that the
	// lock is of this kind.
	Permits int
	// Shows is nil unless a trial needs some other kind of grant for that. Unshown says
	// what was lacking without one.
	Shows   func(held []Claim, next Claim) bool
	Unshown string
}

// Ability is what a lock announces to be of this kind. A mutex needs none.
func (m Model) Ability() string {
	kind, _, _ := strings.Cut(m.Name, ":")
	return strings.TrimPrefix(kind, Mutex.Name)
}

// TokenRule is what a grant's token must be, if the lock has tokens.
type TokenRule int

// The rules.
const (
	// AnyToken includes none.
	AnyToken TokenRule = iota
	// HigherToken exceeds that of every grant before it.
	HigherToken
	// SameToken is that of the hold which is entered again, or none.
	SameToken
)

// MaxPermits is the largest semaphore that is judged.
const MaxPermits = 1 << 16

// Names lists the models as --model takes them.
var Names = []string{"mutex", "reentrant", "rw", "semaphore:N", "election"}

// Parse returns the model with this name, in any letter case. With no name it is a mutex.
func Parse(name string) (Model, error) {
	folded := strings.ToLower(strings.TrimSpace(name))
	if folded == "" {
		return Mutex, nil
	}
	for _, m := range []Model{Mutex, Reentrant, ReadWrite, Election} {
		if m.Name == folded {
			return m, nil
		}
	}
	kind, count, _ := strings.Cut(folded, ":")
	if kind != "semaphore" {
		return Model{}, fmt.Errorf("unknown model %.40q: the models are %s", name, strings.Join(Names, ", "))
	}
	permits, err := strconv.Atoi(count)
	if err != nil || permits < 1 || permits > MaxPermits {
		return Model{}, fmt.Errorf("the model %.40q needs from 1 to %d permits, as in semaphore:8", name, MaxPermits)
	}
	return Semaphore(permits), nil
}
