package link

// Message is one read on a connection.
type Message struct {
	// Route is the ID of the connection's route, and Connection counts from 1.
	Route, Connection int
	Direction         Direction
	// Bytes must not be kept.
	Bytes []byte
	Fate  Fate
}

// Fate is what becomes of a message.
type Fate uint8

// The fates. A message that is Held is shown again when it meets one of the others.
const (
	Delivered Fate = iota
	Held
	Dropped
)

// Watch shows every message to see, which is called from many goroutines.
func (l *Link) Watch(see func(Message)) { l.watcher.Store(&see) }

func (c *connection) show(direction Direction, message []byte, fate Fate) {
	if see := c.link.watcher.Load(); see != nil {
		(*see)(Message{c.peer.Route, c.number, direction, message, fate})
	}
}
