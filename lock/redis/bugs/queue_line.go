package bugs

import (
	"context"
	"regexp"
	"time"

	goredis "github.com/redis/go-redis/v9"

	"lockbench/lock/redis/internal/fenced"
	"lockbench/lock/redis/internal/queue"
)

// The bugs in this file get the line wrong: its names, its order or its times.

var rankByTimeScript = queue.NewScript(`next_rank = function() return now end`)

var callersClockScript = queue.NewScript(`now = tonumber(ARGV[#ARGV])`)

// callersClock sends the time with each request.
type callersClock struct{ queue.Script }

func (s callersClock) Run(ctx context.Context, c goredis.Scripter, keys []string, args ...any) *goredis.Cmd {
	return s.Script.Run(ctx, c, keys, append(args, time.Now().UnixMilli())...)
}

var popScript = queue.NewScript(`
function operations.pop()
	if first() then remove(first()) end
	return 1
end
`)

// releaseUnchecked takes a holder to be first in line still.
type releaseUnchecked struct{ *queue.Server }

func newReleaseUnchecked(s *queue.Server) fenced.Store { return releaseUnchecked{s} }

func (s releaseUnchecked) Leave(ctx context.Context, claim fenced.Claim) (bool, error) {
	if claim.Token == 0 {
		return s.Server.Leave(ctx, claim) // a waiter that gives up
	}
	return s.Do(ctx, "pop", claim)
}

// oneID leaves only the client's name to tell places apart. It does without
// tombstones, which would turn away that client's later claims.
func oneID(claim fenced.Claim) fenced.Claim {
	claim.ID, claim.Unanswered = "owner", false
	return claim
}

var punctuation = regexp.MustCompile(`[[:punct:]]`)

func plainKey(claim fenced.Claim) fenced.Claim {
	claim.Key = punctuation.ReplaceAllString(claim.Key, "_")
	return claim
}

// renamed changes each claim on its way to the server.
type renamed struct {
	store  fenced.Store
	rename func(fenced.Claim) fenced.Claim
}

func renaming(rename func(fenced.Claim) fenced.Claim) func(*queue.Server) fenced.Store {
	return func(s *queue.Server) fenced.Store { return renamed{s, rename} }
}

func (r renamed) Notices(claim fenced.Claim) (<-chan fenced.Grant, func()) {
	return r.store.Notices(r.rename(claim))
}

func (r renamed) Ask(ctx context.Context, claim fenced.Claim) (fenced.Answer, error) {
	return r.store.Ask(ctx, r.rename(claim))
}

func (r renamed) Renew(ctx context.Context, claim fenced.Claim) (bool, error) {
	return r.store.Renew(ctx, r.rename(claim))
}

func (r renamed) Leave(ctx context.Context, claim fenced.Claim) (bool, error) {
	return r.store.Leave(ctx, r.rename(claim))
}
