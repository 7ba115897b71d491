package history

import (
	"cmp"
	"container/heap"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"
)

// OpenOptions say how to read a history.
type OpenOptions struct {
	// Skew is how far clocks may disagree. Lines of one file that are out of
	// order by no more than this are sorted.
	Skew time.Duration
	// Dialect is for an application's log.
	Dialect Dialect
}

// Reader streams the events of one history in time order.
type Reader struct {
	header  Header
	skew    int64
	sources []*source
	workers workers
	grammar *grammar
	usage   usage

	started bool
	clock   clock // that of the first event
	merging byHead
	batch   []Event
}

// Open reads one history, or merges the logs of several hosts, a file each.
func Open(paths []string, options OpenOptions) (*Reader, error) {
	files, err := OpenFiles(paths)
	if err != nil {
		return nil, err
	}
	return NewReader(files, options)
}

// OpenFiles opens all the files of one history, or none.
func OpenFiles(paths []string) (files []*File, err error) {
	if len(paths) == 0 || len(paths) > MaxFiles {
		return nil, fmt.Errorf("a history has 1 to %d files, not %d", MaxFiles, len(paths))
	}
	for i, path := range paths {
		if path == Stdin && slices.Contains(paths[:i], Stdin) {
			return nil, errors.Join(errors.New("standard input is given twice"), CloseFiles(files))
		}
		file, err := OpenFile(path)
		if err != nil {
			return nil, errors.Join(err, CloseFiles(files))
		}
		files = append(files, file)
		for _, earlier := range files[:len(files)-1] {
			if os.SameFile(earlier.info, file.info) {
				// Each of its holds would overlap its own copy.
				return nil, errors.Join(fmt.Errorf("%s: the file is given twice", path), CloseFiles(files))
			}
		}
	}
	return files, nil
}

// CloseFiles closes files that were not handed to a Reader.
func CloseFiles(files []*File) (err error) {
	for _, file := range files {
		err = errors.Join(err, file.Close())
	}
	return err
}

// NewReader is Open for files that are open already. It takes them over, and
// closes them even if it fails.
func NewReader(files []*File, options OpenOptions) (*Reader, error) {
	r := &Reader{skew: int64(options.Skew)}
	r.workers = workers{merged: len(files) > 1, numbers: map[identity]int{}, leaders: map[string]int{}}
	for i, file := range files {
		r.sources = append(r.sources, &source{file: file, index: uint16(i), reader: r})
	}
	if options.Skew < 0 || options.Skew > 24*time.Hour {
		return nil, errors.Join(fmt.Errorf("the skew must be from 0 to 24h, not %v", options.Skew), r.Close())
	}
	var err error
	if r.grammar, err = options.Dialect.compile(); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	ahead := max(1, min(2*runtime.GOMAXPROCS(0), 16)/len(files))
	for _, s := range r.sources {
		if r.header, err = s.start(ahead); err == nil && r.header.Trial != nil && r.merges() {
			err = fmt.Errorf("%s: a trial's history has a clock of its own and cannot be merged: check it alone", s.file.Path)
		}
		if err != nil {
			return nil, errors.Join(err, r.Close())
		}
	}
	return r, nil
}

func (r *Reader) merges() bool { return len(r.sources) > 1 }

// Header returns the header, which is a bare one if the file has none.
func (r *Reader) Header() Header { return r.header }

// FileName returns a short name for an Event's File where files are merged, and
// otherwise nothing.
func (r *Reader) FileName(file uint16) string {
	if !r.merges() {
		return ""
	}
	path := r.sources[file].file.Path
	for i, s := range r.sources {
		if i != int(file) && filepath.Base(s.file.Path) == filepath.Base(path) {
			return path
		}
	}
	return filepath.Base(path)
}

// IsLog says whether what has been read is an application's log, from which
// events may be missing, and not a complete history.
func (r *Reader) IsLog() bool { return !r.sources[0].complete }

// ErrorAt puts an event's file and line in front of an error.
func (r *Reader) ErrorAt(e *Event, err error) error {
	return r.sources[e.File].file.ErrorAt(e.Line, err)
}

// Empty returns, after io.EOF, the paths of the merged files that had no event.
func (r *Reader) Empty() (paths []string) {
	for _, s := range r.sources {
		if r.merges() && !s.admitted {
			paths = append(paths, s.file.Path)
		}
	}
	return paths
}

// Truncated returns, after io.EOF, the paths of the files that were cut off in
// the middle of a line or of compressed data.
func (r *Reader) Truncated() (paths []string) {
	for _, s := range r.sources {
		if s.truncated {
			paths = append(paths, s.file.Path)
		}
	}
	return paths
}

// OtherLines counts the lines so far that were the application's own, and no events.
func (r *Reader) OtherLines() (lines int) {
	for _, s := range r.sources {
		lines += s.others
	}
	return lines
}

// Resolution returns the least and the greatest resolution of the files that have
// had events, or zeros. That of a file is the finest precision written in any of
// its stamps so far, since loggers leave out the zeros at the end of a fraction.
func (r *Reader) Resolution() (finest, coarsest time.Duration) {
	for _, s := range r.sources {
		if tick := s.tick.duration(); s.admitted {
			finest, coarsest = min(cmp.Or(finest, tick), tick), max(coarsest, tick)
		}
	}
	return finest, coarsest
}

// end is io.EOF, unless the lines were not what the dialect says.
func (r *Reader) end() error {
	if r.started {
		return cmp.Or(r.usage.checkRenamed(r.grammar), io.EOF)
	}
	i := slices.IndexFunc(r.sources, func(s *source) bool { return s.others > 0 })
	if i < 0 {
		return io.EOF
	}
	return fmt.Errorf("%s: no line is a lock event, in JSON or as name=value pairs, with an %s such as acquire; %s",
		r.sources[i].file.Path, r.grammar.label(opField), renaming(opField))
}

// Next returns some events, which are valid until the next call, or io.EOF.
// Any other error names the file and the line, and ends the reading.
func (r *Reader) Next() ([]Event, error) {
	if r.merges() || r.skew > 0 {
		return r.merge()
	}
	s := r.sources[0]
	if err := s.fill(); err != nil {
		return nil, err
	}
	if s.empty() {
		return nil, r.end()
	}
	s.taken = len(s.queue)
	return s.queue, nil
}

func (r *Reader) merge() ([]Event, error) {
	if r.batch == nil {
		r.batch = make([]Event, 0, batchEvents)
		for _, s := range r.sources {
			if err := s.fill(); err != nil {
				return nil, err
			}
			if !s.empty() {
				heap.Push(&r.merging, s)
			}
		}
	}
	batch := r.batch
	for len(r.merging) > 0 && len(batch) < cap(batch) {
		s := r.merging[0]
		batch = append(batch, *s.head())
		s.taken++
		if err := s.fill(); err != nil {
			return nil, err
		}
		if s.empty() {
			heap.Pop(&r.merging)
		} else {
			heap.Fix(&r.merging, 0)
		}
	}
	if len(batch) == 0 {
		return nil, r.end()
	}
	return batch, nil
}

// Close stops the reading and closes the files. It may be called again.
func (r *Reader) Close() (err error) {
	for _, s := range r.sources {
		if s.closed {
			continue
		}
		s.closed = true
		// Closing the descriptor first ends a read that waits on a pipe.
		err = errors.Join(err, s.file.Close())
		if s.chunks != nil {
			s.chunks.close()
		}
	}
	return err
}

// byHead is a heap of sources, ordered by their next events.
type byHead []*source

func (h byHead) Len() int      { return len(h) }
func (h byHead) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h *byHead) Push(s any)   { *h = append(*h, s.(*source)) }

func (h byHead) Less(i, j int) bool {
	return cmp.Or(cmp.Compare(h[i].head().Time, h[j].head().Time), cmp.Compare(h[i].index, h[j].index)) < 0
}

func (h *byHead) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
