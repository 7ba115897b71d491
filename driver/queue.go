package driver

import (
	"bufio"
	"encoding/json"
	"io"
	"sync"
)

// queue passes items in order to one consumer. Adding never blocks, so neither
// a frozen driver nor a stuck lock holds up the side that feeds it. The
// protocol bounds its length: a client has few requests under way.
type queue[T any] struct {
	// ready holds a signal whenever take has something new to say.
	ready chan struct{}

	mu     sync.Mutex
	items  []T
	closed bool
}

func newQueue[T any]() *queue[T] {
	return &queue[T]{ready: make(chan struct{}, 1)}
}

// add drops the item if the queue is closed.
func (q *queue[T]) add(item T) {
	q.mu.Lock()
	if !q.closed {
		q.items = append(q.items, item)
	}
	q.mu.Unlock()
	q.signal()
}

func (q *queue[T]) close() {
	q.mu.Lock()
	q.closed = true
	q.mu.Unlock()
	q.signal()
}

func (q *queue[T]) signal() {
	select {
	case q.ready <- struct{}{}:
	default:
	}
}

// take empties the queue, and says whether more can come.
func (q *queue[T]) take() (items []T, more bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	items, q.items = q.items, nil
	return items, !q.closed
}

// writeLines writes messages until the queue is closed. Those that are ready
// together share one system call.
func writeLines[T request | reply](messages *queue[T], to io.Writer) error {
	buffered := bufio.NewWriter(to)
	encoder := json.NewEncoder(buffered)
	encoder.SetEscapeHTML(false)
	for {
		<-messages.ready
		batch, more := messages.take()
		for _, message := range batch {
			if err := encoder.Encode(message); err != nil {
				return err
			}
		}
		if err := buffered.Flush(); err != nil || !more {
			return err
		}
	}
}

func scanLines(from io.Reader) *bufio.Scanner {
	lines := bufio.NewScanner(from)
	lines.Buffer(nil, maxLine)
	return lines
}
