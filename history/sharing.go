package history

// Sharing has the client of each worker, where some are threads of one. Clients are
// numbered from 0, in the order of their first workers.
type Sharing []int

// ShareEvenly gives each client so many workers in a row. It is nil for one.
func ShareEvenly(workers, perClient int) (s Sharing) {
	for worker := 0; perClient > 1 && worker < workers; worker++ {
		s = append(s, worker/perClient)
	}
	return s
}

// Client returns a worker's. One that is not listed has its own, with its number.
func (s Sharing) Client(worker int) int {
	if worker < 0 || worker >= len(s) {
		return worker
	}
	return s[worker]
}

// ClientOf returns the number of a worker's client. The trial may be nil.
func (t *Trial) ClientOf(worker int) int {
	if t == nil {
		return worker
	}
	return t.Sharing.Client(worker)
}
