package locker

// turns lets the attempts on one key run one after another, so that a client has
// at most one node for it, and knows any node of its session there for its own.
type turns struct {
	path string
	next chan *attempt // offered by callers that are waiting
	over chan struct{} // closed when no node is left
}

// start runs an attempt once the one before it on the same key has cleaned up.
func (l *Locker) start(a *attempt) error {
	for a.ctx.Err() == nil {
		l.mu.Lock()
		if l.open.Err() != nil {
			l.mu.Unlock()
			return errClosed
		}
		t := l.busy[a.path]
		if t == nil {
			t = &turns{path: a.path, next: make(chan *attempt), over: make(chan struct{})}
			l.busy[a.path] = t
			l.tasks.Go(func() { l.serve(t, a) })
			l.mu.Unlock()
			return nil
		}
		l.mu.Unlock()
		select {
		case t.next <- a:
			return nil
		case <-t.over:
		case <-a.ctx.Done():
		}
	}
	return a.ctx.Err()
}

// serve runs an attempt, and then those that wait, in the order in which they came.
func (l *Locker) serve(t *turns, a *attempt) {
	for a != nil {
		l.relay(t, a)
		select {
		case a = <-t.next:
		default:
			a = nil
		}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.busy, t.path)
	close(t.over)
}

// relay runs an attempt, and those that can take over a released Relay from it.
func (l *Locker) relay(t *turns, a *attempt) {
	for released := a.run(nil); released != nil; {
		var next chan *attempt
		if !l.retired(released.session) {
			next = t.next
		}
		select {
		case a = <-next:
			released = a.run(released)
		default:
			_ = l.leave(*released) // nobody waits for the outcome
			l.returnSession(released.session)
			released = nil
		}
	}
}
