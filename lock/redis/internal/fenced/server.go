package fenced

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync"
	"time"

	goredis "github.com/redis/go-redis/v9"

	"lockbench/lock"
	"lockbench/lock/redis/internal/session"
)

// Server is the Store in Redis: Lua scripts, and one pub/sub channel a client.
type Server struct {
	*session.Session
	channel string
	// epoch is the zero of this client's stamps, which Redis only echoes.
	epoch time.Time

	mu      sync.Mutex
	waiting map[string]chan Grant // by claim ID
}

// Open connects, and returns once the client would hear of a grant.
func Open(ctx context.Context, config lock.Config) (*Server, error) {
	base, err := session.Open(ctx, config)
	if err != nil {
		return nil, err
	}
	s := &Server{Session: base, channel: base.Name("client", rand.Text()), epoch: time.Now(), waiting: map[string]chan Grant{}}
	if err := s.ListenTo(ctx, s.channel, s.hear); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// Notices implements Store.
func (s *Server) Notices(claim Claim) (<-chan Grant, func()) {
	notices := make(chan Grant, 1)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.waiting[claim.ID] = notices
	return notices, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.waiting, claim.ID)
	}
}

// hear may drop a notice if another is unread, as that one leads to an Ask.
func (s *Server) hear(message string) {
	var (
		id    string
		token uint64
		stamp time.Duration
	)
	_, err := fmt.Sscan(message, &id, &token, &stamp)
	s.mu.Lock()
	defer s.mu.Unlock()
	if err == nil {
		session.Offer(s.waiting[id], Grant{Token: token, Asked: s.epoch.Add(stamp)})
		return
	}
	for _, notices := range s.waiting {
		session.Offer(notices, Grant{})
	}
}

// Record is what the server keeps of a waiting claim that asks at that time.
func (s *Server) Record(asked time.Time) string {
	return fmt.Sprintf("%d %s", asked.Sub(s.epoch), s.channel)
}

// Run runs a script made by NewScript. The arguments start at ARGV[4].
func (s *Server) Run(ctx context.Context, script *goredis.Script, claim Claim, args ...any) *goredis.Cmd {
	keys := []string{s.Name("lock", claim.Key), s.Name("queue", claim.Key), s.Name("token", claim.Key)}
	return script.Run(ctx, s.Client, keys, append([]any{claim.ID, s.Lease.Milliseconds(), s.Name("claim", "")}, args...)...)
}

// Ask implements Store.
func (s *Server) Ask(ctx context.Context, claim Claim) (Answer, error) {
	asked := time.Now()
	reply, err := s.Run(ctx, askScript, claim, s.Record(asked), s.Name("left", claim.ID)).Int64Slice()
	if err != nil {
		return Answer{}, err
	}
	if len(reply) != 2 || reply[1] < 0 {
		// Someone else has written to our keys. Only they can mend that.
		return Answer{Wait: s.Beat()}, nil
	}
	// Redis expires a key in the millisecond after its time to live reaches 0.
	return Answer{Grant{Token: uint64(reply[0]), Asked: asked}, time.Duration(reply[1]+1) * time.Millisecond}, nil
}

// Renew implements Store.
func (s *Server) Renew(ctx context.Context, claim Claim) (bool, error) {
	return s.Run(ctx, renewScript, claim).Bool()
}

// Leave implements Store.
func (s *Server) Leave(ctx context.Context, claim Claim) (bool, error) {
	if claim.Unanswered {
		return s.Run(ctx, leaveScript, claim, s.Name("left", claim.ID), s.Memory().Milliseconds()).Bool()
	}
	return s.Run(ctx, leaveScript, claim).Bool()
}
