package script

import (
	"errors"
	"fmt"
	"slices"
)

// StepError says which step of a script is wrong.
type StepError struct {
	// Index counts from 0.
	Index int
	Text  string
	Err   error
}

func (e *StepError) Error() string {
	return fmt.Sprintf("step %d, %.60q: %v", e.Index+1, e.Text, e.Err)
}

func (e *StepError) Unwrap() error { return e.Err }

var errTooLong = fmt.Errorf("a script has at most %d steps", MaxSteps)

// Validate refuses a script that is past a limit, or has a step that is malformed or could not
// happen with any lock. An error that is about one step is a *StepError.
func (s Script) Validate() error {
	if len(s.Steps) == 0 {
		return errors.New("the script has no steps")
	}
	if len(s.Steps) > MaxSteps {
		return &StepError{MaxSteps, s.Steps[MaxSteps].String(), errTooLong}
	}
	known := state{clients: map[Actor]*clientState{}}
	for i, step := range s.Steps {
		err := step.check()
		if err == nil {
			err = known.take(step, s.Steps[i+1:])
		}
		if err != nil {
			return &StepError{i, step.String(), err}
		}
	}
	if !s.Has(asking...) && !s.Has(Hammer) {
		return errors.New("nobody acquires the lock, so the script tests nothing")
	}
	return nil
}

// check holds a step that was built in code to the grammar.
func (s Step) check() error {
	read, err := ParseStep(s.String())
	if err == nil && read != s {
		return fmt.Errorf("its fields should be %#v", read)
	}
	return err
}

// state is what the steps so far make certain, whatever the lock.
type state struct {
	clients map[Actor]*clientState
	// waited sums the waits and holds, in leases.
	waited float64
	// crowd says that it is at the lock, and crowdNamed that any step has been about it.
	crowd, crowdNamed bool
	// serverFault is any that lasts until the servers heal, and split is a partition or a bridge.
	serverFault, split bool
}

type clientState struct {
	// asks counts those that each of its threads has not released, and writes has the threads whose last was to write.
	asks   map[Actor]int
	writes map[Actor]bool
	killed bool
	clientFaults
}

// clientFaults is what a heal ends.
type clientFaults struct {
	frozen bool
	// aimed is set once a step has aimed at a message.
	aimed bool
	// stalls counts those with no deliver yet.
	stalls int
	// other is any other fault that may still be in force or armed.
	other bool
}

func (s *state) take(step Step, later []Step) error {
	const rounding = 1e-9
	if s.waited += step.Waits(); s.waited > MaxLeases+rounding {
		return fmt.Errorf("the waits and holds of a script add up to at most %d leases", MaxLeases)
	}
	if (step.Verb == Strand || step.Until == Failover) && !s.serverFault {
		return errors.New("no fault on a server is in force")
	}
	switch {
	case step.Who.IsClient():
		who := step.Who.Client()
		if s.clients[who] == nil {
			s.clients[who] = &clientState{asks: map[Actor]int{}, writes: map[Actor]bool{}}
		}
		if len(s.clients) > MaxClients {
			return fmt.Errorf("a script names at most %d clients", MaxClients)
		}
		return s.clients[who].take(step, later)
	case step.Who.IsServer():
		return s.takeServers(step)
	case step.Who == Crowd:
		return s.takeCrowd(step)
	case step.Until == Message && !s.aimed():
		return errors.New("no step has aimed at a message")
	}
	return nil
}

func (s *state) aimed() bool {
	for _, c := range s.clients {
		if c.aimed {
			return true
		}
	}
	return false
}

func (s *state) takeCrowd(step Step) error {
	if step.Verb == Size && s.crowdNamed {
		return errors.New("the crowd's size comes once, before its other steps")
	}
	s.crowdNamed = true
	switch {
	case step.Verb.Asks(), step.Verb == Hammer:
		s.crowd = true
	case step.Verb.Releases():
		if !s.crowd {
			return errors.New("the crowd has not asked for the lock")
		}
		s.crowd = false
	}
	return nil
}

func (s *state) takeServers(step Step) error {
	switch step.Verb {
	case Partition, Bridge:
		if s.split {
			return errors.New(`the servers are already split; "servers heal" must come first`)
		}
		s.serverFault, s.split = true, true
	case Pause, Kill, Clock, Slow:
		s.serverFault = true
	case Heal:
		if !s.serverFault {
			return errors.New("the servers have no fault to heal")
		}
		s.serverFault, s.split = false, false
	}
	return nil
}

func (c *clientState) take(step Step, later []Step) error {
	if why := c.cannot(step, later); why != "" {
		return fmt.Errorf("%s %s", step.Who, why)
	}
	c.aimed = c.aimed || step.Nth > 0
	if step.Verb.Asks() {
		c.asks[step.Who]++
		c.writes[step.Who] = step.Verb != Read
	} else if step.Verb.Releases() {
		c.asks[step.Who]--
	}
	switch step.Verb {
	case Downgrade:
		c.writes[step.Who] = false
	case Cancel:
		if step.Nth == 0 {
			c.asks[step.Who] = 0
		} else {
			c.other = true
		}
	case Freeze, Thaw:
		c.frozen = step.Verb == Freeze
	case Kill:
		c.killed = true
	case Stall:
		c.stalls++
	case Deliver:
		c.stalls--
	case Clock, Cut, Strand, Drop, Slow, Blackhole:
		c.other = true
	case Heal:
		c.clientFaults = clientFaults{}
	}
	return nil
}

// cannot says why the client cannot take the step, or returns "".
func (c *clientState) cannot(step Step, later []Step) string {
	armsCancel := step.Verb == Cancel && step.Nth > 0
	asked := c.asks[step.Who] > 0
	needsAcquire := step.Verb.Releases() || step.Verb == Hold || step.Verb == Downgrade || step.Verb == Cancel && !armsCancel
	acquires := func(next Step) bool { return next.Who == step.Who && next.Verb.Asks() }
	switch {
	case c.killed && step.Verb != Deliver: // what it had sent may still land
		return "was killed, and comes back only in the ending"
	case c.frozen && (needsAcquire || step.Verb.Asks() || step.Verb == Observe):
		return "is frozen"
	case c.frozen && step.Verb == Freeze:
		return "is already frozen"
	case !c.frozen && step.Verb == Thaw:
		return "is not frozen"
	case needsAcquire && !asked:
		return "neither holds the lock nor waits for it"
	case step.Verb == Downgrade && !c.writes[step.Who]:
		return "does not write"
	case armsCancel && !asked && !slices.ContainsFunc(later, acquires):
		return "has no acquire to cancel, now or later"
	case step.Verb == Deliver && c.stalls == 0:
		return "has no stalled message"
	case step.Verb == Heal && !c.frozen && c.stalls == 0 && !c.other:
		return "has no fault to heal"
	}
	return ""
}
