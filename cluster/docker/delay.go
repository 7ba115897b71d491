package docker

import (
	"bufio"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/moby/moby/api/pkg/stdcopy"
	"github.com/moby/moby/client"

	"lockbench/cluster"
	"lockbench/internal/parallel"
)

//go:embed delay.pl
var delayProgram string

// logGroup is where the packet filter hands packets to delayProgram.
const logGroup = "1"

func (n *nodes) Slow(ctx context.Context, delay time.Duration) (bool, error) {
	if !n.options.Linked() {
		return false, cluster.ErrNotPartitionable
	}
	before := n.slow
	n.slow = delay
	held := make([]bool, len(n.containers))
	err := parallel.Each(n.containers, func(i int) (err error) {
		c := n.containers[i]
		if held[i], err = n.delayInput(ctx, c, n.options.Latency+delay); err != nil {
			return fmt.Errorf("delay the packets to %s: %w", c.spec.Name, err)
		}
		return nil
	})
	return before > 0 && slices.Contains(held, true), err
}

// delayInput delays what a node receives from the others, and says whether the
// delay before has held anything. With no delay, packets take their usual way.
func (n *nodes) delayInput(ctx context.Context, c *node, delay time.Duration) (held bool, err error) {
	if c.delayer == nil {
		if delay == 0 {
			return false, nil
		}
		if c.delayer, err = n.startDelayer(ctx, c); err != nil {
			return false, err
		}
	}
	if held, err = c.delayer.set(ctx, delay); err != nil || c.diverted == (delay > 0) {
		return held, err
	}
	rules := "delete table ip delay"
	if delay > 0 {
		// A packet comes back through loopback, and meets a partition both times.
		rules = inputRule("delay", 1, n.containers, `iifname != "lo" ip protocol tcp log group `+logGroup+" drop")
	}
	if _, err = n.nft(ctx, c, rules); err == nil {
		c.diverted = delay > 0
	}
	return held, err
}

// delayer is delayProgram, running in a node's network until the cluster closes.
type delayer struct {
	input   io.Writer
	answers chan bool // closed when it has ended
	err     error     // set before that
}

func (n *nodes) startDelayer(ctx context.Context, c *node) (*delayer, error) {
	created, err := n.engine.ExecCreate(ctx, c.holder, client.ExecCreateOptions{
		User: "0", Cmd: []string{"perl", "-e", delayProgram, logGroup},
		AttachStdin: true, AttachStdout: true, AttachStderr: true,
	})
	if err != nil {
		return nil, err
	}
	stream, err := n.engine.ExecAttach(ctx, created.ID, client.ExecAttachOptions{})
	if err != nil {
		return nil, err
	}
	context.AfterFunc(n.watchCtx, stream.Close)
	d := &delayer{input: stream.Conn, answers: make(chan bool)}
	output, merged := io.Pipe()
	n.watching.Go(func() {
		_, err := stdcopy.StdCopy(merged, merged, stream.Reader)
		merged.CloseWithError(err)
	})
	n.watching.Go(func() {
		defer close(d.answers)
		defer output.Close()
		complaints := d.read(n.watchCtx, output)
		d.err = fmt.Errorf("the program that delays packets to %s has ended: %q", c.spec.Name, complaints)
		if n.watchCtx.Err() == nil {
			n.report(d.err) // without it the node may hear nobody
		}
	})
	return d, nil
}

// read passes on the answers until the output ends, and returns all else in it.
func (d *delayer) read(ctx context.Context, output io.Reader) string {
	var complaints []string
	for lines := bufio.NewScanner(output); lines.Scan(); {
		held, err := strconv.Atoi(lines.Text())
		if err != nil {
			complaints = append(complaints, lines.Text())
			continue
		}
		select {
		case d.answers <- held > 0:
		case <-ctx.Done():
		}
	}
	return strings.Join(complaints, "; ")
}

func (d *delayer) set(ctx context.Context, delay time.Duration) (held bool, err error) {
	// An answer that nobody waited for would be taken for the next one.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	_, err = fmt.Fprintln(d.input, delay.Seconds())
	select {
	case held, running := <-d.answers:
		if !running {
			return false, d.err
		}
		return held, nil
	case <-ctx.Done():
		return false, errors.Join(err, ctx.Err())
	}
}
