package history

import "fmt"

type call struct {
	worker int
	op     Op
	key    string
}

// calls pairs each outcome of an acquire or release with its invoke.
type calls struct {
	trial  bool
	latest []call        // by worker; nearly always the only one under way
	others map[call]bool // calls that a later one of the same worker displaced
}

func (cs *calls) pair(e *Event) error {
	if e.Op != Acquire && e.Op != Release {
		return nil
	}
	for e.Worker >= len(cs.latest) {
		cs.latest = append(cs.latest, call{})
	}
	this, latest := call{e.Worker, e.Op, e.Key}, &cs.latest[e.Worker]
	switch {
	case e.Type == Invoke:
		if latest.op != 0 {
			if cs.others == nil {
				cs.others = map[call]bool{}
			}
			cs.others[*latest] = true
		}
		*latest = this
	case *latest == this:
		*latest = call{}
	case cs.others[this]:
		delete(cs.others, this)
	default:
		err := fmt.Errorf("%s %s by worker %d on key %.40q has no invoke", e.Op, e.Type, e.Worker, e.Key)
		if !cs.trial {
			err = fmt.Errorf("%w; for an application's log, give --skew or leave out the header", err)
		}
		return err
	}
	return nil
}
