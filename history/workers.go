package history

import (
	"fmt"
	"strconv"
	"strings"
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
	// leaders are the numbers of those that merged files name with no @FILE.
	leaders map[string]int
}

// noFile is the file of a leader that has not yet had an event of its own.
const noFile = MaxFiles

// number takes a worker as splitWorker returns it.
func (ws *workers) number(file uint16, small int, name string) (int, error) {
	if name == "" {
		if small < ws.own {
			return small, nil
		}
		if !ws.merged && len(ws.identities) == 0 {
			ws.own = small + 1
			return small, nil
		}
		name = strconv.Itoa(small)
	}
	id := identity{file, name}
	if number, known := ws.numbers[id]; known {
		return number, nil
	}
	number, leads := ws.leaders[name]
	switch {
	case !leads:
		if number = ws.own + len(ws.identities); number >= MaxWorkers {
			return 0, fmt.Errorf("more workers than the limit of %d", MaxWorkers)
		}
		ws.identities = append(ws.identities, id)
	case ws.identities[number].file == noFile:
		ws.identities[number] = id
	default:
		return 0, ambiguousLeader(name)
	}
	ws.numbers[id] = number
	return number, nil
}

// leader finds a name in whichever of the merged files has it, now or later.
func (ws *workers) leader(name string, files int) (number int, err error) {
	if number, known := ws.leaders[name]; known {
		return number, nil
	}
	home := uint16(noFile)
	for file := range uint16(files) {
		if _, known := ws.numbers[identity{file, name}]; known {
			if home != noFile {
				return 0, ambiguousLeader(name)
			}
			home = file
		}
	}
	if number, err = ws.number(home, NoWorker, name); err == nil {
		ws.leaders[name] = number
	}
	return number, err
}

func ambiguousLeader(name string) error {
	return fmt.Errorf("the leader %.40q may be a worker of several files: name it as NAME@FILE", name)
}

// setLeader gives an Observe event the number of its leader.
func (r *Reader) setLeader(e *record) error {
	number, err := r.leaderNumber(e.leader)
	if e.Detail == nil {
		e.Detail = new(Detail)
	}
	e.Detail.Leader = &number
	return err
}

func (r *Reader) leaderNumber(leader string) (int, error) {
	if !r.merges() {
		small, name := splitWorker(leader)
		return r.workers.number(0, small, name)
	}
	home, name := uint16(noFile), leader
	if strings.Contains(leader, "@") {
		for _, s := range r.sources {
			if before, ok := cutFile(leader, s.file.Path); ok {
				if home != noFile {
					return 0, fmt.Errorf("the leader %.40q may be in several files: give more of its file's path", leader)
				}
				home, name = s.index, before
			}
		}
	}
	if home == noFile {
		return r.workers.leader(name, len(r.sources))
	}
	return r.workers.number(home, NoWorker, name)
}

// cutFile returns the NAME of NAME@FILE, if FILE is the path or its last parts.
func cutFile(leader, path string) (name string, found bool) {
	for more := true; more; _, path, more = strings.Cut(path, "/") {
		if name, found = strings.CutSuffix(leader, "@"+path); found && name != "" {
			return name, true
		}
	}
	return "", false
}

// WorkerName returns what the file calls a worker of an event that Next has
// returned. Where files are merged, it ends in @ and the name of the file.
func (r *Reader) WorkerName(worker int) string {
	if worker < r.workers.own {
		return strconv.Itoa(worker)
	}
	id := r.workers.identities[worker-r.workers.own]
	if r.merges() && id.file != noFile {
		return id.name + "@" + r.FileName(id.file)
	}
	return id.name
}
