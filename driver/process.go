package driver

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/kballard/go-shellquote"

	"lockbench/internal/child"
	"lockbench/internal/secret"
	"lockbench/lock"
)

var (
	// ErrBroken is wrapped by every error that is the driver's fault and not
	// the lock's: it crashed, hung or broke the protocol.
	ErrBroken = errors.New("the driver is broken")
	// ErrStopped is wrapped by the error of a call that Kill or Close cut short.
	ErrStopped = errors.New("the driver was stopped")
)

// Command is how to start a driver.
type Command struct {
	Path string
	// Args follow the program's name. Env holds NAME=value pairs, which are
	// added to this process's environment.
	Args, Env []string
}

// Shell is the command that has sh run the line.
func Shell(line string) Command {
	return Command{Path: "/bin/sh", Args: []string{"-c", line}}
}

func secretsOf(command Command) *secret.Set {
	secrets := secret.Inherited()
	secrets.AddCommand(shellquote.Join(slices.Concat(command.Env, []string{command.Path}, command.Args)...))
	return secrets
}

// Options say where a driver's side effects go. The zero value drops them.
type Options struct {
	// Log gets the driver's standard error, with secrets blanked: those that its
	// command or its environment names, and the passwords that it is given.
	Log io.Writer
	// Password is blanked from the start, since a driver may find it in its
	// command or its environment. That of each Open is blanked from then on.
	Password string
	// OnDelay is called on a pong that took 30 ms or more, time frozen aside.
	// For that long until now, a loss notice may have been held up too.
	OnDelay func(late time.Duration)
}

// Process is a running driver. Its methods are safe for concurrent use.
type Process struct {
	cmd      *exec.Cmd
	requests *queue[request]
	stderr   stderrLog
	limits   limits
	// pid is the serving process, or 0 if signals do not reach it.
	pid       int
	abilities []lock.Ability
	// done closes after err is set. pinger ends soon after.
	done   chan struct{}
	err    error
	pinger sync.WaitGroup

	mu           sync.Mutex
	serial       uint64
	clients      uint64
	calls        map[uint64]call
	holds        map[uint64]*hold
	thawedAt     time.Time
	frozen       bool
	inputClosed  bool
	killed, gone bool
	// stops counts the calls of whileStopped in progress. The last ended at stoppedUntil.
	stops        int
	stoppedUntil time.Time
	// fault is what the driver did wrong.
	fault string
}

// limits are how long a driver may take before it counts as hung.
type limits struct{ start, pong, exit time.Duration }

// Start runs the command and waits until it answers. The context bounds the
// start, not the life of the process: the caller must Close or Kill it.
func Start(ctx context.Context, command Command, options Options) (*Process, error) {
	return start(ctx, command, options, limits{start: 30 * time.Second, pong: 5 * time.Second, exit: closeGrace + time.Second})
}

func start(ctx context.Context, command Command, options Options, limits limits) (*Process, error) {
	p := &Process{
		cmd:      child.Command(command.Path, command.Args...),
		requests: newQueue[request](),
		stderr:   stderrLog{to: options.Log, secrets: secretsOf(command)},
		limits:   limits,
		done:     make(chan struct{}),
		calls:    map[uint64]call{},
		holds:    map[uint64]*hold{},
	}
	p.stderr.secrets.Add(options.Password)
	p.cmd.Env = append(p.cmd.Environ(), command.Env...)
	if err := p.launch(); err != nil {
		return nil, fmt.Errorf("%w: it did not start: %w", ErrBroken, err)
	}
	if err := p.greet(ctx); err != nil {
		_ = p.Kill() // err already tells of any fault
		return nil, err
	}
	p.pinger.Go(func() { p.watch(options.OnDelay) })
	return p, nil
}

// launch uses pipes of its own, which outlast Wait, so that a driver's last
// words are read after it has gone.
func (p *Process) launch() error {
	stdin, err := p.cmd.StdinPipe()
	if err != nil {
		return err
	}
	stdout, childOut, outErr := os.Pipe()
	stderr, childErr, errErr := os.Pipe()
	defer closeAll(childOut, childErr)
	p.cmd.Stdout, p.cmd.Stderr = childOut, childErr
	if err = errors.Join(outErr, errErr); err == nil {
		err = p.cmd.Start()
	}
	if err != nil {
		closeAll(stdin, stdout, stderr)
		return err
	}

	var streams sync.WaitGroup
	streams.Go(func() {
		_ = writeLines(p.requests, stdin) // a driver that stops reading exits or misses a ping
		closeAll(stdin)
	})
	streams.Go(func() { p.readReplies(stdout) })
	streams.Go(func() { p.stderr.copyFrom(stderr) })
	go func() {
		exit := p.cmd.Wait()
		p.mu.Lock()
		_ = p.signal(syscall.SIGKILL) // whatever it left behind
		p.gone = true
		asked := p.killed || p.inputClosed && exit == nil
		p.mu.Unlock()
		p.requests.close()
		// A descendant that left the process group may keep the pipes open.
		giveUp := time.AfterFunc(time.Second, func() { closeAll(stdout, stderr) })
		streams.Wait()
		giveUp.Stop()
		closeAll(stdout, stderr)
		p.finish(asked)
	}()
	return nil
}

func closeAll(files ...io.Closer) {
	for _, file := range files {
		_ = file.Close()
	}
}

func (p *Process) finish(asked bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.fault == "" && !asked {
		p.fault = fmt.Sprintf("it ended unasked (%s)", p.cmd.ProcessState)
	}
	if p.fault != "" {
		p.err = fmt.Errorf("%w: %s", ErrBroken, p.fault)
		if end := p.stderr.end(); end != "" {
			p.err = fmt.Errorf("%w\nthe end of its standard error:\n%s", p.err, end)
		}
	}
	close(p.done)
}

// fail ends a driver that did wrong. What it does while dying is not held
// against it.
func (p *Process) fail(fault string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.killed {
		p.killed, p.fault = true, fault
		_ = p.signal(syscall.SIGKILL) // it may have gone already
	}
}

// Done is closed once the process has gone, for whatever reason.
func (p *Process) Done() <-chan struct{} { return p.done }

// Err wraps ErrBroken once a driver that did wrong has gone. It is nil until
// then, and for a driver that only Kill or Close ended.
func (p *Process) Err() error {
	select {
	case <-p.done:
		return p.err
	default:
		return nil
	}
}

// ended is the error of a call that the end of the process cut short.
func (p *Process) ended() error {
	<-p.done
	if p.err != nil {
		return p.err
	}
	return ErrStopped
}

// Stopped says whether Kill or Close has ended the process.
func (p *Process) Stopped() bool {
	select {
	case <-p.done:
		return p.err == nil
	default:
		return false
	}
}
