package history

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/klauspost/compress/zstd"
)

// Save writes a whole history to a file that must not exist, compressed if the path
// ends in .zst. The first event is on line 2, as a Recorder would number it.
func Save(path string, header Header, events []Event) error {
	w, err := create(path, header)
	if err != nil {
		return fmt.Errorf("save the history: %w", err)
	}
	for batch := range slices.Chunk(events, batchEvents) {
		if err = w.write(batch); err != nil {
			break
		}
	}
	if err = errors.Join(err, w.close()); err != nil {
		return fmt.Errorf("save the history: %w", err)
	}
	return nil
}

// writer appends lines to a new file.
type writer struct {
	file       *os.File
	compressor *zstd.Encoder // nil for a plain file
	out        io.Writer
	buf        []byte
}

func create(path string, header Header) (*writer, error) {
	line, err := AppendHeader(nil, header)
	if err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return nil, err
	}
	w := &writer{file: file, out: file}
	if strings.HasSuffix(path, ".zst") {
		w.compressor, err = zstd.NewWriter(file, zstd.WithEncoderLevel(zstd.SpeedFastest),
			zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<17))
		if err != nil {
			return nil, errors.Join(err, file.Close())
		}
		w.out = w.compressor
	}
	if _, err = w.out.Write(line); err == nil {
		err = w.flush()
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return w, nil
}

func (w *writer) write(events []Event) (err error) {
	w.buf = w.buf[:0]
	for i := range events {
		if w.buf, err = AppendEvent(w.buf, &events[i]); err != nil {
			return err
		}
	}
	_, err = w.out.Write(w.buf)
	return err
}

// flush hands all that was written to the kernel, where it outlives the process.
func (w *writer) flush() error {
	if w.compressor == nil {
		return nil
	}
	return w.compressor.Flush()
}

func (w *writer) close() (err error) {
	if w.compressor != nil {
		err = w.compressor.Close()
	}
	return errors.Join(err, w.file.Close())
}
