package scenario

import (
	"regexp"
	"strings"

	"github.com/spf13/pflag"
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
