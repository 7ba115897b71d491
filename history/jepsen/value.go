package jepsen

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// lastKey returns the key in which a part of a map ends, before any tag, in lower case.
func lastKey(text []byte) string {
	words := strings.FieldsFunc(string(text), func(r rune) bool { return strings.ContainsRune(" \t\r\n,{\":", r) })
	for _, word := range slices.Backward(words) {
		if word[0] != '#' {
			return strings.ToLower(word)
		}
	}
	return ""
}

// scalar is a value as it was written, without its punctuation. Nil is empty.
type scalar string

// UnmarshalJSON implements json.Unmarshaler.
func (s *scalar) UnmarshalJSON(text []byte) error { return s.UnmarshalEDN(text) }

// UnmarshalEDN implements edn.Unmarshaler.
func (s *scalar) UnmarshalEDN(text []byte) error {
	switch bare := strings.Trim(string(text), " \t\r\n,"); {
	case strings.EqualFold(bare, "null"), bare == "nil":
	case strings.HasSuffix(bare, "]"), strings.HasSuffix(bare, "}"), strings.HasSuffix(bare, ")"):
		*s = nonScalar
	default:
		*s = scalar(strings.Trim(bare, `":`))
	}
	return nil
}

// nonScalar stands for a collection, whose contents the splitter leaves out.
const nonScalar = `"`

// readValue returns the client and the fence that an entry names, if any. Hazelcast's
// tests put them in the value of an ok. Its semaphore's also put the client in the debug
// of a fail or an info, whose value is still the invoke's.
func (b *builder) readValue(text *splitter) (client string, fence uint64, err error) {
	from := 0
	for _, c := range text.nested {
		before, value := text.entry[from:c.after], text.whole[c.start:c.end]
		from = c.after
		// The map may be the second half of a pair of jepsen.independent.
		_, value, isMap := bytes.Cut(value, []byte{'{'})
		if !isMap {
			continue
		}
		key, folded := lastKey(before), bytes.ToLower(value)
		namesLock := bytes.Contains(folded, []byte("client")) || bytes.Contains(folded, []byte("fence"))
		if !namesLock || key != "value" && key != "debug" {
			continue
		}
		inner := splitter{text: bytes.NewReader(value)}
		if err := inner.readMap(); err != nil {
			return "", 0, fmt.Errorf("its %s is malformed", key)
		}
		named, err := decode[struct{ Client, Fence scalar }](inner.entry, &b.buffer)
		switch {
		case err != nil:
			return "", 0, fmt.Errorf("its %s: %w", key, err)
		case named.Client == nonScalar:
			return "", 0, fmt.Errorf("the client in its %s must be a string, a keyword or a number", key)
		case key == "debug":
			client = cmp.Or(client, string(named.Client))
		default:
			client = cmp.Or(string(named.Client), client)
			if fence, err = parseFence(string(named.Fence)); err != nil {
				return "", 0, err
			}
		}
	}
	return client, fence, nil
}

// parseFence returns 0 for none, which Hazelcast's tests have written as 0 and as -1.
func parseFence(text string) (uint64, error) {
	if text == "" || text == "-1" {
		return 0, nil
	}
	fence, err := strconv.ParseUint(strings.TrimSuffix(text, "N"), 10, 64) // Clojure's big integers end in N
	if err != nil {
		return 0, fmt.Errorf("its fence must be a whole number from 0 to 2^64-1, and is %.40q", text)
	}
	return fence, nil
}
