package history

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
)

// lockOps are the ops of a lock, also when cut short or conjugated.
const lockOps = `(acq[a-z]*|rele[a-z]*|lost|crash|observe)\b`

var (
	lockOp       = regexp.MustCompile(`^\s*` + lockOps)
	lockOpStarts = []string{"acq", "rele", "lost", "crash", "observe"}
)

// traces find what is left of an event in a line that does not read as one,
// however it is quoted, escaped or nested.
type traces struct{ op, outcome *regexp.Regexp }

func newTraces(opPaths, typePaths []string) traces {
	pair := func(paths []string, values string) *regexp.Regexp {
		var names []string
		for _, path := range paths {
			names = append(names, regexp.QuoteMeta(strings.ToValidUTF8(path[strings.LastIndexByte(path, '.')+1:], "")))
		}
		return regexp.MustCompile(`(^|\W)(` + strings.Join(names, "|") + `)[\\"'\s]*[:=][\\"'\s]*` + values)
	}
	return traces{
		op:      pair(slices.Concat(opPaths, []string{"op"}), lockOps),
		outcome: pair(slices.Concat(typePaths, []string{"type"}), `(invoke|ok|fail|info)\b`),
	}
}

// hasOp takes a line in lower case. Few get as far as the expression, which is slow.
func (t traces) hasOp(line string) bool {
	return slices.ContainsFunc(lockOpStarts, func(s string) bool { return strings.Contains(line, s) }) &&
		t.op.MatchString(line)
}

// pick reads a line's values, and says whether it is meant as an event. The
// other lines are the application's own. Whatever may be a damaged event is an
// error, since a grant that is skipped hides an overlap.
func (d *decoder) pick(line []byte, whole bool) (event bool, err error) {
	if d.headed || looksLikeJSON(line, whole) {
		if err = d.pickJSON(quoteNaN(line)); errors.Is(err, io.ErrUnexpectedEOF) && whole {
			err = errors.New("malformed JSON: the line ends too early")
		}
	} else {
		err = d.pickText(line, whole)
	}
	if err != nil || d.trial || d.meantAsEvent() {
		return err == nil, err
	}
	lower := strings.ToLower(string(line))
	switch {
	case strings.Contains(lower, `"`+Format+`"`) && strings.Contains(lower, `"format"`):
		return false, errors.New("a header must be the first line of its file")
	case d.traces.hasOp(lower) && d.traces.outcome.MatchString(lower):
		return false, fmt.Errorf("the line has a lock event, but no %s to say so; %s", d.label(opField), renaming(opField))
	}
	return false, nil
}

// looksLikeJSON leaves out the braces of a stack trace, or of a value that was printed.
func looksLikeJSON(line []byte, whole bool) bool {
	rest, brace := bytes.CutPrefix(line, []byte{'{'})
	rest = bytes.TrimSpace(rest)
	return brace && (starts(rest, `"`) || len(rest) == 0 && !whole)
}

func (d *decoder) pickText(line []byte, whole bool) error {
	err := d.pickLogfmt(line)
	if !whole && (d.values[timeField].text != "" || d.values[opField].text != "") {
		return io.ErrUnexpectedEOF // only its line break shows that token=4 was not token=41
	}
	if err == nil {
		return nil
	}
	// The second is the end of a JSON event whose beginning is lost.
	if lower := strings.ToLower(string(line)); d.traces.hasOp(lower) ||
		strings.HasSuffix(lower, "}") && d.traces.outcome.MatchString(lower) {
		return fmt.Errorf("the line has a lock event, but is neither a JSON object nor name=value pairs (%w)", err)
	}
	return nil
}

// stringOrNaN matches strings only to step over what is in them.
var stringOrNaN = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|NaN|-?Infinity`)

// quoteNaN makes strings of the numbers that Python writes and JSON lacks.
func quoteNaN(line []byte) []byte {
	if !bytes.Contains(line, []byte("NaN")) && !bytes.Contains(line, []byte("Infinity")) {
		return line
	}
	return stringOrNaN.ReplaceAllFunc(line, func(match []byte) []byte {
		if match[0] == '"' {
			return match
		}
		return fmt.Appendf(nil, "%q", match)
	})
}

// meantAsEvent allows for an application that has an "op" or a "type" of its
// own, but not for an event in which one of the two is misspelt or missing.
func (d *decoder) meantAsEvent() bool {
	op, outcome := strings.ToLower(d.values[opField].text), ParseType(d.values[typeField].text)
	switch {
	case ParseOp(op) != 0:
		return ParseOp(op) <= Observe || outcome != 0
	case lockOp.MatchString(op):
		return true
	case outcome == Info: // also a level of logging
		return op != "" && d.values[workerField].text != ""
	}
	return outcome != 0 && (op != "" || d.values[workerField].text != "")
}
