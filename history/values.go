package history

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/go-logfmt/logfmt"
)

// value is what a line has for one field. Its text is empty if absent or null.
type value struct {
	text      string
	composite bool // the text is JSON, but no string or number
	garbled   bool // it was not UTF-8
	conflicts bool // the line has another value for the same field
}

// values are the fields of one line, whether it is JSON or logfmt.
type values [len(fieldNames)]value

// set allows a field to be repeated, as loggers do when a line names what its
// context has named already.
func (vs *values) set(fields []field, v value) {
	for _, f := range fields {
		if vs[f].text == "" {
			vs[f] = v
		} else if v.text != "" && v.text != vs[f].text {
			vs[f].conflicts = true
			if f == opField && ParseOp(v.text) != 0 {
				vs[f].text = v.text // so that the line is not taken for the application's own
			}
		}
	}
}

// picker picks the values that a grammar names out of lines.
type picker struct {
	*grammar
	values values
	input  bytes.Buffer
	tokens jsontext.Decoder
}

var errNotObject = errors.New("not a JSON object")

// pickJSON leaves repeated names and bad UTF-8 to be judged field by field, as
// they do no harm in those that are the application's own.
func (p *picker) pickJSON(line []byte) error {
	p.values = values{}
	p.input.Reset()
	p.input.Write(line)
	p.tokens.Reset(&p.input, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if p.tokens.PeekKind() != '{' {
		if err := p.tokens.SkipValue(); err != nil {
			return Explain(err)
		}
		return errNotObject
	}
	if err := p.descend(""); err != nil {
		return Explain(err)
	}
	end := p.tokens.InputOffset()
	if _, err := p.tokens.ReadToken(); !errors.Is(err, io.EOF) {
		return fmt.Errorf("malformed JSON at byte %d: more follows the object", end+1)
	}
	return nil
}

// descend reads the value at a prefix. Paths lead through arrays, because
// logback writes pairs as [{"op":"acquire"},{"type":"ok"}].
func (p *picker) descend(prefix string) error {
	open, err := p.tokens.ReadToken()
	kind := open.Kind()
	if err != nil || kind != '{' && kind != '[' {
		return err
	}
	for next := p.tokens.PeekKind(); next != '}' && next != ']'; next = p.tokens.PeekKind() {
		if kind == '{' {
			err = p.member(prefix)
		} else {
			err = p.descend(prefix)
		}
		if err != nil {
			return err
		}
	}
	_, err = p.tokens.ReadToken()
	return err
}

func (p *picker) member(prefix string) error {
	name, err := p.tokens.ReadToken()
	if err != nil {
		return err
	}
	path := prefix + strings.ToLower(name.String())
	if kind := p.tokens.PeekKind(); p.parents[path] && (kind == '{' || kind == '[') {
		return p.descend(path + ".")
	}
	raw, err := p.tokens.ReadValue()
	if fields := p.fields[path]; err == nil && fields != nil && raw.Kind() != 'n' {
		v := value{composite: raw.Kind() != '"' && raw.Kind() != '0', garbled: !utf8.Valid(raw)}
		if raw.Kind() == '"' {
			var invalid error
			raw, invalid = jsontext.AppendUnquote(nil, raw)
			v.garbled = invalid != nil
		}
		v.text = string(raw)
		p.values.set(fields, v)
	}
	return err
}

// pickLogfmt reads name=value pairs, as slog's text handler writes them.
func (p *picker) pickLogfmt(line []byte) error {
	p.values = values{}
	pairs := logfmt.NewDecoderSize(bytes.NewReader(line), len(line)+1)
	for pairs.ScanRecord() {
		for pairs.ScanKeyval() {
			if text := pairs.Value(); string(text) != "<nil>" {
				p.values.set(p.fields[strings.ToLower(string(pairs.Key()))], value{text: string(text), garbled: !utf8.Valid(text)})
			}
		}
	}
	if syntax, ok := errors.AsType[*logfmt.SyntaxError](pairs.Err()); ok {
		return fmt.Errorf("at byte %d: %s", syntax.Pos, syntax.Msg)
	}
	return pairs.Err()
}
