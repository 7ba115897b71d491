package driver

import (
	"bytes"
	"io"
	"slices"
	"strings"
	"unicode"

	"lockbench/internal/secret"
)

const (
	// tailSize is how much of a driver's standard error a failure quotes:
	// enough for a stack trace with its first line.
	tailSize = 4 << 10
	// maxLogLine is the length at which a line is logged without its end.
	maxLogLine = 64 << 10
)

// stderrLog copies a driver's standard error to a log with secrets blanked,
// and remembers its end. It works a line at a time, since a password may
// arrive in pieces.
type stderrLog struct {
	to      io.Writer
	secrets *secret.Set
	partial []byte
	tail    string
}

// copyFrom runs until the stream ends.
func (l *stderrLog) copyFrom(stderr io.Reader) {
	chunk := make([]byte, 32<<10)
	for {
		n, err := stderr.Read(chunk)
		l.partial = append(l.partial, chunk[:n]...)
		if err != nil {
			l.emit(len(l.partial))
			return
		}
		l.emit(bytes.LastIndexByte(l.partial, '\n') + 1)
		if len(l.partial) > maxLogLine {
			// What is kept back may be the start of a password.
			l.emit(l.secrets.Boundary(string(l.partial), len(l.partial)/2))
		}
	}
}

func (l *stderrLog) emit(n int) {
	if n == 0 {
		return
	}
	text := l.secrets.Blank(string(l.partial[:n]))
	l.partial = slices.Delete(l.partial, 0, n)
	if l.to != nil {
		_, _ = io.WriteString(l.to, text) // a full disk must not block the driver
	}
	l.tail += text
	l.tail = l.tail[max(0, len(l.tail)-tailSize):]
}

// end is the tail, fit for a terminal. It may be called once copyFrom returns.
func (l *stderrLog) end() string {
	return strings.TrimSpace(printable(l.tail))
}

func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text)
}
