package history

import (
	"fmt"
	"slices"
	"strings"
)

// Dialect says how a logger's lines differ from the format. Its zero value is
// the format itself.
type Dialect struct {
	// Fields are each NAME=THEIRS: one of our fields, and what the log calls it,
	// with dots between the parts of a nested path. A name may be given several
	// times, for logs that differ.
	Fields []string
	// TimeFormat is unix, unix-ms, unix-us, unix-ns or a layout of package time.
	TimeFormat string
}

// Validate says what is wrong with the dialect, before any file is opened.
func (d Dialect) Validate() error {
	_, err := d.compile()
	return err
}

// field is one of the fields of an event.
type field uint8

// The fields. Those from faultField on are the harness's, and cannot be renamed.
const (
	timeField field = iota + 1
	workerField
	opField
	typeField
	keyField
	tokenField
	modeField
	leaderField
	errorField
	waitedField
	faultField
	countersField
	trafficField
	stepField
	wireField
	cpuField
)

var fieldNames = [...]string{
	timeField: "time", workerField: "worker", opField: "op", typeField: "type", keyField: "key", tokenField: "token",
	modeField: "mode", leaderField: "leader", errorField: "error", waitedField: "waited",
	faultField: "fault", countersField: "counters", trafficField: "traffic", cpuField: "cpu",
	stepField: "script_step", wireField: "wire",
}

// grammar is a Dialect made ready for reading. Paths are in lower case.
type grammar struct {
	paths   [len(fieldNames)][]string
	fields  map[string][]field // by path
	parents map[string]bool    // the paths that lead to nested fields
	renamed [len(fieldNames)]bool
	times   timeFormat
	traces  traces
	plain   bool // it is the format itself
}

func (d Dialect) compile() (*grammar, error) {
	times, err := parseTimeFormat(d.TimeFormat)
	if err != nil {
		return nil, err
	}
	g := &grammar{
		fields: map[string][]field{}, parents: map[string]bool{},
		times: times, plain: len(d.Fields) == 0 && d.TimeFormat == "",
	}
	for _, mapping := range d.Fields {
		name, path, _ := strings.Cut(mapping, "=")
		f := field(lookup(fieldNames[:faultField], name))
		if path = strings.ToLower(strings.TrimSpace(path)); f == 0 || path == "" {
			return nil, fmt.Errorf("--field %.60q must be NAME=THEIRS, as in time=ts, where NAME is one of %s",
				mapping, strings.Join(fieldNames[1:faultField], ", "))
		}
		g.renamed[f] = true
		g.add(f, path)
	}
	for f := timeField; f <= cpuField; f++ {
		// After key=type, "type" holds the key and no longer the type.
		if !g.renamed[f] && g.fields[fieldNames[f]] == nil {
			g.add(f, fieldNames[f])
		}
	}
	g.traces = newTraces(g.paths[opField], g.paths[typeField])
	return g, nil
}

func (g *grammar) add(f field, path string) {
	if slices.Contains(g.paths[f], path) {
		return
	}
	g.paths[f], g.fields[path] = append(g.paths[f], path), append(g.fields[path], f)
	for i, c := range path {
		if c == '.' {
			g.parents[path[:i]] = true
		}
	}
}

// label is a field as messages name it: as the log does.
func (g *grammar) label(f field) string {
	if len(g.paths[f]) == 0 {
		return fmt.Sprintf("%q", fieldNames[f])
	}
	return `"` + strings.Join(g.paths[f], `" or "`) + `"`
}

// renaming is the advice for a field that was not found.
func renaming(f field) string {
	return fmt.Sprintf("if the log has another name for it, give --field %s=THEIRS", fieldNames[f])
}
