package script

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// A slot is a place for one word after a verb. It fills one field of a step.
type slot struct {
	// name stands for the word in a message that shows how a step is written.
	name string
	// choices are the words that fit, if they can be listed.
	choices []string
	// read returns errUnfit for a word that was not meant for this slot.
	read func(step *Step, word string) error
	// write returns "" if the field is zero.
	write func(step Step) string
}

var errUnfit = errors.New("the word is of another kind")

var (
	stream    = way("requests", "replies", 0)
	direction = way("out", "in", 0)
	message   = way("request", "reply", 1)

	event = choice([]string{string(Grant), string(Message), string(Failover)},
		func(step *Step, word string) { step.Until = Event(word) },
		func(step Step) string { return string(step.Until) })

	key    = &slot{name: "KEY", read: readKey, write: writeKey}
	nth    = number("a message's number", MaxNth, func(step *Step) *int { return &step.Nth })
	count  = number("a crowd's size", MaxCrowd, func(step *Step) *int { return &step.Count })
	length = &slot{name: "L", read: readLength, write: writeLength}
	offset = &slot{name: "+L|-L", read: readOffset, write: writeOffset}
)

// choice is a slot for one of a few words, in any letter case.
func choice(words []string, set func(*Step, string), write func(Step) string) *slot {
	read := func(step *Step, word string) error {
		if word = strings.ToLower(word); !slices.Contains(words, word) {
			return errUnfit
		}
		set(step, word)
		return nil
	}
	return &slot{name: strings.Join(words, "|"), choices: words, read: read, write: write}
}

// way is a slot that names a Way. It also sets Nth, which a later word may change.
func way(out, in string, nth int) *slot {
	ways, words := map[string]Way{out: Out, in: In}, map[Way]string{Out: out, In: in}
	return choice([]string{out, in},
		func(step *Step, word string) { step.Way, step.Nth = ways[word], nth },
		func(step Step) string { return words[step.Way] })
}

func readKey(step *Step, word string) error {
	raw := word
	switch first, _ := utf8.DecodeRuneInString(word); first {
	case '“', '”', '„', '‘', '’':
		// Taken as part of the key, they would put this client on a lock of its own.
		return errors.New("the key has curly quotes; use straight ones")
	case '\'':
		word = word[1 : len(word)-1]
	case '"':
		var err error
		if word, err = strconv.Unquote(word); err != nil {
			return errors.New(`the key has a bad escape; in double quotes, write a backslash as \\`)
		}
	}
	switch {
	case word == "":
		return errors.New("the key is empty; leave it out to ask for the usual one")
	case len(word) > MaxKeyBytes:
		return fmt.Errorf("a key is at most %d bytes", MaxKeyBytes)
	case !utf8.ValidString(word) || !utf8.ValidString(raw): // Unquote replaces bad bytes
		return errors.New("the key is not UTF-8")
	}
	step.Key = word
	return nil
}

var plainKey = regexp.MustCompile(`^[\pL\pN_./-]*$`)

func writeKey(step Step) string {
	if plainKey.MatchString(step.Key) {
		return step.Key
	}
	return strconv.Quote(step.Key)
}

// number is a slot for a whole number from 1.
func number(what string, most int, field func(*Step) *int) *slot {
	read := func(step *Step, word string) (err error) {
		n := field(step)
		if *n, err = strconv.Atoi(word); err != nil || *n < 1 || *n > most {
			return fmt.Errorf("%s is a whole number from 1 to %d, not %.30q", what, most, word)
		}
		return nil
	}
	write := func(step Step) string {
		if *field(&step) == 0 {
			return ""
		}
		return strconv.Itoa(*field(&step))
	}
	return &slot{name: "N", read: read, write: write}
}

var (
	decimal  = regexp.MustCompile(`^[+-]?(\d+\.?\d*|\.\d+)$`)
	withUnit = regexp.MustCompile(`^[+-]?[\d.]+\pL+$`)
	numeric  = regexp.MustCompile(`(?i)^([^\pL]|nan$|inf(inity)?$)`)
)

func readLeases(word string) (float64, error) {
	switch {
	case decimal.MatchString(word):
		leases, _ := strconv.ParseFloat(word, 64) // too many digits give infinity, which is past every limit
		return leases, nil
	case withUnit.MatchString(word):
		return 0, fmt.Errorf("times are in leases and take no unit: write a number such as 1.5, not %.30q", word)
	case numeric.MatchString(word):
		return 0, fmt.Errorf("%.30q is not a number of leases; write one such as 2 or 1.5, with a point", word)
	}
	return 0, errUnfit
}

func readLength(step *Step, word string) (err error) {
	if step.Leases, err = readLeases(word); err == nil && (step.Leases <= 0 || step.Leases > MaxLeases) {
		return fmt.Errorf("a time is more than 0 and at most %d leases", MaxLeases)
	}
	return err
}

func writeLength(step Step) string {
	if step.Leases == 0 {
		return ""
	}
	return strconv.FormatFloat(step.Leases, 'f', -1, 64)
}

func readOffset(step *Step, word string) (err error) {
	if step.Leases, err = readLeases(word); err == nil && (step.Leases == 0 || math.Abs(step.Leases) > MaxClockStep) {
		return fmt.Errorf("a clock steps by more than 0 and at most %d leases, either way", MaxClockStep)
	}
	return err
}

func writeOffset(step Step) string {
	if step.Leases > 0 {
		return "+" + writeLength(step)
	}
	return writeLength(step)
}
