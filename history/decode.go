package history

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
)

const (
	// maxTime is in the year 2116. Sums of two times cannot overflow.
	maxTime = 1<<62 - 1
	// Worker numbers from here up are treated as names, such as process IDs.
	smallWorkers = 1 << 16
)

// AnyCase matches the names of JSON fields in any letter case. By itself the
// library would also overlook _ and -, and take a log store's "_key" for "key".
var AnyCase = json.JoinOptions(json.MatchCaseInsensitiveNames(true), jsonv1.MatchCaseSensitiveDelimiter(true))

// record is an event as one line gives it, before its worker has a number.
type record struct {
	Event
	name      string // the worker, unless it is a small number
	wallClock bool   // the time was in RFC 3339
}

// scalar is a JSON string or number as text. It is empty if absent or null.
type scalar string

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (s *scalar) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	token, err := d.ReadToken()
	if err != nil {
		return err
	}
	switch token.Kind() {
	case '"', '0':
		*s = scalar(token.String())
	case 'n':
	default:
		return errors.New("must be a string or a number")
	}
	return nil
}

// decodeLine reads an event in any form that the format allows.
func decodeLine(line []byte, r *record) error {
	var fields struct {
		Time, Worker, Op, Type, Key, Token, Waited scalar
		Error                                      jsontext.Value
	}
	if err := json.Unmarshal(line, &fields, AnyCase); err != nil {
		return Explain(err)
	}
	*r = record{Event: Event{Op: ParseOp(string(fields.Op)), Type: ParseType(string(fields.Type)), Key: string(fields.Key)}}
	if r.Op == 0 {
		return fmt.Errorf(`"op" is %.40q, not one of %s`, fields.Op, strings.Join(opNames[1:], ", "))
	}
	if fields.Type == "" && (r.Op == Lost || r.Op == Crash) {
		r.Type = Info
	}
	if r.Type == 0 {
		return fmt.Errorf(`"type" is %.40q, not one of %s`, fields.Type, strings.Join(typeNames[1:], ", "))
	}
	r.setWorker(string(fields.Worker))
	if r.lacksWorker() {
		return fmt.Errorf(`%s needs a "worker"`, r.Op)
	}
	if err := r.setTime(string(fields.Time)); err != nil {
		return err
	}
	token, err := wholeNumber("token", fields.Token, 64)
	if err != nil {
		return err
	}
	waited, err := wholeNumber("waited", fields.Waited, 62)
	if err != nil {
		return err
	}
	r.Token, r.Waited = token, int64(waited)
	return r.setDetail(line, fields.Error)
}

// Explain words an error of the JSON library for someone who has only the file.
func Explain(err error) error {
	if semantic, ok := errors.AsType[*json.SemanticError](err); ok {
		if semantic.JSONPointer == "" {
			return errors.New("not a JSON object")
		}
		return fmt.Errorf("%.60q has the wrong kind of value", semantic.JSONPointer[1:])
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Errorf("malformed JSON at byte %d: %w", syntax.ByteOffset+1, syntax.Err)
	}
	return err
}

func wholeNumber(field string, text scalar, bits int) (uint64, error) {
	if text == "" {
		return 0, nil
	}
	n, err := strconv.ParseUint(string(text), 10, bits)
	if err != nil {
		return 0, fmt.Errorf("%q is %.40q, not a whole number from 0 to 2^%d-1", field, text, bits)
	}
	return n, nil
}

func (r *record) setWorker(text string) {
	r.Worker, r.name = NoWorker, text
	if text == "" || text[0] > '9' || text[0] == '0' && len(text) > 1 {
		return
	}
	if n, err := strconv.ParseUint(text, 10, 64); err == nil && n < smallWorkers {
		r.Worker, r.name = int(n), ""
	}
}

func (r *record) lacksWorker() bool {
	return r.Op <= Freeze && r.Worker == NoWorker && r.name == ""
}

func (r *record) setTime(text string) error {
	if !strings.Contains(text, ":") {
		if n, err := strconv.ParseUint(text, 10, 62); err == nil {
			r.Time = int64(n)
			return nil
		}
	}
	// RFC 3339 allows lower case, and a space for the T.
	standard := strings.Replace(strings.ToUpper(text), " ", "T", 1)
	t, err := time.Parse(time.RFC3339, standard)
	if err != nil {
		t, err = time.Parse("2006-01-02T15:04:05Z0700", standard) // as strftime and Java write the zone
	}
	if err != nil || t.Unix() < 0 || t.After(time.Unix(0, maxTime)) {
		return fmt.Errorf(`"time" is %.40q, neither whole nanoseconds nor a time with a zone `+
			`such as 2026-01-02T15:04:05.123Z`, text)
	}
	r.Time, r.wallClock = t.UnixNano(), true
	return nil
}

// setDetail leaves the fields of an application's own events alone, since they
// may share a name with ours.
func (r *record) setDetail(line []byte, cause jsontext.Value) error {
	var detail Detail
	if r.Op > Freeze {
		if err := json.Unmarshal(line, &detail, AnyCase); err != nil {
			return Explain(err)
		}
	} else if len(cause) > 0 && json.Unmarshal(cause, &detail.Error) != nil {
		detail.Error = string(cause)
	}
	if r.Op == Fault && detail.Fault == nil {
		return errors.New(`fault needs a "fault" object`)
	}
	if detail != (Detail{}) {
		r.Detail = &detail
	}
	return nil
}
