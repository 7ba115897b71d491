package nemesis

import (
	"fmt"
	"slices"
	"strings"

	"lockbench/script"
)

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
			if spec.Shape != "" && len(d.Shapes) == 0 {
				return Spec{}, fmt.Errorf("%s has no target %q, nor any other", kind, shape)
			}
			if spec.Shape != "" && !slices.Contains(d.Shapes, spec.Shape) {
				return Spec{}, fmt.Errorf("%s has no target %q; it has %v", kind, shape, d.Shapes)
			}
			return spec, nil
		}
		known = append(known, string(d.Name))
	}
	return Spec{}, fmt.Errorf("unknown fault %q; use all, or any of %s", kind, strings.Join(known, ", "))
}

func (r Request) includes(spec Spec) bool {
	switch {
	case coveredBy(r.without, spec):
		return false
	case spec.onlyByName():
		return slices.Contains(r.named, spec)
	default:
		return r.all || coveredBy(r.named, spec)
	}
}

// Permits refuses a script with a fault that the request leaves out. Whether a
// client holds or waits shows only in the play, so either will do.
func (r Request) Permits(s script.Script) error {
	for i, step := range s.Steps {
		spec, isFault := specOf(step)
		if isFault && !slices.ContainsFunc(spec.shaped(), r.includes) {
			return fmt.Errorf("step %d (%s) is the fault %s, which --nemesis leaves out", i+1, step, spec)
		}
	}
	return nil
}

// shaped lists the shapes that a spec covers.
func (s Spec) shaped() (specs []Spec) {
	for _, d := range Kinds() {
		specs = append(specs, d.specs()...)
	}
	return slices.DeleteFunc(specs, func(other Spec) bool { return !s.covers(other) })
}

// resolve returns what a pass will depend on, and every shape to be used.
func (r Request) resolve(setting Setting) (asked, shaped []Spec, err error) {
	asked = slices.Clone(r.named)
	refusals := map[Spec]error{}
	for _, d := range Kinds() {
		for _, spec := range d.specs() {
			kind := Spec{Kind: d.Name}
			if !r.includes(spec) {
				continue
			}
			if refusal := setting.refusal(spec); refusal != nil {
				refusals[spec], refusals[kind] = refusal, refusal
				continue
			}
			shaped = append(shaped, spec)
			if r.all && !spec.onlyByName() && !slices.Contains(asked, kind) {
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
