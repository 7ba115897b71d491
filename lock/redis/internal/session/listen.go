package session

import (
	"context"
	"fmt"

	goredis "github.com/redis/go-redis/v9"
)

// Listen opens a pub/sub connection for the life of the session, and calls hear
// with each message. It also calls hear, with an empty message, whenever a
// subscription has begun or been restored: messages before that were missed.
func (s *Session) Listen(hear func(message string)) *goredis.PubSub {
	pubsub := s.newPubSub()
	s.relay(pubsub, hear)
	return pubsub
}

// ListenTo is Listen for one channel. It returns once the server has confirmed
// the subscription, or with its refusal.
func (s *Session) ListenTo(ctx context.Context, channel string, hear func(message string)) error {
	pubsub := s.newPubSub()
	err := s.confirm(ctx, pubsub, func(p *goredis.PubSub) error { return p.Subscribe(ctx, channel) })
	if err != nil {
		return fmt.Errorf("subscribe to %s: %w", channel, err)
	}
	s.relay(pubsub, hear)
	return nil
}

// confirm sends a connection's first command, and waits for the answer.
func (s *Session) confirm(ctx context.Context, pubsub *goredis.PubSub, greet func(*goredis.PubSub) error) error {
	_, err := Await(ctx, s, func() (struct{}, error) {
		err := greet(pubsub)
		if err == nil {
			_, err = pubsub.ReceiveTimeout(ctx, patience(s.Lease))
		}
		return struct{}{}, err
	})
	return err
}

func (s *Session) newPubSub() *goredis.PubSub {
	pubsub := s.patient[0].Subscribe(s.life)
	s.Go(func() {
		<-s.Closed()
		_ = pubsub.Close()
	})
	return pubsub
}

func (s *Session) relay(pubsub *goredis.PubSub, hear func(message string)) {
	s.Go(func() {
		for {
			event, err := pubsub.Receive(s.life)
			if err != nil && s.Sleep(context.Background(), s.Backoff()) != nil {
				return
			}
			switch event := event.(type) {
			case *goredis.Message:
				hear(event.Payload)
			case *goredis.Subscription:
				if event.Kind == "subscribe" {
					hear("")
				}
			}
		}
	})
}

// Offer sends a value unless the channel is full.
func Offer[T any](to chan<- T, value T) {
	select {
	case to <- value:
	default:
	}
}
