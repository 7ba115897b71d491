package history

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
)

// Worker numbers from here up are treated as names, such as process IDs.
const smallWorkers = 1 << 16

// AnyCase matches the names of JSON fields in any letter case. By itself the
// library would also overlook _ and -, and take a log store's "_key" for "key".
var AnyCase = json.JoinOptions(json.MatchCaseInsensitiveNames(true), jsonv1.MatchCaseSensitiveDelimiter(true))

// record is an event as one line gives it, before its workers have numbers.
type record struct {
	Event
	name   string // the worker, unless it is a small number
	leader string
	form   form
}

// syntax is how the lines of one file are read.
type syntax struct {
	*grammar
	headed bool // every line is a JSON object
	trial  bool // every line is an event
}

// decoder reads a line in any form that a history or a log allows.
type decoder struct {
	picker
	headed, trial bool
}

func newDecoder(s syntax) *decoder {
	return &decoder{picker: picker{grammar: s.grammar}, headed: s.headed, trial: s.trial}
}

// decode fills in r, unless the line is the application's own. Whole says that
// a line break followed. If the file was cut off, the error is io.ErrUnexpectedEOF.
func (d *decoder) decode(line []byte, whole bool, r *record) (event bool, err error) {
	if event, err = d.pick(line, whole); !event {
		return false, err
	}
	vs := &d.values
	*r = record{Event: Event{
		Op: d.parseOp(vs[opField].text), Type: ParseType(vs[typeField].text),
		Key: vs[keyField].text, Mode: ParseMode(vs[modeField].text),
	}}
	for _, step := range []func(*decoder, *record) error{
		(*decoder).checkValues, (*decoder).setKind, (*decoder).setWorkers, (*decoder).setNumbers, (*decoder).setDetail,
	} {
		if err := step(d, r); err != nil {
			return false, err
		}
	}
	return true, nil
}

func (d *decoder) parseOp(name string) Op {
	if d.trial {
		return Op(lookup(opNames[:], name))
	}
	return ParseOp(name)
}

// checkValues leaves alone the fields that an event has no use for, since the
// application's own may share a name with them.
func (d *decoder) checkValues(r *record) error {
	for f := timeField; f <= waitedField; f++ {
		switch v := d.values[f]; {
		case f == errorField, f == leaderField && r.Op != Observe, f == modeField && r.Mode == 0:
		case v.composite:
			return fmt.Errorf("%s has the wrong kind of value", d.label(f))
		case v.garbled:
			return fmt.Errorf("%s is not valid UTF-8", d.label(f))
		case v.conflicts:
			return fmt.Errorf("%s is given twice, with different values", d.label(f))
		}
	}
	return nil
}

func (d *decoder) setKind(r *record) error {
	if r.Op == 0 {
		unknown := func(name string) bool { return d.parseOp(name) == 0 }
		return d.notOneOf(opField, slices.DeleteFunc(slices.Clone(opNames[:]), unknown))
	}
	if d.values[typeField].text == "" && (r.Op == Lost || r.Op == Crash || r.Op == Observe) {
		r.Type = Info
	}
	if r.Type == 0 {
		return d.notOneOf(typeField, typeNames[1:])
	}
	return nil
}

func (d *decoder) notOneOf(f field, names []string) error {
	return d.advised(f, fmt.Errorf("%s is %.40q, not one of %s", d.label(f), d.values[f].text, strings.Join(names, ", ")))
}

func (d *decoder) missing(op Op, f field) error {
	return d.advised(f, fmt.Errorf("%s needs a %s", op, d.label(f)))
}

func (d *decoder) advised(f field, err error) error {
	if d.trial {
		return err
	}
	return fmt.Errorf("%w; %s", err, renaming(f))
}

func (d *decoder) setWorkers(r *record) error {
	if r.setWorker(d.values[workerField].text); r.lacksWorker() {
		return d.missing(r.Op, workerField)
	}
	if r.Op == Observe {
		if r.leader = d.values[leaderField].text; r.leader == "" {
			return d.missing(r.Op, leaderField)
		}
	}
	return nil
}

func (d *decoder) setNumbers(r *record) (err error) {
	stamp := d.values[timeField].text
	if stamp == "" {
		return d.missing(r.Op, timeField)
	}
	if r.Time, r.form, err = d.times.parse(stamp); err != nil {
		return fmt.Errorf("%s is %.40q, %w", d.label(timeField), stamp, err)
	}
	if text := d.values[tokenField].text; text != "" {
		if r.Token, err = strconv.ParseUint(text, 10, 64); err != nil {
			return fmt.Errorf("%s is %.40q, not a whole number from 0 to 2^64-1", d.label(tokenField), text)
		}
	}
	if text := d.values[waitedField].text; text != "" {
		if r.Waited, err = strconv.ParseInt(text, 10, 64); err != nil {
			var waited time.Duration
			waited, err = time.ParseDuration(text)
			r.Waited = int64(waited)
		}
		if err != nil || r.Waited < 0 || r.Waited > maxTime {
			return fmt.Errorf("%s is %.40q, neither whole nanoseconds from 0 to 2^62-1 nor a length with a unit such as 1.5ms",
				d.label(waitedField), text)
		}
	}
	return nil
}

func (d *decoder) setDetail(r *record) error {
	detail := Detail{Error: d.values[errorField].text}
	if r.Op > Freeze {
		err := errors.Join(
			object(d, faultField, &detail.Fault), object(d, countersField, &detail.Counters), object(d, cpuField, &detail.CPU))
		switch r.Op {
		case Traffic:
			err = errors.Join(err, object(d, trafficField, &detail.Traffic))
		case Wire:
			err = errors.Join(err, object(d, wireField, &detail.Wire))
		case Step:
			err = errors.Join(err, d.stepNumber(&detail.Step))
		}
		if err != nil {
			return err
		}
	}
	switch traffic := detail.Traffic; {
	case r.Op == Fault && detail.Fault == nil, r.Op == Traffic && traffic == nil, r.Op == Wire && detail.Wire == nil:
		return fmt.Errorf("%s needs a %q object", r.Op, r.Op)
	case traffic != nil && min(traffic.Requests, traffic.Replies, traffic.SlowestNS) < 0:
		return errors.New(`"traffic" has a negative number`)
	case detail != Detail{}:
		r.Detail = new(detail)
	}
	return nil
}

func (d *decoder) stepNumber(target *int) (err error) {
	v := d.values[stepField]
	if *target, err = strconv.Atoi(v.text); err != nil || *target < 1 || v.conflicts {
		return fmt.Errorf("%s needs one %s, a whole number from 1", Step, d.label(stepField))
	}
	return nil
}

func object[T any](d *decoder, f field, target **T) error {
	switch v := d.values[f]; {
	case v.text == "":
	case v.conflicts:
		return fmt.Errorf("%s is given twice, with different values", d.label(f))
	case !v.composite:
		return fmt.Errorf("%s has the wrong kind of value", d.label(f))
	default:
		var decoded T
		if err := json.Unmarshal([]byte(v.text), &decoded, AnyCase); err != nil {
			return fmt.Errorf("in %s: %w", d.label(f), Explain(err))
		}
		*target = &decoded
	}
	return nil
}

// Explain words an error of the JSON library for someone who has only the file.
func Explain(err error) error {
	if semantic, ok := errors.AsType[*json.SemanticError](err); ok {
		if semantic.JSONPointer == "" {
			return errNotObject
		}
		return fmt.Errorf("%.60q has the wrong kind of value", semantic.JSONPointer[1:])
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Errorf("malformed JSON at byte %d: %w", syntax.ByteOffset+1, syntax.Err)
	}
	return err
}

func (r *record) setWorker(text string) { r.Worker, r.name = splitWorker(text) }

// splitWorker returns a small number, or else NoWorker and a name.
func splitWorker(text string) (number int, name string) {
	if text == "" || text[0] > '9' || text[0] == '0' && len(text) > 1 {
		return NoWorker, text
	}
	if n, err := strconv.ParseUint(text, 10, 64); err == nil && n < smallWorkers {
		return int(n), ""
	}
	return NoWorker, text
}

func (r *record) lacksWorker() bool {
	return r.Worker == NoWorker && r.name == "" && (r.Op <= Freeze || r.Op == Traffic || r.Op == Wire)
}
