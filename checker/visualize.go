package checker

import (
	"bytes"
	"fmt"
	"html"

	"github.com/anishathalye/porcupine"
)

// draw returns Porcupine's page for a small window. The page shows descriptions
// of operations as text, but those of states as HTML.
func draw(model porcupine.Model, window []porcupine.Operation) []byte {
	describe := model.DescribeState
	model.DescribeState = func(state any) string { return html.EscapeString(describe(state)) }
	_, info := porcupine.CheckOperationsVerbose(model, window, 0)
	var page bytes.Buffer
	_ = porcupine.Visualize(model, info, &page) // it fails only if the writer does
	return page.Bytes()
}

func (c *Checker) drawOverlap(s *suspect) []byte {
	holds := []*tenure{&s.a, &s.b}
	model := ownedMutex
	model.DescribeOperation = func(input, _ any) string {
		op := input.(step)
		h, verb := holds[op.owner], "acquires"
		at := h.start
		if !op.acquire {
			verb, at = "gives up", h.end
		}
		return fmt.Sprintf("%s %s %s (%s)", c.who(h.worker), verb, quote(s.key.name), c.where(at))
	}
	model.DescribeState = func(state any) string {
		if state == nobody {
			return "free"
		}
		return "held by " + c.who(holds[state.(int)].worker)
	}
	return draw(model, window(holds...))
}
