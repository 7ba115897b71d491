package history

import (
	"fmt"
	"strconv"
)

// identity is a worker as a file names it. Hosts may use the same names.
type identity struct {
	file uint16
	name string
}

// workers gives small numbers to named workers. In a single file, those that
// had one before the first name keep it.
type workers struct {
	merged     bool
	own        int // numbers below this are the file's own
	numbers    map[identity]int
	identities []identity // of the numbers from own up
}

func (ws *workers) number(r *record) (int, error) {
	id := identity{r.File, r.name}
	if id.name == "" {
		if r.Worker < ws.own {
			return r.Worker, nil
		}
		if !ws.merged && len(ws.identities) == 0 {
			ws.own = r.Worker + 1
			return r.Worker, nil
		}
		id.name = strconv.Itoa(r.Worker)
	}
	number, known := ws.numbers[id]
	if !known {
		if number = ws.own + len(ws.identities); number >= MaxWorkers {
			return 0, fmt.Errorf("more workers than the limit of %d", MaxWorkers)
		}
		ws.numbers[id] = number
		ws.identities = append(ws.identities, id)
	}
	return number, nil
}

// WorkerName returns what the file calls a worker of an event that Next has
// returned. Where files are merged, it ends in @ and the name of the file.
func (r *Reader) WorkerName(worker int) string {
	if worker < r.workers.own {
		return strconv.Itoa(worker)
	}
	id := r.workers.identities[worker-r.workers.own]
	if r.merges() {
		return id.name + "@" + r.FileName(id.file)
	}
	return id.name
}
