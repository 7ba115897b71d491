// Package jepsen reads the histories of Jepsen's lock tests, in EDN or JSON.
package jepsen

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"olympos.io/encoding/edn"

	"lockbench/history"
)

// MaxEntries is the longest history that is read. It is kept in memory.
const MaxEntries = 1 << 21

// History is the entries of a file, in its order.
type History struct {
	// Events has one for each entry, so that an index is Jepsen's. Times are
	// raised where they step back. An entry of the nemesis is a Fault where one
	// begins or ends, and otherwise a Tick.
	Events []history.Event
	// Calls are the acquires and releases, in the order of their invokes.
	Calls []Call
	// Faults are what the nemesis did, in the order in which it began them.
	Faults []Fault
	// Processes gives Jepsen's number for each Worker.
	Processes []int64
	// Truncated says that the file was cut off.
	Truncated bool
}

// opening is comments, brackets and tags up to a first entry, which a log's banner is not.
var opening = regexp.MustCompile(`^([\s,\[(]|;.*\n|#[\w./-]+)+(\{|[\])]?$)`)

// Detect reports whether a file begins like Jepsen's history. It consumes nothing.
func Detect(file *history.File) bool {
	start, _ := file.Peek(file.Size()) // a reader meets the error again
	if start = bytes.TrimSpace(start); len(start) == 0 || start[0] != '{' {
		return opening.Match(start)
	}
	if bytes.HasPrefix(bytes.TrimSpace(start[1:]), []byte{':'}) {
		return true
	}
	var first struct{ F, Op, Format jsontext.Value }
	err := json.UnmarshalDecode(jsontext.NewDecoder(bytes.NewReader(start)), &first, history.AnyCase)
	return err == nil && first.F != nil && first.Op == nil && first.Format == nil
}

// Read reads a whole history. An error names the file, the line and the entry.
func Read(file *history.File) (*History, error) {
	b := builder{workers: map[int64]int{}, nemesis: newNemesis()}
	entries := splitter{text: file, line: 1}
	for {
		line, err := entries.next()
		if b.Truncated = errors.Is(err, io.ErrUnexpectedEOF); b.Truncated || errors.Is(err, io.EOF) {
			b.Faults = b.nemesis.faults
			b.nameClients()
			return &b.History, nil
		}
		if err == nil {
			err = b.add(&entries, line)
		}
		if err != nil {
			return nil, file.ErrorAt(line, fmt.Errorf("entry %d: %w", len(b.Events), err))
		}
	}
}

// word is a keyword, a string or a number, without its punctuation.
type word string

// UnmarshalJSON implements json.Unmarshaler.
func (w *word) UnmarshalJSON(text []byte) error { return w.UnmarshalEDN(text) }

// UnmarshalEDN implements edn.Unmarshaler.
func (w *word) UnmarshalEDN(text []byte) error {
	*w = word(strings.ToLower(strings.Trim(string(text), "\": \t\r\n,")))
	return nil
}

type entry struct{ Type, F, Process, Time word }

func decode[T any](text []byte, buffer *bufio.Reader) (e T, err error) {
	if isJSON(text) {
		err = json.Unmarshal(text, &e, history.AnyCase)
		return e, history.Explain(err)
	}
	// The EDN library panics on some malformed input.
	defer func() {
		if cause := recover(); cause != nil {
			err = errors.New("malformed EDN")
		}
	}()
	buffer.Reset(bytes.NewReader(text))
	if err := edn.NewDecoder(buffer).Decode(&e); err != nil {
		return e, fmt.Errorf("malformed EDN: %.100q", err.Error())
	}
	return e, nil
}

type builder struct {
	History
	workers map[int64]int
	open    []int  // by worker: the call under way, or idle
	key     string // the first that an invoke named
	nemesis nemesis
	now     int64
	buffer  bufio.Reader // or the EDN library would make one for each entry
}

func (b *builder) add(text *splitter, line int) error {
	if len(b.Events) == MaxEntries {
		return fmt.Errorf("more entries than the limit of %d", MaxEntries)
	}
	entry, err := decode[entry](text.entry, &b.buffer)
	if err != nil {
		return err
	}
	if time, err := strconv.ParseUint(string(entry.Time), 10, 62); err == nil {
		b.now = max(b.now, int64(time))
	}
	e := history.Event{Time: b.now, Line: line, Op: history.ParseOp(string(entry.F)), Type: history.ParseType(string(entry.Type))}
	if e.Type == 0 || entry.Process == "" {
		return errors.New(`it needs a process, and a type that is invoke, ok, fail or info`)
	}
	locks := e.Op == history.Acquire || e.Op == history.Release
	process, err := strconv.ParseInt(string(entry.Process), 10, 64)
	switch {
	case err != nil && locks && entry.Process != "nemesis":
		return fmt.Errorf("the process is %.40q, and a client's must be an integer", entry.Process)
	case err != nil:
		b.nemesis.act(&e, len(b.Events), string(entry.F), text.entry)
	case !locks:
		return fmt.Errorf("f is %.40q, and a lock's history has only acquire and release", entry.F)
	default:
		if err := cmp.Or(b.pair(&e, process, text), b.oneLock(e, text.whole)); err != nil {
			return err
		}
	}
	b.Events = append(b.Events, e)
	return nil
}

var keyedValue = regexp.MustCompile(`(?i)(?::value|"value"\s*:)\s*\[\s*([^\s,\]]+)[\s,]+[^\s\]]`)

// oneLock refuses the [key value] pairs of jepsen.independent, once they name a
// second key. As one mutex, such a history could get either verdict wrongly.
func (b *builder) oneLock(e history.Event, entry []byte) error {
	if e.Type != history.Invoke || !bytes.ContainsRune(entry, '[') {
		return nil
	}
	pair := keyedValue.FindSubmatch(entry)
	if pair == nil {
		return nil
	}
	key := string(pair[1])
	if b.key = cmp.Or(b.key, key); b.key != key {
		return fmt.Errorf("its value names the key %.40q and an earlier one %.40q; check each lock's own history, which Jepsen saves under independent/", key, b.key)
	}
	return nil
}
