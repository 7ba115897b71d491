package session

import (
	"context"
	"errors"
	"net"
	"slices"
	"sync"

	goredis "github.com/redis/go-redis/v9"
)

// mostRedirects allows for one node that has yet to hear of a failover.
const mostRedirects = 3

type dialFunc = func(ctx context.Context, network, addr string) (net.Conn, error)

// shard keeps a plain client with the primary of a cluster that has the session's one
// slot. go-redis's own client for clusters sends a request again after a timeout, which
// only a recipe may, and has no timeouts for single requests.
//
// Any node tells who that primary is, by a redirect. So after a failure it is enough
// to dial the next.
type shard struct {
	connect dialFunc

	mu    sync.Mutex
	addrs []string
	// at is the node to dial, and moves counts how often that has changed.
	at, moves int
	conns     map[net.Conn]string
}

func newShardClient(opts *goredis.Options, addrs []string) *goredis.Client {
	s := &shard{connect: opts.Dialer, addrs: slices.Clone(addrs), conns: map[net.Conn]string{}}
	opts.Dialer = s.dial
	client := goredis.NewClient(opts)
	client.AddHook(s)
	return client
}

func (s *shard) current() (addr string, moves int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.addrs[s.at], s.moves
}

func (s *shard) dial(ctx context.Context, network, _ string) (net.Conn, error) {
	addr, moves := s.current()
	conn, err := s.connect(ctx, network, addr)
	if err != nil {
		s.learn(moves, err)
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.conns[conn] = addr
	return conn, nil
}

// learn takes in how a request has ended that began after so many moves, and says
// whether it was redirected, and so had no effect.
func (s *shard) learn(moves int, err error) (redirected bool) {
	if err == nil {
		return false
	}
	primary, redirected := goredis.IsMovedError(err)
	down := goredis.IsClusterDownError(err)
	_, answered := errors.AsType[goredis.Error](err)
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case redirected:
		if !slices.Contains(s.addrs, primary) {
			s.addrs = append(s.addrs, primary)
		}
		s.at = slices.Index(s.addrs, primary)
	case answered && !down, errors.Is(err, net.ErrClosed):
		return false
	case moves == s.moves: // or else another request has met the same failure first
		s.at = (s.at + 1) % len(s.addrs)
	}
	s.moves++
	// go-redis would go on using a connection that has brought an answer.
	for conn, addr := range s.conns {
		if answered && addr != s.addrs[s.at] {
			_ = conn.Close()
			delete(s.conns, conn)
		}
	}
	return redirected
}

// DialHook is not used, as a subscription's connections do not pass it.
func (*shard) DialHook(next goredis.DialHook) goredis.DialHook { return next }

// ProcessHook follows redirects.
func (s *shard) ProcessHook(next goredis.ProcessHook) goredis.ProcessHook {
	return func(ctx context.Context, cmd goredis.Cmder) error {
		for redirects := 0; ; redirects++ {
			_, moves := s.current()
			if err := next(ctx, cmd); !s.learn(moves, err) || redirects == mostRedirects {
				return err
			}
		}
	}
}

// ProcessPipelineHook sends nothing again, as a part of it may have had effect.
func (s *shard) ProcessPipelineHook(next goredis.ProcessPipelineHook) goredis.ProcessPipelineHook {
	return func(ctx context.Context, cmds []goredis.Cmder) error {
		_, moves := s.current()
		err := next(ctx, cmds)
		s.learn(moves, err)
		return err
	}
}

// findShard sends requests with a key until one reaches the primary.
func (s *Session) findShard(ctx context.Context, nodes int) (err error) {
	for range nodes + mostRedirects {
		_, err = Await(ctx, s, func() (int64, error) { return s.patient[0].Exists(ctx, s.Name("slot", "")).Result() })
		if err == nil || Refused(err) || ctx.Err() != nil {
			break
		}
	}
	return err
}
