package scenario

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/spf13/pflag"

	"lockbench/internal/secret"
)

var separator = regexp.MustCompile(`\s*[,\n]\s*`)

// LoosenLists lets the flags that take a list with commas also take spaces
// around them, or an item a line. By itself, pflag drops all lines but the first.
func LoosenLists(flags *pflag.FlagSet) {
	flags.VisitAll(func(flag *pflag.Flag) {
		if value, ok := flag.Value.(listValue); ok && strings.HasSuffix(value.Type(), "Slice") {
			flag.Value = looseList{value}
			if flag.DefValue == "[]" {
				flag.DefValue = "" // or the help would show it
			}
		}
	})
}

type listValue interface {
	pflag.Value
	pflag.SliceValue
}

type looseList struct{ listValue }

func (l looseList) Set(text string) error {
	return l.listValue.Set(separator.ReplaceAllString(strings.TrimSpace(text), ","))
}

// wanted says what each type of flag takes.
var wanted = map[string]string{
	"bool":          "true or false",
	"int":           "one whole number",
	"int64":         "one whole number of up to 18 digits",
	"intSlice":      "whole numbers with commas between them",
	"float64":       "one number, such as 250 or 0.5",
	"duration":      "one time with its unit, such as 500ms or 2s",
	"durationSlice": "times with their units and commas between them, such as 1s,4s",
	"stringSlice":   "names with commas between them, and no quotes",
}

// Refusal says why a flag, or the key of that name, does not take a value. The
// parsers' own errors speak of Go.
func Refusal(flag *pflag.Flag, value string) error {
	want := wanted[flag.Value.Type()]
	if _, isSpan := flag.Value.(*span); isSpan {
		want = "a time with its unit, or a range that runs upwards from 0 or more, such as 1ms..5ms"
	}
	return fmt.Errorf("it takes %s, not %.60q", cmp.Or(want, "another value"), secret.BlankArgument(value))
}
