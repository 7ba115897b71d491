package nemesis

import (
	"fmt"
	"sync"

	"lockbench/link"
	"lockbench/script"
)

// aim is a fault that waits for its message.
type aim struct {
	step step
	trap *link.Trap

	// mu is held while it strikes, so that it does so wholly or not at all.
	mu sync.Mutex
	// fault is set once it has struck.
	fault    *fault
	disarmed bool
	// silenced says that it has left a connection open for good.
	silenced bool
}

var (
	directions = map[script.Way]link.Direction{0: link.Both, script.Out: link.Requests, script.In: link.Replies}
	messages   = map[script.Way]string{script.Out: "request", script.In: "reply"}
)

// arm records the fault when its message comes, and then calls strike, which is
// to deliver the message or not. Healing delivers one that is still held.
func (p *player) arm(s step, strike func(*aim)) {
	a := &aim{step: s}
	a.mu.Lock()
	defer a.mu.Unlock()
	p.aims = append(p.aims, a)
	a.trap = p.Clients.Link(s.worker).Catch(directions[s.Way], s.Nth, func(*link.Trap) {
		defer p.wake()
		a.mu.Lock()
		defer a.mu.Unlock()
		if !a.disarmed {
			a.fault = p.begin(s, fmt.Sprintf("%s %d", messages[s.Way], s.Nth), always)
			a.fault.undo = a.trap.Clear
			strike(a)
		}
	})
}

// struck returns the fault, or nil if the message has not come.
func (a *aim) struck() *fault {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.fault
}

func (a *aim) pending() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.fault == nil && !a.disarmed
}

// disarm gives up those that match and still wait. Their steps could not happen.
// Afterwards none that matches is in the middle of a strike.
func (p *player) disarm(matches func(*aim) bool) {
	for _, a := range p.aims {
		if !matches(a) {
			continue
		}
		a.mu.Lock()
		if a.fault == nil && !a.disarmed {
			a.disarmed = true
			a.trap.Clear()
			p.miss(a.step, a.shortfall())
		}
		a.mu.Unlock()
	}
}

func (a *aim) shortfall() string {
	verb, one, many := "sent", "request", "requests"
	if a.step.Way == script.In {
		verb, one, many = "got", "reply", "replies"
	}
	switch seen := a.trap.Seen(); seen {
	case 0:
		return fmt.Sprintf("%s %s no %s", a.step.Who, verb, one)
	case 1:
		return fmt.Sprintf("%s %s only 1 %s", a.step.Who, verb, one)
	default:
		return fmt.Sprintf("%s %s only %d %s", a.step.Who, verb, seen, many)
	}
}
