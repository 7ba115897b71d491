package history

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
)

const chunkBytes = 32 << 10

var errLongLine = fmt.Errorf("the line is longer than the limit of %d bytes", MaxLineBytes)

// chunk is a run of whole lines and, once decoded is done, their events.
type chunk struct {
	text    []byte
	line    int // the first line, then the one that decoding stopped at
	scanner scanner
	decoder *decoder
	records []record
	others  int   // lines that are the application's own
	err     error // io.ErrUnexpectedEOF if the file is cut off here
	decoded sync.WaitGroup
}

func (c *chunk) decode() {
	const shortLine = 64 // growing step by step would cost a short file much of its time
	c.records = slices.Grow(c.records, len(c.text)/shortLine)
	for rest := c.text; len(rest) > 0; c.line++ {
		line, after, whole := bytes.Cut(rest, []byte{'\n'})
		rest = after
		if line = bytes.TrimSpace(line); len(line) == 0 {
			continue
		}
		c.records = append(c.records, record{})
		r := &c.records[len(c.records)-1]
		if !c.decoder.plain || !c.scanner.scan(line, r) {
			if event, err := c.decoder.decode(line, whole, r); !event {
				if c.records, c.err = c.records[:len(c.records)-1], err; err != nil {
					return
				}
				c.others++
				continue
			}
		}
		r.Line = c.line
	}
}

// chunks decodes a file on several cores and hands it over in order.
type chunks struct {
	ready   chan *chunk
	free    chan *chunk
	stop    chan struct{}
	running sync.WaitGroup
	current *chunk
}

// startChunks reads text whose first line has the given number, up to ahead
// chunks before the caller.
func startChunks(text io.Reader, lines syntax, line, ahead int) *chunks {
	cs := &chunks{ready: make(chan *chunk, ahead+1), free: make(chan *chunk, ahead+1), stop: make(chan struct{})}
	for range cap(cs.free) {
		cs.free <- &chunk{decoder: newDecoder(lines)}
	}
	cs.running.Go(func() { cs.split(text, line) })
	return cs
}

func (cs *chunks) split(text io.Reader, line int) {
	defer close(cs.ready)
	runs := bufio.NewScanner(text)
	runs.Buffer(make([]byte, 2*chunkBytes), MaxLineBytes)
	runs.Split(wholeLines)
	for more := true; more; {
		var c *chunk
		select {
		case c = <-cs.free:
		case <-cs.stop:
			return
		}
		c.records, c.others, c.line, c.err = c.records[:0], 0, line, nil
		if more = runs.Scan(); more {
			c.text = append(c.text[:0], runs.Bytes()...)
			line += bytes.Count(c.text, []byte{'\n'})
			c.decoded.Go(c.decode)
		} else if c.err = runs.Err(); errors.Is(c.err, bufio.ErrTooLong) {
			c.err = errLongLine
		}
		cs.ready <- c
	}
}

func wholeLines(data []byte, atEOF bool) (advance int, run []byte, err error) {
	switch {
	case atEOF:
		advance = len(data)
	case len(data) >= chunkBytes:
		advance = bytes.LastIndexByte(data, '\n') + 1
	}
	if advance == 0 {
		return 0, nil, nil
	}
	return advance, data[:advance], nil
}

// next returns a chunk that is valid until the next call, or nil at the end.
func (cs *chunks) next() *chunk {
	if cs.current != nil {
		cs.free <- cs.current
	}
	if cs.current = <-cs.ready; cs.current != nil {
		cs.current.decoded.Wait()
	}
	return cs.current
}

func (cs *chunks) close() {
	close(cs.stop)
	cs.running.Wait()
	for c := range cs.ready {
		c.decoded.Wait()
	}
}
