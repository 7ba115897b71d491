package history

// Claim is who has a key, or asks for it, and in which mode.
type Claim struct {
	// Owner is a worker.
	Owner int
	// Reads is set on the shared side of a read/write lock.
	Reads bool
}
