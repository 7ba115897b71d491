package calls

import "lockbench/checker/model"

// rules are a model, applied to calls whose fences may be missing.
type rules struct {
	model.Model
	fenced bool // or fences are ignored
}

// lock is a model's state, and what is not known of it.
type lock struct {
	model.State
	// blind says that the holder's fence has not been seen, as after an acquire whose reply was lost.
	blind bool
}

func (l lock) equal(other lock) bool { return l.blind == other.blind && l.Equal(other.State) }

// apply asks the model whether a call may take effect, and where that leads.
func (r rules) apply(l lock, c Call) (legal bool, next lock) {
	step := c.Step
	switch {
	case !r.fenced:
		step.Token = 0
	case step.Action != model.Acquire:
	case step.Token == 0 && !c.unknown() && l.Fence > 0 && !r.Token(l.Held, step.Claim).Allows(l.Fence, 0):
		return false, l // a lock that had fences is granted without one
	case step.Token == 0:
		l.blind = l.blind || len(l.Held) == 0
	case l.blind:
		// A re-entry shows the fence that the first entry had, which is judged now.
		legal, first := r.Step(model.State{Fence: l.Fence}, step)
		if !legal {
			return false, l
		}
		l.Fence, l.blind = first.Fence, false
	}
	legal, l.State = r.Step(l.State, step)
	l.blind = l.blind && len(l.Held) > 0
	return legal, l
}
