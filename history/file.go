package history

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Input beyond these limits is refused.
const (
	MaxLineBytes = 1 << 20
	MaxWorkers   = 1 << 20
	MaxFiles     = 1024
	// A compressed file may expand to freeExpansion bytes, and beyond that to
	// maxExpansion times its size. Real histories reach about 20.
	freeExpansion = 64 << 20
	maxExpansion  = 1000
	maxZstdWindow = 128 << 20
)

// Stdin is the path that stands for standard input.
const Stdin = "-"

var (
	zstdMagic = []byte{0x28, 0xb5, 0x2f, 0xfd}
	gzipMagic = []byte{0x1f, 0x8b}
)

// File is the text of a history in UTF-8, however it was compressed or encoded.
// Where compressed data is cut off, reading ends in io.ErrUnexpectedEOF.
type File struct {
	*bufio.Reader
	Path string

	file io.ReadCloser
	info os.FileInfo
}

// OpenFile opens a history of any format. It reads the path once and in order,
// so it may name a pipe, or be Stdin.
func OpenFile(path string) (*File, error) {
	f, err := open(path)
	if err != nil {
		return nil, err
	}
	raw, err := unpack(bufio.NewReaderSize(f.file, chunkBytes))
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", f.Path, err), f.Close())
	}
	f.Reader = bufio.NewReader(AsUTF8(raw))
	return f, nil
}

func open(path string) (*File, error) {
	if path == Stdin {
		return openStdin(os.Stdin)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &File{Path: path, file: file, info: info}, nil
}

// openStdin reads through a pipe, because closing a descriptor that was inherited
// does not end a read that waits on it. After Close, the copy ends with that read.
func openStdin(stdin *os.File) (*File, error) {
	info, err := stdin.Stat()
	if err != nil {
		return nil, err
	}
	out, in := io.Pipe()
	go func() {
		_, err := io.Copy(in, stdin)
		in.CloseWithError(err)
	}()
	return &File{Path: "stdin", file: out, info: info}, nil
}

// unpack knows compression by its first bytes. Neither kind needs closing.
func unpack(stored *bufio.Reader) (io.Reader, error) {
	magic, err := stored.Peek(len(zstdMagic))
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	x := &expansion{packed: &counter{Reader: stored}}
	switch {
	case bytes.Equal(magic, zstdMagic):
		// With a concurrency of 1 it starts no goroutine.
		x.unpacked.Reader, err = zstd.NewReader(x.packed,
			zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
	case bytes.HasPrefix(magic, gzipMagic):
		x.unpacked.Reader, err = gzip.NewReader(x.packed)
	default:
		return stored, nil
	}
	return x, err
}

// AsUTF8 reads text that may have been saved with a BOM, or as UTF-16 with one.
func AsUTF8(saved io.Reader) io.Reader {
	return transform.NewReader(saved, unicode.BOMOverride(transform.Nop))
}

// Close closes the file, and ends a read that is waiting for it.
func (f *File) Close() error { return f.file.Close() }

// ErrorAt puts the file and a line in front of an error.
func (f *File) ErrorAt(line int, err error) error {
	return fmt.Errorf("%s:%d: %w", f.Path, line, err)
}

type counter struct {
	io.Reader
	bytes int64
}

func (c *counter) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.bytes += int64(n)
	return n, err
}

// expansion refuses a compression bomb.
type expansion struct {
	packed   *counter
	unpacked counter
}

func (x *expansion) Read(p []byte) (int, error) {
	if x.unpacked.bytes > max(freeExpansion, maxExpansion*x.packed.bytes) {
		return 0, fmt.Errorf("the file expands to over %d times its size, which is the limit", maxExpansion)
	}
	return x.unpacked.Read(p)
}
