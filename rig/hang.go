package rig

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"lockbench/cluster"
	"lockbench/history"
	"lockbench/internal/stacks"
)

// The bounds on what is told of a hang. Lengths are in characters.
const (
	longestName, longestValue = 200, 100
	mostStacks                = 6
	// A stack keeps this many frames at each end: where it waits, and what for.
	callFrames, backgroundFrames = 3, 1
)

// NoteStores adds to a hang what the servers hold under its prefix.
func (s *Site) NoteStores(ctx context.Context, hang *history.Hang) {
	for _, node := range s.Cluster.Inspect(ctx, hang.Prefix) {
		if node.Unseen != "" && !slices.Contains(hang.Notes, node.Unseen) {
			hang.Notes = append(hang.Notes, node.Unseen)
		}
		if node.Err != nil {
			hang.Notes = append(hang.Notes, s.clip(fmt.Sprintf("Reading %s failed: %v", node.Node, node.Err), longestName))
			if len(node.Entries) == 0 {
				continue
			}
		}
		store := history.Store{Entries: []history.Entry{}, More: len(node.Entries) > cluster.MostEntries}
		for _, e := range node.Entries[:min(len(node.Entries), cluster.MostEntries)] {
			store.Entries = append(store.Entries, history.Entry{
				Name: s.clip(e.Name, longestName), About: s.clip(e.About, longestValue), Value: s.clip(e.Value, longestValue),
				TTLNS: int64(e.TTL), Session: e.Session,
			})
		}
		i := slices.IndexFunc(hang.Servers, func(other history.Store) bool {
			return slices.EqualFunc(store.Entries, other.Entries, alikeButForTTL)
		})
		if i < 0 {
			i, hang.Servers = len(hang.Servers), append(hang.Servers, store)
		}
		hang.Servers[i].Nodes = append(hang.Servers[i].Nodes, node.Node)
	}
}

func alikeButForTTL(a, b history.Entry) bool {
	a.TTLNS = b.TTLNS
	return a == b
}

// NoteStacks adds to a hang where the goroutines of its stuck clients wait, given in that
// order. Calls come first, then what the lock itself has started, and last its library's plumbing.
func (s *Site) NoteStacks(hang *history.Hang, byClient [][]stacks.Stack) {
	var all []history.Stack
	for client, found := range byClient {
		for _, stack := range found {
			frames := s.keyFrames(stack)
			if len(frames) == 0 {
				continue // a driver may send anything
			}
			i := slices.IndexFunc(all, func(other history.Stack) bool { return slices.Equal(frames, other.Frames) })
			if i < 0 {
				i, all = len(all), append(all, history.Stack{Call: stack.Call, Frames: frames})
			}
			all[i].Clients = slices.Compact(append(all[i].Clients, hang.Stuck[client]))
		}
	}
	calling := map[string]bool{}
	for _, stack := range all {
		calling[outermostPackage(stack)] = calling[outermostPackage(stack)] || stack.Call
	}
	rank := func(stack history.Stack) int {
		switch {
		case stack.Call:
			return 0
		case calling[outermostPackage(stack)]:
			return 1
		}
		return 2
	}
	slices.SortFunc(all, func(a, b history.Stack) int {
		return cmp.Or(rank(a)-rank(b), slices.Compare(a.Clients, b.Clients), slices.Compare(a.Frames, b.Frames))
	})
	if hang.Goroutines = all[:min(len(all), mostStacks)]; len(all) > mostStacks {
		hang.Notes = append(hang.Notes, fmt.Sprintf("Only %d of %d stacks are shown.", mostStacks, len(all)))
	}
}

func outermostPackage(stack history.Stack) string {
	name, _, _ := strings.Cut(stack.Frames[len(stack.Frames)-1], ".")
	return name
}

func (s *Site) keyFrames(stack stacks.Stack) []string {
	frames, keep := slices.Clone(stack.Frames), backgroundFrames
	if stack.Call {
		keep = callFrames
	}
	if len(frames) > 2*keep+1 {
		frames = slices.Replace(frames, keep, len(frames)-keep, "…")
	}
	for i, frame := range frames {
		frames[i] = s.clip(frame, longestName)
	}
	return frames
}

// clip makes short and valid text of any bytes. Secrets go first, as a part of one would not be known.
func (s *Site) clip(text string, most int) string {
	const lookedAt = 4096
	runes := []rune(s.Secrets.Blank(text[:min(len(text), lookedAt)]))
	if len(runes) > most {
		runes = append(runes[:most-1], '…')
	}
	return string(runes)
}
