package nemesis

import (
	"fmt"
	"slices"
	"strings"
)

// Spec names a kind of fault, in one shape or, if Shape is empty, in all.
type Spec struct {
	Kind  Kind
	Shape Shape
}

// String is the name that users write, such as partition:leader.
func (s Spec) String() string {
	if s.Shape == "" {
		return string(s.Kind)
	}
	return string(s.Kind) + ":" + string(s.Shape)
}

func (s Spec) covers(other Spec) bool {
	return s.Kind == other.Kind && (s.Shape == "" || s.Shape == other.Shape)
}

// Request is the faults that a user asked for.
type Request struct {
	// all is every fault that applies. Those that are named have to apply.
	all            bool
	named, without []Spec
}

// Parse reads names such as pause, partition:leader, all and -kill.
func Parse(names []string) (Request, error) {
	var r Request
	for _, name := range names {
		name, leaveOut := strings.CutPrefix(strings.ToLower(strings.TrimSpace(name)), "-")
		if name == "all" && !leaveOut {
			r.all = true
			continue
		}
		spec, err := parseSpec(name)
		switch {
		case err != nil:
			return Request{}, err
		case leaveOut:
			r.without = append(r.without, spec)
		case !slices.Contains(r.named, spec):
			r.named = append(r.named, spec)
		}
	}
	if len(r.without) > 0 && !r.all && len(r.named) == 0 {
		return Request{}, fmt.Errorf("-%s leaves a fault out of nothing; write all,-%[1]s", r.without[0])
	}
	return r, nil
}

func parseSpec(name string) (Spec, error) {
	kind, shape, _ := strings.Cut(name, ":")
	spec := Spec{Kind(kind), Shape(shape)}
	var known []string
	for _, d := range Kinds() {
		if d.Name == spec.Kind {
			if spec.Shape != "" && !slices.Contains(d.Shapes, spec.Shape) {
				return Spec{}, fmt.Errorf("%s has no target %q; it has %v", kind, shape, d.Shapes)
			}
			return spec, nil
		}
		known = append(known, string(d.Name))
	}
	return Spec{}, fmt.Errorf("unknown fault %q; use all, or any of %s", kind, strings.Join(known, ", "))
}

// resolve returns what a pass will depend on, and every shape to be used.
func (r Request) resolve(setting Setting) (asked, shaped []Spec, err error) {
	asked = slices.Clone(r.named)
	refusals := map[Spec]error{}
	for _, d := range Kinds() {
		for _, shape := range d.Shapes {
			spec, kind := Spec{d.Name, shape}, Spec{Kind: d.Name}
			if !r.all && !coveredBy(r.named, spec) || coveredBy(r.without, spec) {
				continue
			}
			if refusal := setting.refusal(spec); refusal != nil {
				refusals[spec], refusals[kind] = refusal, refusal
				continue
			}
			shaped = append(shaped, spec)
			if r.all && !slices.Contains(asked, kind) {
				asked = append(asked, kind)
			}
		}
	}
	for _, spec := range r.named {
		if slices.ContainsFunc(shaped, spec.covers) {
			continue
		}
		if refusals[spec] == nil {
			return nil, nil, fmt.Errorf("the fault %s is both asked for and left out", spec)
		}
		return nil, nil, fmt.Errorf("the fault %s cannot apply: %w", spec, refusals[spec])
	}
	if r.all && len(shaped) == 0 {
		return nil, nil, fmt.Errorf("no fault is left that can apply; client faults need at least 2 workers")
	}
	return asked, shaped, nil
}

func coveredBy(specs []Spec, spec Spec) bool {
	return slices.ContainsFunc(specs, func(s Spec) bool { return s.covers(spec) })
}
