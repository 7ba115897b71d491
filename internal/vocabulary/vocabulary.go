// Package vocabulary recognises words in bytes from the wire. It returns its own
// copy of a word and nothing else, so no password can pass through it.
package vocabulary

import (
	"bytes"
	"strings"
)

// Words is a fixed list, by length.
type Words map[int][]string

// New makes a list of the words in a text.
func New(text string) Words {
	words := Words{}
	for word := range strings.FieldsSeq(text) {
		words[len(word)] = append(words[len(word)], word)
	}
	return words
}

// Find returns the word as the list spells it, whatever its letter case, or "".
func (w Words) Find(word []byte) string {
	for _, known := range w[len(word)] {
		if bytes.EqualFold(word, []byte(known)) {
			return known
		}
	}
	return ""
}

var statements = New(`BEGIN CALL COMMIT CREATE DELETE DISCARD DO DROP INSERT KILL LISTEN LOCK NOTIFY RELEASE REPLACE
	ROLLBACK SAVEPOINT SELECT SET SHOW START UNLISTEN UNLOCK UPDATE WITH`)

// SQL returns the keyword with which a statement begins, or "".
func SQL(statement []byte) string {
	statement = bytes.TrimLeftFunc(statement, func(r rune) bool { return r <= ' ' })
	if end := bytes.IndexFunc(statement, func(r rune) bool { return r < 'A' }); end >= 0 {
		statement = statement[:end]
	}
	return statements.Find(statement)
}
