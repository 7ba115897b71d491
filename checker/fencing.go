package checker

import (
	"fmt"
	"slices"

	"lockbench/checker/model"
	"lockbench/history/track"
)

// maxRecent bounds the grants remembered for a frozen waiter. Tokens rise, so the
// one that its own could equal is among the first.
const maxRecent = 1 << 14

// tokens asks whether each grant's token is what the model demands.
type tokens struct {
	*scope
	tally *tally
	keys  track.Table[fence]
	// latest is the last grant of any key that had a token.
	latest *track.Hold
}

// fence is the tokens of one key.
type fence struct {
	highest *track.Hold
	// recent has the grants since just before a freeze. A grant that the freeze held
	// up may be older than the highest, but must not share a token with any of them.
	recent []*track.Hold
}

// watchTokens compares them within each library of a mix.
func watchTokens(s *scope, t *tally) func(*Report) {
	libraries, given := map[string]*tokens{}, false
	s.Watch(track.Watcher{Granted: func(g track.Grant) {
		if given = given || g.Token != 0; !given {
			return
		}
		name := s.Trial.Side(g.Owner).Name
		c := libraries[name]
		if c == nil {
			c = &tokens{scope: s, tally: t}
			libraries[name] = c
		}
		c.granted(g)
	}})
	return func(*Report) {
		if s.model.Token(nil, model.Claim{}) == model.AnyToken {
			t.skipped = "the model " + s.model.Name + " needs no tokens"
		} else if !given {
			t.skipped = "no grant has a token, and no update was lost"
		}
	}
}

func (c *tokens) granted(g track.Grant) {
	if g.Token == 0 && c.latest == nil {
		return
	}
	f, rule := c.keys.At(g.Key.Index), c.model.Token(g.Key.Claims, g.Claim)
	if g.Token == 0 {
		// A trial has one lock, but each key of a log may be of another kind.
		if before := f.highest; rule == model.HigherToken && before != nil {
			c.missing(before, g.Hold)
		} else if rule == model.HigherToken && c.Trial != nil {
			c.missing(c.latest, g.Hold)
		}
		return
	}
	c.latest = g.Hold
	c.remember(f)
	switch entered := enteredAgain(g, rule); {
	case entered != nil: // not the highest, which may be a successor's if the holder was frozen
		if !rule.Allows(entered.Token, g.Token) {
			c.tally.violation(func() story { return c.tell(entered, g.Hold, keepsToken) })
		}
	case f.highest == nil:
		f.highest = g.Hold
	case !rule.Allows(f.highest.Token, g.Token):
		c.outOfOrder(f, g.Hold, rule)
		if len(g.Freezes) == 0 { // so that one fall is one finding
			f.highest = g.Hold
		}
	case g.Token > f.highest.Token:
		f.highest = g.Hold
	}
}

const keepsToken = "a holder that enters again must keep its token"

// enteredAgain returns the hold whose token a grant must keep, if there is one.
func enteredAgain(g track.Grant, rule model.TokenRule) (first *track.Hold) {
	if rule != model.SameToken {
		return nil
	}
	for _, h := range g.Key.Holds {
		if h.Claim == g.Claim && h.Token != 0 && (first == nil || compareStamps(h.Start, first.Start) < 0) {
			first = h
		}
	}
	return first
}

func (c *tokens) remember(f *fence) {
	switch thawedLately := c.Now.Time <= c.HealedAt+c.bound(); {
	case !c.Frozen() && !thawedLately:
		f.recent = nil
	case c.Frozen() && f.highest != nil && len(f.recent) < maxRecent:
		f.recent = append(f.recent, f.highest)
	}
}

func (c *tokens) outOfOrder(f *fence, h *track.Hold, rule model.TokenRule) {
	before := f.highest
	if len(h.Freezes) > 0 {
		if i := slices.IndexFunc(f.recent, func(other *track.Hold) bool { return other.Token == h.Token }); i >= 0 {
			before = f.recent[i]
		}
	}
	moral := "a token must be higher than that of the grant before it"
	if rule == model.SameToken {
		moral = keepsToken
	}
	found := &conflict{
		hold: h, rivals: []*track.Hold{before}, ofGrants: true,
		tell: func([]*track.Hold) story { return c.tell(before, h, moral) },
	}
	// A late stamp can put grants out of order, but cannot make tokens equal.
	if h.Token < before.Token && h.Owner != before.Owner {
		found.span = func(*track.Hold) (from, to int64) { return before.Start.Time, h.Start.Time }
	}
	c.tally.conflict(found)
}

func (c *tokens) missing(before, h *track.Hold) {
	c.tally.violation(func() story { return c.tell(before, h, "with no token, a resource cannot tell it from a stale holder") })
}

func (c *tokens) tell(before, h *track.Hold, moral string) story {
	token := fmt.Sprint("token ", h.Token)
	if h.Token == 0 {
		token = "no token"
	}
	return story{
		summary: fmt.Sprintf("%s was granted %s with %s, after %s with token %d",
			c.who(h.Owner), quote(h.Key.Name), token, c.who(before.Owner), before.Token),
		key: h.Key, from: before.Start.Time, to: h.Start.Time,
		spans:   []Span{c.holding(before), c.holding(h)},
		moments: []moment{c.grantMoment(before), c.grantMoment(h)},
		moral:   []string{moral},
	}
}
