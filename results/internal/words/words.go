// Package words formats figures and users' text the same way for every output.
package words

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"
)

// Unmeasured stands where a figure could not be measured.
const Unmeasured = "-"

// Number gives three significant digits: 0.52, 1.00, 431, 4310, 12.3k, 1.20M.
func Number(v float64) string {
	switch size := math.Abs(v); {
	case size >= 999_500:
		return digits(v/1e6) + "M"
	case size >= 9_999.5:
		return digits(v/1e3) + "k"
	}
	return digits(v)
}

// Count is like Number, but exact for small counts.
func Count(n int64) string {
	if n < 10_000 {
		return strconv.FormatInt(n, 10)
	}
	return Number(float64(n))
}

// Duration gives nanoseconds to three significant digits, such as 1.25ms.
func Duration(ns float64) string {
	switch size := math.Abs(ns); {
	case size == 0:
		return "0"
	case size >= 999.5e6:
		return digits(ns/1e9) + "s"
	case size >= 999.5e3:
		return digits(ns/1e6) + "ms"
	case size >= 999.5:
		return digits(ns/1e3) + "µs"
	}
	return fmt.Sprintf("%.0fns", ns)
}

// Percent gives a share of 1 as a percentage, never rounding some to none.
func Percent(share float64) string {
	if share > 0 && share < 0.005 {
		return "<1%"
	}
	return fmt.Sprintf("%.0f%%", share*100)
}

// Signed gives a change, as a share of 1, as a percentage with its sign.
func Signed(share float64) string {
	if share >= 1 {
		return fmt.Sprintf("%+.0f%%", share*100)
	}
	return fmt.Sprintf("%+.1f%%", share*100)
}

func digits(v float64) string {
	switch size := math.Abs(v); {
	case size == 0 || size >= 99.95:
		return fmt.Sprintf("%.0f", v)
	case size >= 9.995:
		return fmt.Sprintf("%.1f", v)
	}
	return fmt.Sprintf("%.2f", v)
}

// Plural gives a count with its noun: 1 trial, 2 trials. It is exact, since rows
// are told apart by their number of workers.
func Plural[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// List joins items as a sentence does: a, b and c.
func List[S ~string](items []S) string {
	var list strings.Builder
	for i, item := range items {
		switch {
		case i == 0:
		case i == len(items)-1:
			list.WriteString(" and ")
		default:
			list.WriteString(", ")
		}
		list.WriteString(string(item))
	}
	return list.String()
}

// Sentence ends text with a full stop, unless it has one.
func Sentence(text string) string { return strings.TrimSuffix(text, ".") + "." }

// Printable spells out control characters as Go would, so that text can
// neither command a terminal nor begin a line of its own.
func Printable(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.IsGraphic(r) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return out.String()
}

// Capital begins a sentence with a capital, unless it begins with a name that
// must keep its case: ours all begin with one of a few words.
func Capital(text string) string {
	for _, word := range []string{
		"no ", "nothing ", "the ", "a script ", "step ", "at most ", "worker ", "workers ",
		"exclusion", "fencing", "progress", "fairness",
	} {
		if strings.HasPrefix(text, word) {
			return strings.ToUpper(text[:1]) + text[1:]
		}
	}
	return text
}
