package session

import (
	"context"
	"errors"

	goredis "github.com/redis/go-redis/v9"
)

var errNoPong = errors.New("a ping of the subscription got no answer")

// Subscription is one pub/sub connection. Unlike that of Listen it is not
// restored when it breaks, and its owner can find out that it has gone silent.
type Subscription struct {
	session *Session
	pubsub  *goredis.PubSub
	// noRedial has ended. go-redis reads and writes regardless, but cannot dial
	// with it to replace a broken connection behind our back.
	noRedial context.Context
	pongs    chan bool
	broken   chan struct{}
}

// Subscribe opens a connection that calls hear with each message. The greeting
// is its first command, such as SUBSCRIBE. It returns once that has been answered.
func (s *Session) Subscribe(
	ctx context.Context, greet func(*goredis.PubSub) error, hear func(message string),
) (*Subscription, error) {
	ended, end := context.WithCancel(context.Background())
	end()
	sub := &Subscription{
		session: s, pubsub: s.patient[0].Subscribe(ended), noRedial: ended,
		pongs: make(chan bool, 1), broken: make(chan struct{}),
	}
	err := s.confirm(ctx, sub.pubsub, greet)
	if err == nil && !s.Go(func() { sub.relay(hear) }) {
		err = goredis.ErrClosed
	}
	if err != nil {
		s.Go(sub.Close) // it waits for a handshake that is under way
		return nil, err
	}
	return sub, nil
}

func (sub *Subscription) relay(hear func(message string)) {
	defer close(sub.broken)
	for {
		event, err := sub.pubsub.Receive(sub.noRedial)
		if err != nil {
			return
		}
		switch event := event.(type) {
		case *goredis.Message:
			hear(event.Payload)
		case *goredis.Pong:
			Offer(sub.pongs, true)
		}
	}
}

// Broken is closed when the connection has ended.
func (sub *Subscription) Broken() <-chan struct{} { return sub.broken }

// Ping gives the server a beat to answer. After an error, close the subscription.
func (sub *Subscription) Ping() error {
	if err := sub.pubsub.Ping(sub.noRedial); err != nil {
		return err
	}
	answered, err := Receive(context.Background(), sub.session, sub.pongs, sub.session.Beat())
	if err == nil && !answered {
		return errNoPong
	}
	return err
}

// Close ends the connection.
func (sub *Subscription) Close() { _ = sub.pubsub.Close() } // fails only if it was broken already
