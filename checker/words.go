package checker

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"lockbench/history/track"
)

// nameWidth is how much of a user's name for something is shown.
const nameWidth = 32

// source knows what a history's numbers stand for. A history.Reader is one.
type source interface {
	WorkerName(worker int) string
	FileName(file uint16) string
	Truncated() []string
	Empty() []string
	IsLog() bool
	Resolution() (finest, coarsest time.Duration)
}

// recording is the source of a live trial.
type recording struct{}

func (recording) WorkerName(worker int) string { return strconv.Itoa(worker) }
func (recording) FileName(uint16) string       { return "" }
func (recording) Truncated() []string          { return nil }
func (recording) Empty() []string              { return nil }
func (recording) IsLog() bool                  { return false }

func (recording) Resolution() (finest, coarsest time.Duration) { return 1, 1 }

// clip shortens a text in the middle, since names often differ only at an end.
func clip(text string, width int) string {
	if utf8.RuneCountInString(text) <= width {
		return text
	}
	runes := []rune(text)
	return string(runes[:width/2]) + "…" + string(runes[len(runes)-(width-1)/2:])
}

// printable quotes a user's text if it could do more in a terminal than show.
func printable(text string, width int) string {
	text = clip(text, width)
	if !utf8.ValidString(text) || strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsPrint(r) }) {
		return strconv.Quote(text)
	}
	return text
}

func quote(key string) string {
	if key == "" {
		return "the lock"
	}
	return strconv.Quote(clip(key, nameWidth))
}

func (s *scope) name(worker int) string {
	return printable(cmp.Or(s.Trial.Client(worker), s.source.WorkerName(worker)), nameWidth)
}

// who is a worker in a sentence, with its side in a mix. A script's clients go by their names alone.
func (s *scope) who(worker int) string {
	name := s.name(worker)
	if s.Trial.Client(worker) == "" {
		name = "worker " + name
	}
	switch side := s.Trial.Side(worker); {
	case side.Name == "":
		return name
	case s.shortestLease < s.lease:
		return fmt.Sprintf("%s (%s, %v)", name, printable(side.Name, nameWidth), length(side.LeaseNS))
	default:
		return fmt.Sprintf("%s (%s)", name, printable(side.Name, nameWidth))
	}
}

func (s *scope) where(at track.Stamp) string {
	if file := s.source.FileName(at.File); file != "" {
		return fmt.Sprintf("%s:%d", printable(file, nameWidth), at.Line)
	}
	return fmt.Sprintf("line %d", at.Line)
}

// clock shows a time with this many decimals. One from 2001 on is a time of day.
func clock(ns int64, decimals int) string {
	fraction := fmt.Sprintf("%09d", max(ns, 0)%1e9)[:decimals]
	if ns >= 1e18 {
		return time.Unix(0, ns).UTC().Format(time.TimeOnly) + "." + fraction + "Z"
	}
	return fmt.Sprintf("%d.%s s", ns/1e9, fraction)
}

// length rounds a duration to three or four digits.
func length(ns int64) time.Duration {
	unit := time.Duration(1)
	for rest := ns; rest >= 1000; rest /= 10 {
		unit *= 10
	}
	return time.Duration(ns).Round(unit)
}
