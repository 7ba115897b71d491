// Package inert keeps text from acting as a command to the CI system whose log it reaches.
package inert

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
)

// GitHub Actions takes a line that begins with :: for a command, after any
// spaces. It, Azure Pipelines and TeamCity also obey these with a [ behind
// them, anywhere in a line.
var markers = []string{"##", "##vso", "##teamcity"}

const longestMarker = len("##teamcity")

// Writer returns a writer that spells the last character of each command's
// opening as \uXXXX, however the text is cut into writes. JSON keeps its value.
func Writer(w io.Writer) io.Writer { return &writer{to: w} }

// Text is what a Writer makes of a text.
func Text(text string) string {
	var out strings.Builder
	_, _ = io.WriteString(Writer(&out), text) // a Builder takes everything
	return out.String()
}

type writer struct {
	to io.Writer

	mu sync.Mutex
	// recent is the end of the line so far, without what may be its indentation.
	recent []byte
}

func (w *writer) Write(text []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	out := make([]byte, 0, len(text))
	for _, b := range text {
		if b == ':' && string(w.recent) == ":" || b == '[' && slices.ContainsFunc(markers, w.follows) {
			out = fmt.Appendf(out, `\u%04x`, b)
		} else {
			out = append(out, b)
		}
		switch {
		case b == '\n' || b == '\r':
			w.recent = w.recent[:0]
		case len(w.recent) > 0 || ' ' < b && b < 0x7f: // beyond ASCII there are more kinds of space
			w.recent = append(w.recent[max(0, len(w.recent)-longestMarker):], b)
		}
	}
	if _, err := w.to.Write(out); err != nil {
		return 0, err
	}
	return len(text), nil
}

func (w *writer) follows(marker string) bool {
	return bytes.HasSuffix(bytes.ToLower(w.recent), []byte(marker))
}
