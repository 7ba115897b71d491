package redis

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"strconv"
)

// value is one value of the Redis protocol, version 2 or 3.
type value struct {
	kind byte
	// text is a blob's contents, or else the rest of the value's first line.
	text  string
	blob  bool
	items []value
}

// maxBlob is far above anything that a lock reads.
const maxBlob = 1 << 24

func readValue(in *bufio.Reader) (value, error) {
	line, err := in.ReadString('\n')
	if err != nil {
		return value{}, err
	}
	if len(line) < len("_\r\n") {
		return value{}, fmt.Errorf("a node sent the line %q", line)
	}
	v := value{kind: line[0], text: line[1 : len(line)-2]}
	size, err := strconv.Atoi(v.text)
	if err != nil || size < 0 {
		return v, nil // a line of text, or a null
	}
	switch v.kind {
	case '$', '=', '!':
		if size > maxBlob {
			return value{}, fmt.Errorf("a node sent a string of %d bytes", size)
		}
		body := make([]byte, size+2)
		_, err := io.ReadFull(in, body)
		return value{kind: v.kind, text: string(body[:size]), blob: true}, err
	case '%':
		size *= 2
	case '*', '~', '>':
	default:
		return v, nil
	}
	for range size {
		item, err := readValue(in)
		if err != nil {
			return value{}, err
		}
		v.items = append(v.items, item)
	}
	return v, nil
}

func (v value) write(out *bytes.Buffer) {
	out.WriteByte(v.kind)
	if v.blob {
		fmt.Fprintf(out, "%d\r\n", len(v.text))
	}
	out.WriteString(v.text + "\r\n")
	for _, item := range v.items {
		item.write(out)
	}
}
