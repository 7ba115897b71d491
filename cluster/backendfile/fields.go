package backendfile

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"

	"lockbench/internal/yamlfile"
)

// field is one value of a file. Reading one that is absent gives the zero value, and so
// does one that is wrong: the file's first problem is kept, to be returned at the end.
type field struct {
	key     string
	node    *yaml.Node // nil if it is absent
	problem *error
}

func (f field) present() bool { return f.node != nil }

// refuse does nothing for nil.
func (f field) refuse(err error) {
	switch {
	case err == nil || *f.problem != nil:
	case f.present():
		*f.problem = fmt.Errorf("line %d: %s: %w", f.node.Line, f.key, err)
	default:
		*f.problem = fmt.Errorf("%s is missing: %w", f.key, err)
	}
}

func (f field) require(ok bool, problem string) {
	if !ok {
		f.refuse(errors.New(problem))
	}
}

func (f field) within(key string, node *yaml.Node) field {
	return field{key, yamlfile.Resolve(node), f.problem}
}

func (f field) text() string {
	if !f.present() {
		return ""
	}
	f.require(f.node.Kind == yaml.ScalarNode && f.node.Tag != "!!null", "it needs a plain value; quote one that begins with {{")
	return f.node.Value
}

// line is text for one line of a result.
func (f field) line() string { return strings.Join(strings.Fields(f.text()), " ") }

// shape is a kind of word.
type shape struct {
	*regexp.Regexp
	about string
}

func (f field) word(s shape) string {
	text := f.text()
	f.require(!f.present() || s.MatchString(text), fmt.Sprintf("%.60q is not %s", text, s.about))
	return text
}

func (f field) flag() (on bool) {
	f.require(!f.present() || f.node.Decode(&on) == nil, "it is true or false")
	return on
}

func (f field) duration(usual time.Duration) time.Duration {
	if !f.present() {
		return usual
	}
	d, err := time.ParseDuration(f.text())
	f.require(err == nil && d > 0 && d <= 10*time.Minute, "it is a time such as 5s, and at most 10m")
	return d
}

// items takes a single value for a list of one.
func (f field) items() (items []field) {
	switch {
	case !f.present():
		return nil
	case f.node.Kind != yaml.SequenceNode:
		return []field{f}
	}
	f.require(len(f.node.Content) > 0, "the list is empty")
	for _, node := range f.node.Content {
		items = append(items, f.within(f.key, node))
	}
	return items
}

// entry is a name of the user's choice, with its value.
type entry struct{ name, value field }

func (f field) entries() (entries []entry) {
	if !f.present() {
		return nil
	}
	if f.node.Kind != yaml.MappingNode || len(f.node.Content) == 0 {
		f.refuse(errors.New("it is made of lines such as NAME: VALUE"))
		return nil
	}
	seen := map[string]bool{}
	for pair := range slices.Chunk(f.node.Content, 2) {
		e := entry{f.within(f.key, pair[0]), f.within(f.key, pair[1])}
		name := strings.ToLower(e.name.text())
		e.name.require(!seen[name], fmt.Sprintf("%.60q is there twice", name))
		seen[name], entries = true, append(entries, e)
	}
	return entries
}

// section is the fields of a mapping with known keys.
type section struct {
	nodes   map[string]*yaml.Node
	problem *error
}

func (s section) get(key string) field { return field{key, s.nodes[key], s.problem} }

func (s section) set(key string, value *yaml.Node) error {
	s.nodes[key] = value
	return nil
}

func (f field) section(format yamlfile.Format) section {
	s := section{map[string]*yaml.Node{}, f.problem}
	if err := format.Visit(f.node, s.set); *f.problem == nil {
		*f.problem = err
	}
	return s
}

func (f field) template(known values) template {
	t := template(f.text())
	f.refuse(t.check(known))
	return t
}

func (f field) pattern(known values) template {
	t := f.template(known)
	_, err := t.pattern(known)
	f.refuse(err)
	return t
}

// command reads a line or a list of words.
func (f field) command(known values) (c command) {
	switch {
	case !f.present():
		return nil
	case f.node.Kind == yaml.SequenceNode:
		for _, item := range f.items() {
			c = append(c, item.template(known))
		}
	default:
		words, err := split(string(f.template(known)))
		f.refuse(err)
		for _, word := range words {
			c = append(c, template(word))
		}
	}
	if err := c.check(); err != nil {
		f.refuse(err)
		return nil
	}
	return c
}
