package history

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// source is one file of a history, validated and put in time order.
type source struct {
	file   *File
	index  uint16
	reader *Reader
	chunks *chunks
	// complete is false of an application's log, from which events may be missing.
	complete bool

	queue     []Event // queue[taken:] is read but not handed over
	taken     int
	latest    int64
	others    int   // lines that are the application's own
	tick      scale // the finest of its stamps
	headed    bool
	unsorted  bool
	admitted  bool // any event at all
	ended     bool
	truncated bool
	closed    bool
}

// start reads the header, which an application's log may leave out.
func (s *source) start(ahead int) (Header, error) {
	header := Header{Format: Format, Version: Version}
	first, number, err := s.firstLine()
	if err != nil {
		return header, s.file.ErrorAt(number, err)
	}
	var text io.Reader = s.file
	if s.headed = isHeader(first); s.headed {
		if header, err = decodeHeader(first); err != nil {
			return header, s.file.ErrorAt(number, err)
		}
		number++
		s.complete = true
	} else {
		text = io.MultiReader(bytes.NewReader(first), text)
	}
	lines := syntax{grammar: s.reader.grammar, headed: s.headed, trial: header.Trial != nil}
	if lines.trial && !lines.plain {
		return header, fmt.Errorf("%s: a trial's history takes no --field or --time-format", s.file.Path)
	}
	s.chunks = startChunks(text, lines, number, ahead)
	return header, nil
}

// firstLine returns the first line that is not blank, and its number.
func (s *source) firstLine() (line []byte, number int, err error) {
	for number = 1; ; {
		part, err := s.file.ReadSlice('\n')
		line = append(line, part...)
		switch {
		case len(line) > MaxLineBytes:
			return nil, number, errLongLine
		case errors.Is(err, bufio.ErrBufferFull):
		case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
			return line, number, nil
		case err != nil || len(bytes.TrimSpace(line)) > 0:
			return line, number, err
		default:
			line, number = line[:0], number+1
		}
	}
}

// isHeader tells a header, even a wrong one, from an application's first line
// that happens to have a "format".
func isHeader(line []byte) bool {
	var fields struct{ Format, Version, Trial, Op jsontext.Value }
	if json.Unmarshal(line, &fields, AnyCase) != nil || fields.Op != nil {
		return false
	}
	return bytes.Contains(bytes.ToLower(fields.Format), []byte("lockbench")) ||
		(fields.Format != nil || fields.Trial != nil) && fields.Version.Kind() == '0' &&
			json.Unmarshal(line, &fields, AnyCase, json.RejectUnknownMembers(true)) == nil
}

func decodeHeader(line []byte) (Header, error) {
	var header Header
	// A newer version may have changed the other fields, so it is named first.
	err := json.Unmarshal(line, &header, AnyCase)
	switch {
	case header.Version > Version:
		return header, fmt.Errorf("format version %d is newer than %d, which this bench reads: upgrade it", header.Version, Version)
	case err != nil:
		return header, Explain(err)
	case !bytes.EqualFold([]byte(header.Format), []byte(Format)):
		return header, fmt.Errorf(`"format" is %.40q, not %q`, header.Format, Format)
	case header.Version < 1:
		return header, fmt.Errorf(`the header needs "version":%d`, Version)
	case header.Trial == nil:
	case header.Trial.Workers < 0 || header.Trial.Workers > smallWorkers:
		return header, fmt.Errorf("the trial has %d workers, and the limit is %d", header.Trial.Workers, smallWorkers)
	case header.Trial.LeaseNS < 0 || header.Trial.LeaseNS > maxTime/4:
		return header, fmt.Errorf(`"lease_ns" is out of range: %d`, header.Trial.LeaseNS)
	}
	return header, nil
}

// fill reads until no later line can come before the head of the queue, or to
// the end of the file.
func (s *source) fill() error {
	for !s.ended && (s.empty() || s.head().Time > s.latest-s.reader.skew) {
		if err := s.extend(); err != nil {
			return err
		}
	}
	return nil
}

// extend reads at least as many events as are waiting. A wide skew keeps many
// chunks waiting, and to move and sort them for each new one would be quadratic.
func (s *source) extend() error {
	s.queue, s.taken = s.queue[:copy(s.queue, s.queue[s.taken:])], 0
	for enough := max(2*len(s.queue), 1); !s.ended && len(s.queue) < enough; {
		if err := s.readChunk(); err != nil {
			return err
		}
	}
	if s.unsorted {
		slices.SortStableFunc(s.queue, func(a, b Event) int { return cmp.Compare(a.Time, b.Time) })
		s.unsorted = false
	}
	return nil
}

func (s *source) empty() bool  { return s.taken == len(s.queue) }
func (s *source) head() *Event { return &s.queue[s.taken] }

func (s *source) readChunk() error {
	c := s.chunks.next()
	if c == nil {
		s.ended = true
		return nil
	}
	s.others += c.others
	if !s.admitted && len(c.records) > 0 {
		if err := s.admitFirst(c.records); err != nil {
			return s.file.ErrorAt(c.records[0].Line, err)
		}
	}
	for i := range c.records {
		r := &c.records[i]
		if err := s.admit(r); err != nil {
			return s.file.ErrorAt(r.Line, err)
		}
		s.unsorted = s.unsorted || r.Time < s.latest
		s.latest = max(s.latest, r.Time)
		s.queue = append(s.queue, r.Event)
	}
	if errors.Is(c.err, io.ErrUnexpectedEOF) {
		s.truncated = true // reading on finds out whether an error cut it off
	} else if c.err != nil {
		return s.file.ErrorAt(c.line, c.err)
	}
	return nil
}

// admitFirst looks at the file's first stamps, from which the others count on.
func (s *source) admitFirst(records []record) error {
	first, last := &records[0], &records[len(records)-1]
	if !s.reader.started {
		s.reader.started, s.reader.clock = true, first.form.clock
	}
	if s.tick = first.form.tick; s.headed || first.form.clock != ownClock {
		return nil
	}
	return doubtUnit(first.Time, (last.Time-first.Time)/int64(max(1, len(records)-1)))
}

func (s *source) admit(r *record) (err error) {
	reader := s.reader
	if r.form.clock != reader.clock {
		return fmt.Errorf("times %s and %s are mixed, and cannot be compared", clockNames[reader.clock], clockNames[r.form.clock])
	}
	s.tick = min(s.tick, r.form.tick)
	if !s.headed || !reader.grammar.plain {
		reader.usage.note(&r.Event)
		if err := reader.usage.checkKeys(reader.grammar); err != nil {
			return err
		}
	}
	if back := s.latest - r.Time; back > reader.skew {
		return fmt.Errorf("time runs backwards by %v; sort the file, or allow for it with --skew", time.Duration(back))
	}
	if reader.header.Trial == nil && (r.form.clock != ownClock || r.name != "" || reader.skew > 0 || reader.merges()) {
		s.complete = false
	}
	r.File, s.admitted = s.index, true
	if r.Op == End && reader.merges() {
		r.Op = Tick // the other hosts go on
	}
	if r.Op == Observe {
		if err := reader.setLeader(r); err != nil {
			return err
		}
	}
	r.Worker, err = reader.workers.number(r.File, r.Worker, r.name)
	return err
}
