package checker

import (
	"bytes"
	"fmt"
	"html"
	"slices"
	"strings"

	"github.com/anishathalye/porcupine"

	"lockbench/checker/model"
	"lockbench/history/track"
)

// draw returns Porcupine's page for a small window. The page shows descriptions
// of operations as text, but those of states as HTML.
func draw(spec porcupine.Model, window []porcupine.Operation) []byte {
	describe := spec.DescribeState
	spec.DescribeState = func(state any) string { return html.EscapeString(describe(state)) }
	_, info := porcupine.CheckOperationsVerbose(spec, window, 0)
	var page bytes.Buffer
	_ = porcupine.Visualize(spec, info, &page) // it fails only if the writer does
	return page.Bytes()
}

// maxDrawn is the most holds that a drawing has.
const maxDrawn = 128

// drawOverlap has Porcupine draw some holds that cannot all be, each as an acquire
// at its start and a release at its end. It returns nil if they are too many.
func (s *scope) drawOverlap(holds []*track.Hold) []byte {
	if len(holds) > maxDrawn {
		return nil
	}
	type edge struct {
		porcupine.Operation
		at track.Stamp
	}
	var edges []edge
	key := quote(holds[0].Key.Name)
	for row, h := range holds {
		add := func(action model.Action, verb string, at track.Stamp) {
			label := fmt.Sprintf("%s %s %s%s (%s)", s.who(h.Owner), verb, key, s.side(h), s.where(at))
			edges = append(edges, edge{porcupine.Operation{ClientId: row, Input: model.Step{Action: action, Claim: h.Claim}, Output: label}, at})
		}
		add(model.Acquire, "acquires", h.Start)
		add(model.Release, "gives up", h.End)
	}
	// The verdict is in, and with no two at one time there is nothing to search.
	slices.SortStableFunc(edges, func(a, b edge) int { return compareStamps(a.at, b.at) })
	var window []porcupine.Operation
	for i, e := range edges {
		e.Call, e.Return = int64(i), int64(i)
		window = append(window, e.Operation)
	}
	spec := s.model.Porcupine(model.State{})
	spec.DescribeOperation = func(_, label any) string { return label.(string) }
	spec.DescribeState = func(state any) string {
		var holders []string
		for _, claim := range state.(model.State).Held {
			holders = append(holders, s.who(claim.Owner))
		}
		if holders == nil {
			return "free"
		}
		return "held by " + strings.Join(holders, ", ")
	}
	return draw(spec, window)
}
