package jepsen

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"lockbench/history"
)

// MaxDepth is how deeply the values of one entry may nest.
const MaxDepth = 100

// splitter cuts EDN or JSON into its outermost maps. The libraries that decode
// those know neither lines nor limits, and would read the whole file at once.
type splitter struct {
	text   io.ByteReader
	line   int
	inList bool
	// entry is the latest map without what is nested in it, and whole has that too.
	entry, whole []byte
	nested       []collection
}

// collection is one that stands directly in a map.
type collection struct {
	after      int // this much of entry, which ends in its key
	start, end int // in whole
}

func (s *splitter) read() (byte, error) {
	c, err := s.text.ReadByte()
	if c == '\n' {
		s.line++
	}
	return c, err
}

// next reads a map, and returns the line that it begins on. It ends in io.EOF, or
// in io.ErrUnexpectedEOF if the text is cut off.
func (s *splitter) next() (line int, err error) {
	var comment, tag bool
	for previous := byte(0); ; {
		c, err := s.read()
		switch {
		case errors.Is(err, io.EOF) && (s.inList || tag):
			return s.line, io.ErrUnexpectedEOF
		case err != nil:
			return s.line, err
		case comment || c == ';':
			comment = c != '\n'
		case c == '{':
			line = s.line
			return line, s.readMap()
		case strings.IndexByte(" \t\r\n,", c) >= 0:
			tag = false
		case (c == '[' || c == '(') && !s.inList, (c == ']' || c == ')') && s.inList:
			s.inList = !s.inList
		case c == '#', tag && (previous != '#' || c != '_'): // such as #jepsen.history.Op
			tag = true
		default:
			return s.line, fmt.Errorf("found %q where a map should begin: this is neither Jepsen's history nor JSON Lines", c)
		}
		previous = c
	}
}

// readMap leaves out what nested collections contain, since Clojure prints things
// there that are not EDN.
func (s *splitter) readMap() error {
	s.entry, s.whole, s.nested = append(s.entry[:0], '{'), s.whole[:0], s.nested[:0]
	var escaped, quoted, comment bool
	for depth, size := 1, 0; depth > 0; size++ {
		c, err := s.read()
		if errors.Is(err, io.EOF) {
			return io.ErrUnexpectedEOF
		} else if err != nil {
			return err
		}
		outermost := depth == 1
		switch {
		case size > history.MaxLineBytes:
			return fmt.Errorf("the entry is longer than the limit of %d bytes", history.MaxLineBytes)
		case comment:
			comment = c != '\n'
		case escaped || c == '\\':
			escaped = !escaped
		case quoted || c == '"':
			quoted = quoted != (c == '"')
		case c == ';':
			comment = true
		case c == '{' || c == '[' || c == '(':
			if depth++; depth > MaxDepth {
				return fmt.Errorf("the entry nests deeper than the limit of %d", MaxDepth)
			}
			if outermost {
				s.nested = append(s.nested, collection{after: len(s.entry), start: len(s.whole)})
			}
		case c == '}' || c == ']' || c == ')':
			if depth--; depth == 1 {
				s.nested[len(s.nested)-1].end = len(s.whole) + 1
			}
		}
		if s.whole = append(s.whole, c); outermost || depth == 1 {
			s.entry = append(s.entry, c)
		}
	}
	return nil
}

func isJSON(entry []byte) bool {
	return bytes.HasPrefix(bytes.TrimSpace(entry[1:]), []byte{'"'})
}
