package session

import (
	"context"

	goredis "github.com/redis/go-redis/v9"
)

// Listen opens a pub/sub connection for the life of the session, and calls hear
// with each message. It also calls hear, with an empty message, whenever a
// subscription has begun or been restored: messages before that were missed.
func (s *Session) Listen(hear func(message string)) *goredis.PubSub {
	pubsub := s.Client.Subscribe(s.life)
	s.Go(func() {
		<-s.Closed()
		_ = pubsub.Close()
	})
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
	return pubsub
}

// Offer sends a value unless the channel is full.
func Offer[T any](to chan<- T, value T) {
	select {
	case to <- value:
	default:
	}
}
