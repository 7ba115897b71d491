package history

import (
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// maxErrorBytes keeps a line far below MaxLineBytes whatever a recipe returns.
const maxErrorBytes = 4096

var encoding = json.JoinOptions(
	jsontext.AllowInvalidUTF8(true), json.FormatNilSliceAsNull(true), json.Deterministic(true))

// AppendHeader appends the first line of a history, filling in Format and Version.
func AppendHeader(buf []byte, header Header) ([]byte, error) {
	header.Format, header.Version = Format, Version
	line, err := json.Marshal(header, encoding)
	return append(append(buf, line...), '\n'), err
}

// AppendEvent appends an event's line. Only a Detail allocates or can fail.
func AppendEvent(buf []byte, e *Event) ([]byte, error) {
	buf = strconv.AppendInt(append(buf, `{"time":`...), e.Time, 10)
	if e.Worker != NoWorker {
		buf = strconv.AppendInt(append(buf, `,"worker":`...), int64(e.Worker), 10)
	}
	buf = append(append(buf, `,"op":"`...), e.Op.String()...)
	buf = append(append(append(buf, `","type":"`...), e.Type.String()...), '"')
	if e.Key != "" {
		// The only error is invalid UTF-8, which has then been replaced.
		buf, _ = jsontext.AppendQuote(append(buf, `,"key":`...), e.Key)
	}
	if e.Mode != 0 {
		buf = append(append(append(buf, `,"mode":"`...), e.Mode.String()...), '"')
	}
	if e.Token != 0 {
		buf = strconv.AppendUint(append(buf, `,"token":`...), e.Token, 10)
	}
	if e.Waited > 0 {
		buf = strconv.AppendInt(append(buf, `,"waited":`...), e.Waited, 10)
	}
	if e.Detail != nil {
		detail := *e.Detail
		detail.Error = detail.Error[:min(len(detail.Error), maxErrorBytes)]
		object, err := json.Marshal(detail, encoding)
		if err != nil {
			return buf, err
		}
		if fields := object[1 : len(object)-1]; len(fields) > 0 {
			buf = append(append(buf, ','), fields...)
		}
	}
	return append(buf, '}', '\n'), nil
}
