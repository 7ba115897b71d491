// Package planted describes locks that are wrong on purpose, to prove that the
// harness can see it. Each backend lists its own in a package named bugs.
package planted

import "lockbench/lock"

// The checks that can catch a defect, by the names that the checker gives them.
const (
	Exclusion = "exclusion"
	Fencing   = "fencing"
	Progress  = "progress"
)

// Bug is a lock with one defect.
type Bug struct {
	Name, About string
	// Model is the kind of lock that it is, as --model names it, or empty for a mutex.
	Model string
	// Check is the one that should catch it.
	Check string
	New   lock.Factory
}
