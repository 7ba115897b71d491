package queue

import (
	"context"
	"fmt"
	"time"

	goredis "github.com/redis/go-redis/v9"

	"lockbench/lock/redis/internal/session"
)

// longestSubscribe bounds one try to subscribe again, which Close must wait for.
const longestSubscribe = 5 * time.Second

// Subscription is one connection on which wake-ups arrive.
type Subscription interface {
	// Broken is closed when the connection has ended.
	Broken() <-chan struct{}
	// Ping returns nil if all that was published before the call has been heard.
	Ping() error
	Close()
}

// Subscriber opens a Subscription that calls hear with each message.
type Subscriber func(ctx context.Context, s *session.Session, channel string, hear func(string)) (Subscription, error)

// Subscribe is the Subscriber. Once the server has confirmed, it calls hear with
// an empty message, which stands for all that were missed.
func Subscribe(ctx context.Context, s *session.Session, channel string, hear func(string)) (Subscription, error) {
	subscription, err := s.Subscribe(ctx, func(p *goredis.PubSub) error { return p.Subscribe(ctx, channel) }, hear)
	if err != nil {
		return nil, fmt.Errorf("subscribe to %s: %w", channel, err)
	}
	hear("")
	return subscription, nil
}

// listen keeps the client subscribed for the life of the session.
func (s *Server) listen(ctx context.Context, subscribe Subscriber) error {
	subscription, err := subscribe(ctx, s.Session, s.channel(s.id), s.wake)
	if err != nil {
		return err
	}
	s.Go(func() {
		life, end := s.Within(context.Background())
		defer end()
		for {
			if err == nil {
				s.attend(subscription)
			}
			if s.Sleep(life, s.Backoff()) != nil {
				return
			}
			try, cancel := context.WithTimeout(life, min(s.Lease, longestSubscribe))
			subscription, err = subscribe(try, s.Session, s.channel(s.id), s.wake)
			cancel()
		}
	})
	return nil
}

// attend closes the subscription when it fails or the session ends. A client
// that is not waiting has nothing to miss, and sends no pings.
func (s *Server) attend(subscription Subscription) {
	defer subscription.Close()
	pings := time.NewTicker(2 * s.Beat())
	defer pings.Stop()
	for {
		select {
		case <-pings.C:
			if s.waiting() && subscription.Ping() != nil {
				return
			}
		case <-subscription.Broken():
			return
		case <-s.Closed():
			return
		}
	}
}
