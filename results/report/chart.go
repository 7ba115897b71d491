package report

import (
	"fmt"
	"math"
	"regexp"
	"strings"

	"lockbench/results/internal/words"
)

// chart is a plot of lines or columns, laid out for the template.
type chart struct {
	Title, Caption string
	X, Y           *scale
	Bands          []band
	Lines          []line
	Columns        []column
	Rules          []rule
	Labels         []label
	// Legend is set if the lines need naming.
	Legend bool
}

// rule is a straight line that marks a threshold.
type rule struct{ X1, Y1, X2, Y2 percent }

// label is text that begins just above a point.
type label struct {
	X, Y percent
	Text string
}

// band is a stretch of the horizontal axis, with a CSS class and hover text.
type band struct {
	X, Width     percent
	Class, Title string
}

func (s *scale) band(from, to float64, class, title string) band {
	return band{s.at(from), max(s.at(to)-s.at(from), 0), class, title}
}

type column struct {
	X, Width, Height percent
	Title            string
}

// styles is how many looks the stylesheet has for a line. Each has its own
// dashes and marker, so that none is told apart by colour alone.
const styles = 8

type line struct {
	Name    string
	Style   int
	Path    string
	Markers []marker
}

type marker struct {
	X, Y  percent
	Title string
}

// series is a line before it is scaled.
type series struct {
	name   string
	points []point
}

// point has a y of NaN where the line has a gap, and a marker if it has a title.
type point struct {
	x, y  float64
	title string
}

// extent returns the lowest and the highest y, or zeros if there is none.
func extent(all []series) (low, high float64) {
	low = math.Inf(1)
	for _, s := range all {
		for _, p := range s.points {
			if !math.IsNaN(p.y) {
				low, high = min(low, p.y), max(high, p.y)
			}
		}
	}
	return min(low, high), high
}

func (c *chart) draw(all []series) *chart {
	for i, s := range all {
		l := line{Name: s.name, Style: i % styles}
		var path strings.Builder
		gap := true
		for _, p := range s.points {
			if math.IsNaN(p.y) {
				gap = true
				continue
			}
			x, y := c.X.at(p.x), c.Y.at(p.y).Flipped()
			if gap {
				// The line to itself makes a lone point show as a dot.
				fmt.Fprintf(&path, "M%.1f %.1f", x, y)
			}
			fmt.Fprintf(&path, "L%.1f %.1f", x, y)
			gap = false
			if p.title != "" {
				l.Markers = append(l.Markers, marker{x, y, p.title})
			}
		}
		if l.Path = path.String(); l.Path != "" {
			c.Lines = append(c.Lines, l)
		}
	}
	if len(c.Lines) == 0 {
		return nil
	}
	return c
}

// lanes is a chart of labelled rows that share a horizontal axis.
type lanes struct {
	Title, Caption string
	X              *scale
	Lanes          []lane
	// Bands cross all the lanes.
	Bands []band
}

type lane struct {
	Label, Value string
	Bars         []band
}

var trailingZeros = regexp.MustCompile(`\.0+(\D|$)|(\.\d*[1-9])0+(\D|$)`)

// round drops the zeros that a tick's label has no need of: 2.50s, 1.00k.
func round(format func(float64) string) func(float64) string {
	return func(v float64) string { return trailingZeros.ReplaceAllString(format(v), "$1$2$3") }
}

var durationTick, numberTick = round(words.Duration), round(words.Number)
