package history

import "cmp"

// Side is one of the locks of a mix, which contend for the same keys.
type Side struct {
	// Name is that of a recipe or a driver. Sides that differ only in their lease share it.
	Name    string `json:"name"`
	LeaseNS int64  `json:"lease_ns"`
}

// Sides are dealt out to the clients in turn. There are none unless locks are mixed.
type Sides []Side

// Of returns a client's side, or the zero Side.
func (s Sides) Of(client int) Side {
	if len(s) == 0 || client < 0 {
		return Side{}
	}
	return s[client%len(s)]
}

// ShortestLease is the least of theirs, and at most the given one.
func (s Sides) ShortestLease(most int64) int64 {
	for _, side := range s {
		most = min(most, cmp.Or(side.LeaseNS, most))
	}
	return most
}

// Side returns a worker's side, or the zero Side. The trial may be nil.
func (t *Trial) Side(worker int) Side {
	if t == nil {
		return Side{}
	}
	return t.Sides.Of(t.ClientOf(worker))
}
