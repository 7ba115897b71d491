package history

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// maxTime is in the year 2116. Sums of two times cannot overflow.
const maxTime = 1<<62 - 1

// clock is what a stamp counts from. Stamps of two kinds cannot be compared.
type clock uint8

const (
	ownClock   clock = iota // nanoseconds from any instant
	worldClock              // since the epoch, or with a zone
	localClock              // a date and a time with no zone
)

var clockNames = [...]string{ownClock: "in nanoseconds", worldClock: "in RFC 3339 or since 1970", localClock: "with no zone"}

// scale is a power of ten of nanoseconds.
type scale uint8

const second scale = 9

func (s scale) duration() time.Duration {
	d := time.Nanosecond
	for range s {
		d *= 10
	}
	return d
}

// form is how a stamp was written.
type form struct {
	clock clock
	tick  scale // what its last digit is worth
}

type unit struct {
	flag, name string
	scale      scale
}

var units = []unit{
	{"unix", "seconds", second}, {"unix-ms", "milliseconds", 6},
	{"unix-us", "microseconds", 3}, {"unix-ns", "nanoseconds", 0},
}

// timeFormat reads stamps. RFC 3339 leaves no doubt, so every format takes it too.
type timeFormat struct {
	given  string
	unit   *unit
	layout *layout
}

func parseTimeFormat(given string) (timeFormat, error) {
	format := timeFormat{given: given}
	if given == "" {
		return format, nil
	}
	for i := range units {
		if strings.EqualFold(given, units[i].flag) {
			format.unit = &units[i]
			return format, nil
		}
	}
	format.layout = newLayout(given)
	probe := time.Date(2031, 11, 23, 19, 48, 37, 0, time.UTC)
	if back, _, ok := format.layout.parse(probe.Format(given)); !ok || back != probe.UnixNano() {
		return format, fmt.Errorf("--time-format %.60q is not unix, unix-ms, unix-us or unix-ns, nor a layout of Go's "+
			"with everything from the year to the second, such as '2006-01-02 15:04:05,000'", given)
	}
	return format, nil
}

// parse returns a stamp in nanoseconds. An error says what the text is not.
func (f *timeFormat) parse(text string) (int64, form, error) {
	switch {
	case f.unit != nil:
		if at, tick, ok := decimal(text, f.unit.scale); ok {
			return at, form{worldClock, tick}, nil
		}
	case f.layout != nil:
		if at, written, ok := f.layout.parse(text); ok {
			return at, written, nil
		}
	case !strings.Contains(text, ":"):
		if n, err := strconv.ParseUint(text, 10, 62); err == nil {
			return int64(n), form{}, nil
		}
	}
	// RFC 3339 allows lower case, and a space for the T.
	standard := strings.Replace(strings.ToUpper(text), " ", "T", 1)
	for _, l := range zonedLayouts {
		if at, written, ok := l.parse(standard); ok {
			return at, written, nil
		}
	}
	return 0, form{}, f.advise(text)
}

func (f *timeFormat) advise(text string) error {
	if f.given != "" {
		return fmt.Errorf("which --time-format %q does not read as a time from 1970 to 2116 in a known zone", f.given)
	}
	if _, _, ok := decimal(text, 0); ok {
		return errors.New("a number whose unit is unknown: give --time-format unix (seconds), unix-ms, unix-us or unix-ns")
	}
	for _, local := range []string{time.DateTime, "2006-01-02T15:04:05"} {
		if _, err := time.Parse(local, text); err == nil {
			return fmt.Errorf("which has no zone: if all the files are in one zone, give --time-format '%s'", local)
		}
	}
	return errors.New("neither whole nanoseconds nor a time with a zone such as 2026-01-02T15:04:05.123Z: " +
		"describe it with --time-format")
}

// doubtUnit refuses a file's first stamp if in a longer unit than nanoseconds it
// is a date from 2010 to 2049, unless the events would then be over ten days apart
// on average. To misread it would shrink every wait to nothing.
func doubtUnit(stamp, meanGap int64) error {
	const from, to, tenDays = 1262304000, 2524608000, 864000
	for _, u := range units[:len(units)-1] {
		perSecond := int64((second - u.scale).duration())
		if seconds := stamp / perSecond; seconds >= from && seconds < to && meanGap/perSecond <= tenDays {
			return fmt.Errorf("the time %d may be nanoseconds, or %s since 1970 (%s): give --time-format %s, or unix-ns",
				stamp, u.name, time.Unix(seconds, 0).UTC().Format(time.DateOnly), u.flag)
		}
	}
	return nil
}

// decimal reads a number of units by moving its point. A float64 would round
// today's time in seconds to 238 ns, and could swap two events.
func decimal(text string, unit scale) (at int64, tick scale, ok bool) {
	mantissa, power, scientific := strings.Cut(strings.ToLower(text), "e")
	exponent, err := int64(0), error(nil)
	if scientific {
		exponent, err = strconv.ParseInt(power, 10, 8)
	}
	whole, fraction, _ := strings.Cut(mantissa, ".")
	figures := whole + fraction
	if err != nil || whole == "" || leadingDigits(figures) < len(figures) {
		return 0, 0, false
	}
	last := int(unit) + int(exponent) - len(fraction)
	figures = figures[:max(0, len(figures)+min(0, last))] + strings.Repeat("0", max(0, last))
	n, err := strconv.ParseUint(cmp.Or(figures, "0"), 10, 62)
	return int64(n), scale(min(max(0, last), int(unit))), err == nil
}

func leadingDigits(text string) int {
	n := 0
	for n < len(text) && text[n]-'0' <= 9 {
		n++
	}
	return n
}

// layout is a layout of package time that takes a fraction of any length.
type layout struct {
	text          string
	clock         clock
	namedZone     bool // the zone is only an abbreviation
	marks, before int  // its points and commas, and those before the seconds
}

var (
	layoutFraction = regexp.MustCompile(`05[.,](0+|9+)\b|05[.,](0+|9+)(Z|MST)`)
	// The second is how zap, strftime and Java write the zone.
	zonedLayouts = []*layout{newLayout(time.RFC3339), newLayout("2006-01-02T15:04:05Z0700")}
)

func newLayout(given string) *layout {
	l := &layout{text: layoutFraction.ReplaceAllString(given, "05$3"), clock: localClock}
	offset := strings.Contains(l.text, "Z07") || strings.Contains(l.text, "-07")
	if l.namedZone = !offset && strings.Contains(l.text, "MST"); offset || l.namedZone {
		l.clock = worldClock
	}
	head, _, _ := strings.Cut(l.text, "05")
	l.marks, l.before = countMarks(l.text), countMarks(head)
	return l
}

func countMarks(text string) int { return strings.Count(text, ".") + strings.Count(text, ",") }

func (l *layout) parse(text string) (int64, form, bool) {
	t, err := time.ParseInLocation(l.text, text, time.UTC)
	if err != nil || t.Unix() < 0 || t.After(time.Unix(0, maxTime)) {
		return 0, form{}, false
	}
	// Package time takes any abbreviation that it does not know for UTC.
	if zone, _ := t.Zone(); l.namedZone && zone != "UTC" && zone != "GMT" {
		return 0, form{}, false
	}
	written := form{l.clock, second}
	if countMarks(text) > l.marks {
		for range l.before + 1 {
			text = text[strings.IndexAny(text, ".,")+1:]
		}
		written.tick -= scale(min(leadingDigits(text), int(second)))
	}
	return t.UnixNano(), written, true
}
