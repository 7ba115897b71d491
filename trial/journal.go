package trial

import (
	"lockbench/history"
	"lockbench/internal/secret"
)

// journal is the recorder, with error texts made fit to keep.
type journal struct {
	*history.Recorder
	secrets *secret.Set
}

// longestError keeps a recipe's error from outgrowing a line of the history.
const longestError = 2000

func (j journal) Record(event history.Event) int64 {
	if event.Detail != nil && event.Detail.Error != "" {
		text := j.secrets.Blank(event.Detail.Error)
		event.Detail.Error = text[:min(len(text), longestError)]
	}
	return j.Recorder.Record(event)
}
