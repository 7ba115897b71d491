package history

import (
	"bytes"
	"unicode/utf8"
)

// maxInterned bounds the strings that one scanner remembers.
const maxInterned = 1 << 15

// scanner reads the plain lines that make up nearly all of a history, many times
// faster than a decoder and without allocating. It never reports an error: a
// line that it is not sure of is left to the decoder, with which it must agree.
type scanner struct {
	interned map[string]string
	lastKey  string
}

func (s *scanner) scan(line []byte, r *record) bool {
	if len(line) < 2 || line[0] != '{' || line[len(line)-1] != '}' {
		return false
	}
	*r = record{Event: Event{Worker: NoWorker}}
	seen := 0 // a bit for each field, to notice one that is repeated
	for rest := line[1:]; ; rest = skipSpace(rest[1:]) {
		field, value := fieldName(rest)
		bit := 1 << (field & 15)
		if field == 0 || seen&bit != 0 {
			return false
		}
		seen |= bit
		if rest = s.value(field, skipSpace(value), r); len(rest) == 1 {
			const needed = 1<<timeField | 1<<opField | 1<<typeField
			return seen&needed == needed && !r.lacksWorker() && (r.Op == Observe) == (r.leader != "")
		}
		if len(rest) == 0 || rest[0] != ',' {
			return false
		}
	}
}

func skipSpace(text []byte) []byte {
	if len(text) > 0 && text[0] == ' ' {
		return text[1:]
	}
	return text
}

// starts is inlined, and then compares with a constant in a few instructions.
func starts(text []byte, prefix string) bool {
	return len(text) >= len(prefix) && string(text[:len(prefix)]) == prefix
}

func fieldName(text []byte) (f field, rest []byte) {
	switch {
	case starts(text, `"time":`):
		return timeField, text[7:]
	case starts(text, `"worker":`):
		return workerField, text[9:]
	case starts(text, `"op":`):
		return opField, text[5:]
	case starts(text, `"type":`):
		return typeField, text[7:]
	case starts(text, `"key":`):
		return keyField, text[6:]
	case starts(text, `"token":`):
		return tokenField, text[8:]
	case starts(text, `"waited":`):
		return waitedField, text[9:]
	case starts(text, `"mode":`):
		return modeField, text[7:]
	case starts(text, `"leader":`):
		return leaderField, text[9:]
	}
	return 0, nil
}

// value stores a field's value and returns the text after it, or nil.
func (s *scanner) value(field field, text []byte, r *record) []byte {
	switch {
	case field == opField && starts(text, `"acquire"`):
		r.Op = Acquire
		return text[9:]
	case field == opField && starts(text, `"release"`):
		r.Op = Release
		return text[9:]
	case field == typeField:
		return typeValue(text, r)
	case starts(text, `"`):
		return s.stringValue(field, text[1:], r)
	}
	n, rest := digits(text)
	switch {
	case field == tokenField:
		r.Token = n
	case field == workerField && n < smallWorkers:
		r.Worker = int(n)
	case field == timeField && n <= maxTime:
		r.Time = int64(n)
	case field == waitedField && n <= maxTime:
		r.Waited = int64(n)
	case field == leaderField && rest != nil:
		r.leader, _ = s.intern(text[:len(text)-len(rest)])
	default:
		return nil
	}
	return rest
}

func typeValue(text []byte, r *record) []byte {
	switch {
	case starts(text, `"invoke"`):
		r.Type = Invoke
		return text[8:]
	case starts(text, `"ok"`):
		r.Type = OK
		return text[4:]
	case starts(text, `"fail"`):
		r.Type = Fail
		return text[6:]
	case starts(text, `"info"`):
		r.Type = Info
		return text[6:]
	}
	return nil
}

// digits reads a number of up to 19 digits, which cannot overflow.
func digits(text []byte) (n uint64, rest []byte) {
	i := 0
	for ; i < len(text) && text[i]-'0' <= 9; i++ {
		n = n*10 + uint64(text[i]-'0')
	}
	if i == 0 || i > 19 || i > 1 && text[0] == '0' {
		return 0, nil
	}
	return n, text[i:]
}

func (s *scanner) stringValue(field field, text []byte, r *record) []byte {
	end := bytes.IndexByte(text, '"')
	if end < 0 {
		return nil
	}
	content, ok := text[:end], true
	switch field {
	case keyField:
		if string(content) != s.lastKey {
			s.lastKey, ok = s.intern(content)
		}
		r.Key = s.lastKey
	case workerField:
		var name string
		name, ok = s.intern(content)
		r.setWorker(name)
	case timeField:
		var err error
		r.Time, r.form, err = new(timeFormat).parse(string(content))
		ok = err == nil
	case modeField:
		if ok = string(content) == "read"; ok {
			r.Mode = Read
		} else if ok = string(content) == "write"; ok {
			r.Mode = Write
		}
	case opField:
		r.Op, ok = Observe, string(content) == "observe"
	case leaderField:
		r.leader, ok = s.intern(content)
	default:
		ok = false
	}
	if !ok {
		return nil
	}
	return text[end+1:]
}

// intern returns a string that needs no unescaping, copied only when it is new.
func (s *scanner) intern(content []byte) (string, bool) {
	if known, ok := s.interned[string(content)]; ok {
		return known, true
	}
	if !utf8.Valid(content) || bytes.ContainsFunc(content, func(c rune) bool { return c < ' ' || c == '\\' }) {
		return "", false
	}
	if s.interned == nil || len(s.interned) >= maxInterned {
		s.interned = map[string]string{}
	}
	text := string(content)
	if len(text) <= 256 {
		s.interned[text] = text
	}
	return text, true
}
