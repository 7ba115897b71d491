package backendfile

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/kballard/go-shellquote"

	"lockbench/cluster"
	"lockbench/internal/child"
	"lockbench/internal/parallel"
)

// control faults the user's servers with the user's commands.
type control struct {
	*operator
	cluster *cluster.Cluster
	options cluster.Options

	mu sync.Mutex
	// debts are the faults that may be in force, oldest first.
	debts []debt
}

// debt is a heal that is owed. It is noted before the fault's command runs, as one
// that fails may have done half its work, and is paid only by a heal that succeeds.
type debt struct {
	fault *fault
	node  int
	// guard heals if the harness is killed.
	guard *child.Cleanup
}

const (
	healTimeout = time.Minute
	guardScript = `warning=$1; cd "$2" && shift 2 && "$@" >&2 || printf 'bench: %s\n' "$warning" >&2`
)

func (c *control) Pause(ctx context.Context, node int) error   { return c.inflict(ctx, &c.pause, node) }
func (c *control) Resume(ctx context.Context, node int) error  { return c.undo(ctx, &c.pause, node) }
func (c *control) Kill(ctx context.Context, node int) error    { return c.inflict(ctx, &c.kill, node) }
func (c *control) Restart(ctx context.Context, node int) error { return c.undo(ctx, &c.kill, node) }

// Partition takes the edges of Topology.Isolate, for one node after another. Their order
// tells which node is meant, where to isolate another would cut the same edges.
func (c *control) Partition(ctx context.Context, edges []cluster.Edge) error {
	var nodes []int
	for left := slices.Clone(edges); len(left) > 0; {
		node := left[0].From
		around := c.cluster.Topology().Isolate(node)
		if slices.ContainsFunc(around, func(edge cluster.Edge) bool { return !slices.Contains(edges, edge) }) {
			return errors.New("the command cut can only isolate whole nodes")
		}
		nodes = append(nodes, node)
		left = slices.DeleteFunc(left, func(edge cluster.Edge) bool { return edge.From == node || edge.To == node })
	}
	for _, node := range nodes {
		if err := c.inflict(ctx, &c.cut, node); err != nil {
			return err
		}
	}
	return nil
}

// Heal takes no command's word that it has cut anything: each node must show it.
func (c *control) Heal(ctx context.Context) (blocked bool, err error) {
	cuts := slices.DeleteFunc(c.owed(), func(d debt) bool { return d.fault != &c.cut })
	unseen := parallel.Each(cuts, func(i int) error { return c.confirmCut(ctx, cuts[i].node) })
	for _, d := range slices.Backward(cuts) {
		err = errors.Join(err, c.undo(ctx, d.fault, d.node))
	}
	return len(cuts) > 0 && unseen == nil, err
}

func (c *control) confirmCut(ctx context.Context, node int) error {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	if c.isCut != nil {
		_, err := c.isCut.ask(ctx, c.node(node))
		return err
	}
	if _, err := c.cluster.Status(ctx, node); err == nil {
		return errors.New("it is still ready")
	}
	return nil
}

func (*control) Slow(context.Context, time.Duration) (bool, error) {
	return false, fmt.Errorf("slow the links between your own servers: %w", errors.ErrUnsupported)
}

func (*control) SetClock(context.Context, int, time.Duration) error {
	return fmt.Errorf("set the clock of your own server: %w", errors.ErrUnsupported)
}

// Close runs every heal that is owed, the latest first, also one that has failed before.
func (c *control) Close() (err error) {
	for _, d := range slices.Backward(c.owed()) {
		ctx, cancel := context.WithTimeout(context.Background(), healTimeout)
		if failure := c.undo(ctx, d.fault, d.node); failure != nil {
			err = errors.Join(err, failure, errors.New(c.warning(d.fault, d.node)))
			c.forget(d.fault, d.node)
		}
		cancel()
	}
	return err
}

func (c *control) inflict(ctx context.Context, f *fault, node int) error {
	if f.do == nil {
		return fmt.Errorf("%s has no command %s", c.path, f.key)
	}
	args := append([]string{c.warning(f, node), c.dir}, f.undo.fill(c.node(node).values)...)
	guard, err := child.StartCleanupTelling(os.Stderr, guardScript, args...)
	if err != nil {
		return err
	}
	c.mu.Lock()
	c.debts = append(c.debts, debt{f, node, guard})
	c.mu.Unlock()
	return c.run(ctx, f.key, f.do, node)
}

func (c *control) undo(ctx context.Context, f *fault, node int) error {
	err := c.run(ctx, f.undoKey, f.undo, node)
	if err == nil {
		c.forget(f, node)
	}
	return err
}

func (c *control) owed() []debt {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.debts)
}

func (c *control) forget(f *fault, node int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.debts = slices.DeleteFunc(c.debts, func(d debt) bool {
		if d.fault != f || d.node != node {
			return false
		}
		d.guard.Cancel()
		return true
	})
}

func (c *control) warning(f *fault, node int) string {
	at := c.node(node)
	line, _ := public(f.undo.fill(at.values), nil)
	return fmt.Sprintf("NOT HEALED: your server %s may still be under %s, as %s failed. Run this by hand:\n  cd %s && %s",
		at.Node.Name, f.key, f.undoKey, shellquote.Join(c.dir), line)
}

func (c *control) node(node int) target { return c.target(c.cluster.Endpoint(node)) }

// run keeps a record in the node's log, which is the user's account of what was done to it.
func (c *control) run(ctx context.Context, key string, cmd command, node int) error {
	at, began := c.node(node), time.Now()
	words := cmd.fill(at.values)
	output, err := c.runHere(ctx, words)
	line, said := public(words, output)
	if err != nil {
		said, err = err.Error(), fmt.Errorf("%s %s: %w", key, at.Node.Name, err)
	}
	// A full disk must not keep a heal from counting.
	if log, err := os.OpenFile(c.options.LogFile(at.Node), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644); err == nil {
		fmt.Fprintf(log, "%s %s: %s\n%s\n", began.Format(time.RFC3339Nano), key, line, said)
		_ = log.Close()
	}
	return err
}
