package verify

import (
	"context"
	"slices"

	"lockbench/cause"
	"lockbench/lanes"
	"lockbench/script"
)

// learnAccepted finds out how the accepted scripts fail. One that shows a race gets more tries.
func (h *hunter) learnAccepted(ctx context.Context) error {
	unshown := h.Accepted
	for _, times := range []int{tries, Replays} {
		if len(unshown) == 0 {
			break
		}
		h.enter("playing the accepted scripts")
		shown := make([]bool, len(unshown))
		err := h.lanes.AmongFew(ctx, slices.Repeat(scriptsOf(unshown), times), func(i int, p lanes.Play) {
			for _, c := range cause.Of(p.Header, p.Events, p.Report) {
				h.accepted[kindOf(c)], h.accepted[kindOf(c).twin()], shown[i%len(unshown)] = true, true, true
			}
		})
		if err != nil {
			return err
		}
		var rest []script.File
		for i, s := range unshown {
			if !shown[i] {
				rest = append(rest, s)
			}
		}
		unshown = rest
	}
	h.outcome.Needless = unshown
	return nil
}

func scriptsOf(files []script.File) (scripts []script.Script) {
	for _, file := range files {
		scripts = append(scripts, file.Script)
	}
	return scripts
}
