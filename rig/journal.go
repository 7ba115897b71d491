package rig

import (
	"lockbench/history"
	"lockbench/internal/secret"
	"lockbench/workload"
)

// Journal is a recorder, with error texts made fit to keep.
type Journal struct {
	workload.Recorder
	Secrets *secret.Set
}

// longestError keeps a recipe's error from outgrowing a line of the history.
const longestError = 2000

// Record blanks secrets.
func (j Journal) Record(event history.Event) int64 {
	if event.Detail != nil && event.Detail.Error != "" {
		text := j.Secrets.Blank(event.Detail.Error)
		event.Detail.Error = text[:min(len(text), longestError)]
	}
	return j.Recorder.Record(event)
}

// Note records an event that concerns no one worker.
func (j Journal) Note(op history.Op, edge history.Type, detail *history.Detail) {
	j.Record(history.Event{Worker: history.NoWorker, Op: op, Type: edge, Detail: detail})
}

// End closes the history, with the reason if it was cut short.
func (j Journal) End(cause error) {
	if cause == nil {
		j.Note(history.End, history.OK, nil)
	} else {
		j.Note(history.End, history.Info, &history.Detail{Error: cause.Error()})
	}
}
