package driver

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
)

// call is a request that awaits its answer.
type call struct {
	id     uint64
	op     operation
	answer chan reply
}

// send numbers a request and queues it. An acquire brings its future hold,
// because a loss may be told before the grant.
func (p *Process) send(r request, h *hold) call {
	p.mu.Lock()
	defer p.mu.Unlock()
	// Acquires alone have odd IDs. That tells a harmless notice about a hold
	// long gone from one with a wrong ID, with no record of old holds.
	p.serial += 2
	r.ID = p.serial
	if h != nil {
		r.ID--
		h.id = r.ID
		p.holds[r.ID] = h
	}
	c := call{id: r.ID, op: r.Op, answer: make(chan reply, 1)}
	p.calls[r.ID] = c
	p.requests.add(r)
	return c
}

// unanswered counts the requests of one kind that are.
func (p *Process) unanswered(op operation) (n int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, c := range p.calls {
		if c.op == op {
			n++
		}
	}
	return n
}

// await may be called again after the context ends.
func (p *Process) await(ctx context.Context, c call) (reply, error) {
	select {
	case answer := <-c.answer:
		return answer, nil
	case <-ctx.Done():
		return reply{}, ctx.Err()
	case <-p.done:
		return reply{}, p.ended()
	}
}

func (p *Process) readReplies(stdout io.Reader) {
	lines := scanLines(stdout)
	for lines.Scan() {
		line := bytes.TrimSpace(bytes.TrimPrefix(lines.Bytes(), []byte("\ufeff")))
		if len(line) == 0 {
			continue
		}
		if err := p.deliver(line); err != nil {
			p.fail(fmt.Sprintf("%v: %.300q", err, p.stderr.secrets.Blank(string(line))))
			return
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		p.fail(fmt.Sprintf("it printed a line of over %d bytes", maxLine))
	}
}

// deliver passes one line on, or says what is wrong with it.
func (p *Process) deliver(line []byte) error {
	var r reply
	if json.Unmarshal(line, &r) != nil || r.Type == "" || r.ID == 0 {
		return errors.New("it printed something other than a reply on standard output")
	}
	if _, err := r.token(); err != nil {
		return errors.New("it sent a token that is not a whole number from 0 to 2^64-1")
	}
	if r.Type == typePong && r.Version != Version {
		return fmt.Errorf("its pong does not give version %d of the protocol", Version)
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	if p.killed {
		return nil
	}
	if r.Type == typeLost {
		if r.ID%2 == 0 || r.ID > p.serial {
			return errors.New("it reported a loss under an id that no acquire had")
		}
		if h, ok := p.holds[r.ID]; ok {
			delete(p.holds, r.ID)
			close(h.lost)
		}
		return nil
	}
	c, ok := p.calls[r.ID]
	if !ok {
		return errors.New("it answered out of turn, as no request with this id is waiting")
	}
	if !r.Type.answers(c.op) {
		return fmt.Errorf("it gave an answer that does not fit %s", c.op)
	}
	delete(p.calls, r.ID)
	c.answer <- r
	return nil
}

func (r reply) token() (uint64, error) {
	if r.Token == "" {
		return 0, nil
	}
	return strconv.ParseUint(string(r.Token), 10, 64)
}
