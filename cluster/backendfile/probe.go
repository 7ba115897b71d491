package backendfile

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"time"

	"lockbench/cluster"
)

// probe is a question to a node: a command to run, or else bytes to send to its port for clients.
type probe struct {
	run  command
	send string
	// expect is a pattern that the answer must match, and reject one that it must not.
	expect, reject template
}

// probes must all hold.
type probes []probe

func (ps probes) commands() (commands []command) {
	for _, p := range ps {
		commands = append(commands, p.run)
	}
	return commands
}

// target is a node to ask.
type target struct {
	cluster.Endpoint
	values values
	// run is nil for a server of the user's that the file does not name, where it has no place to run.
	run func(context.Context, command) ([]byte, error)
}

func (s *service) target(at cluster.Endpoint) target {
	t := target{Endpoint: at}
	if at.Host != nil {
		t.values = s.placed(at.Host.Placement)
		t.run = func(ctx context.Context, c command) ([]byte, error) {
			return at.Host.Exec(ctx, c.located(t.values, at.Host.Programs))
		}
	} else if i := slices.Index(s.servers, server{at.Node.Name, at.Addr}); i >= 0 {
		t.values = identity(at.Node.Name, i, len(s.servers), at.Addr)
		t.run = func(ctx context.Context, c command) ([]byte, error) { return s.runHere(ctx, c.fill(t.values)) }
	}
	return t
}

// ask returns what a group named version has matched, if there is one.
func (ps probes) ask(ctx context.Context, node target) (version string, _ error) {
	for _, p := range ps {
		if p.run != nil && node.run == nil {
			continue
		}
		told, err := p.ask(ctx, node)
		if err != nil {
			return "", err
		}
		version = cmp.Or(version, told)
	}
	return version, nil
}

func (p probe) ask(ctx context.Context, node target) (version string, err error) {
	expect, expectErr := p.expect.pattern(node.values)
	reject, rejectErr := p.reject.pattern(node.values)
	if err := errors.Join(expectErr, rejectErr); err != nil {
		return "", err
	}
	var answer []byte
	if p.run != nil {
		answer, err = node.run(ctx, p.run)
	} else {
		answer, err = p.talk(ctx, node, expect)
	}
	if err != nil {
		return "", err
	}
	match := expect.FindSubmatch(answer)
	if match == nil {
		return "", fmt.Errorf("its answer %.200q does not match %s", bytes.TrimSpace(answer), expect)
	}
	if p.reject != "" && reject.Match(answer) {
		return "", fmt.Errorf("its answer has %.200q, which matches %s", reject.Find(answer), reject)
	}
	if group := expect.SubexpIndex("version"); group > 0 {
		version = string(match[group])
	}
	return version, nil
}

const (
	// answerTimeout allows for commands that go through docker, kubectl or ssh on a loaded machine.
	answerTimeout = 10 * time.Second
	// A server keeps the connection open, so an answer that is not known to be whole ends with a silence.
	silence        = 100 * time.Millisecond
	maxAnswerBytes = 1 << 20
)

// talk returns an answer of at least one byte: a frozen server still accepts connections.
func (p probe) talk(ctx context.Context, node target, pattern *regexp.Regexp) ([]byte, error) {
	conn, err := node.Dial(ctx)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	_, err = io.WriteString(conn, p.send)
	var answer []byte
	for chunk := make([]byte, 32<<10); err == nil && len(answer) < maxAnswerBytes; {
		var n int
		n, err = conn.Read(chunk)
		if answer = append(answer, chunk[:n]...); p.reject == "" && pattern.Match(answer) {
			break
		}
		err = errors.Join(err, conn.SetReadDeadline(time.Now().Add(silence)))
	}
	if len(answer) == 0 {
		return nil, fmt.Errorf("no answer: %w", cmp.Or(context.Cause(ctx), err))
	}
	return answer, nil
}
