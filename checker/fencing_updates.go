package checker

import (
	"fmt"
	"slices"

	"lockbench/checker/model"
	"lockbench/history"
	"lockbench/history/track"
)

// updates replays each exclusive hold as a read at its grant and a write at its
// release, on a register that stands for what the key protects.
type updates struct {
	*scope
	tally     *tally
	registers track.Table[register]
	workers   track.Table[[]*update] // those under way
	spare     []*update
	lost      int
}

type register struct {
	// Tokens below that of fence are refused. So are those of another library, which cannot be judged.
	fence   *track.Hold
	version int
	// The last write.
	writer    *track.Hold
	writtenAt track.Stamp
}

// update is one hold's work on a register.
type update struct {
	hold    *track.Hold
	version int // what it read
	counted bool
}

func watchUpdates(s *scope, t *tally) func(*Report) {
	u := &updates{scope: s, tally: t}
	s.Watch(track.Watcher{Granted: u.read, Ended: u.ended, Calmed: u.thawed})
	return func(r *Report) { r.LostUpdates = u.lost }
}

func (u *updates) read(g track.Grant) {
	if u.model.Token(g.Key.Claims, g.Claim) != model.HigherToken {
		return
	}
	r := u.registers.At(g.Key.Index)
	if g.Token != 0 && (r.fence == nil || g.Token > r.fence.Token || !u.sameLibrary(g.Hold, r.fence)) {
		r.fence = g.Hold
	}
	if len(u.spare) == 0 {
		u.spare = append(u.spare, new(update))
	}
	last, open := len(u.spare)-1, u.workers.At(g.Owner)
	*u.spare[last] = update{hold: g.Hold, version: r.version}
	*open, u.spare = append(*open, u.spare[last]), u.spare[:last]
}

// ended makes a hold's write. One that ends in a loss notice writes nothing, unless
// a freeze kept the notice from it: then it writes as soon as it runs again.
func (u *updates) ended(h *track.Hold) {
	open := u.workers.At(h.Owner)
	at := slices.IndexFunc(*open, func(each *update) bool { return each.hold == h })
	if at < 0 {
		return
	}
	stale := h.How == track.Lost && len(h.Freezes) > 0
	if stale && h.Freezes[len(h.Freezes)-1].End == track.Never {
		return
	}
	if h.How == track.Released || stale && h.Freezes[len(h.Freezes)-1].Waiting {
		u.write((*open)[at])
	}
	u.spare, *open = append(u.spare, (*open)[at]), slices.Delete(*open, at, at+1)
}

// thawed lets a frozen holder make the write that it was about to make.
func (u *updates) thawed(d *track.Disturbance) {
	if d.Op != history.Freeze {
		return
	}
	open := u.workers.At(d.Worker)
	for _, each := range *open {
		if d.Confirmed {
			u.write(each)
		}
	}
	*open = slices.DeleteFunc(*open, func(each *update) bool { return each.hold.How != track.Open })
}

// write loses an update if another hold has written since this one read.
func (u *updates) write(each *update) {
	h := each.hold
	r := u.registers.At(h.Key.Index)
	if h.Token != 0 && (h.Token < r.fence.Token || !u.sameLibrary(h, r.fence)) {
		return
	}
	if each.version != r.version && !each.counted {
		each.counted = true
		u.lose(until(r.writer, r.writtenAt), until(h, u.Now))
	}
	r.version++
	each.version, r.writer, r.writtenAt = r.version, h, u.Now
}

// until returns a copy of a hold that ends with its write.
func until(h *track.Hold, write track.Stamp) *track.Hold {
	copied := *h
	if copied.End = write; h.End != write {
		copied.How = track.Open
	}
	return &copied
}

func (u *updates) lose(victim, writer *track.Hold) {
	if from, to := u.overlap(victim, writer); to <= from {
		return // they only touch, and the order of two lines with one time means nothing
	}
	found := &conflict{
		hold: writer, rivals: []*track.Hold{victim}, unfenced: true,
		tell:   func([]*track.Hold) story { return u.tell(victim, writer) },
		upheld: func([]*track.Hold) { u.lost++ },
	}
	if len(victim.Freezes)+len(writer.Freezes) == 0 {
		found.span = func(*track.Hold) (from, to int64) { return u.overlap(victim, writer) }
	}
	u.tally.conflict(found)
}

func (u *updates) tell(victim, writer *track.Hold) story {
	first, second := u.who(victim.Owner), u.who(writer.Owner)
	so := story{
		summary: fmt.Sprintf("%s would overwrite an update that %s made under %s", second, first, quote(writer.Key.Name)),
		key:     writer.Key, from: max(victim.Start.Time, writer.Start.Time), to: victim.End.Time,
		spans: []Span{u.holding(victim), u.holding(writer)},
		moral: []string{fmt.Sprintf("%s read before %s wrote, and no higher token stops its write", second, first)},
	}
	for _, h := range []*track.Hold{victim, writer} {
		if so.moments = append(so.moments, u.holdMoments(h)...); h.How == track.Open {
			so.moments[len(so.moments)-1] = moment{h.End, u.who(h.Owner) + " resumes from its freeze, and writes"}
		}
	}
	return so
}
