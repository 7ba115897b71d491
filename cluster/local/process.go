package local

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"syscall"
	"time"

	"lockbench/cluster"
	"lockbench/internal/child"
)

// nobody is the user and group that nodes run as when the harness is root:
// PostgreSQL refuses root, and no server needs it.
const nobody = 65534

// process is one node, across its restarts.
type process struct {
	node     cluster.Node
	launch   cluster.Launch
	dir, log string
	died     chan<- error
	cleanup  *cleanup
	current  atomic.Pointer[incarnation]
}

// incarnation is one run of a command.
type incarnation struct {
	process *os.Process
	doomed  atomic.Bool // its end has been asked for
	paused  atomic.Bool
	ended   chan struct{}
	err     error // set before ended closes
}

func (p *process) prepare(ctx context.Context) error {
	if err := os.Mkdir(p.dir, 0o700); err != nil {
		return err
	}
	for name, content := range p.launch.Files {
		path := filepath.Join(p.dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
			return err
		}
	}
	if os.Geteuid() == 0 {
		err := filepath.WalkDir(p.dir, func(path string, _ fs.DirEntry, err error) error {
			return errors.Join(err, os.Lchown(path, nobody, nobody))
		})
		if err != nil {
			return err
		}
	}
	if p.launch.Prepare == nil {
		return nil
	}
	run, err := p.run(p.launch.Prepare, func(*incarnation) {})
	if err != nil {
		return err
	}
	select {
	case <-run.ended:
		if run.err != nil {
			return p.death(run.err)
		}
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (p *process) start() error {
	_, err := p.run(p.launch.Command, func(run *incarnation) {
		if !run.doomed.Load() {
			select {
			case p.died <- p.death(cmp.Or(run.err, errors.New("exit status 0"))):
			default: // earlier deaths are still unread
			}
		}
	})
	return err
}

func (p *process) run(command []string, onEnd func(*incarnation)) (*incarnation, error) {
	log, err := os.OpenFile(p.log, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd := nodeCommand(p.dir, command, p.launch.Env)
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("start %s: %w", p.node.Name, err)
	}
	run := &incarnation{process: cmd.Process, ended: make(chan struct{})}
	p.current.Store(run)
	p.cleanup.track(p, cmd.Process.Pid)
	go func() {
		defer close(run.ended)
		run.err = cmd.Wait()
		p.cleanup.track(p)
		onEnd(run)
	}()
	return run, nil
}

func nodeCommand(dir string, command, env []string) *exec.Cmd {
	cmd := child.Command(command[0], command[1:]...)
	cmd.Dir = dir
	// The user's PGPORT or ETCD_NAME must not reach a server of ours.
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir}, env...)
	if os.Geteuid() == 0 {
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	return cmd
}

func (p *process) death(cause error) error {
	output, _ := os.ReadFile(p.log) // the cause is worth telling without it
	return cluster.Death(p.node, cause, output)
}

// alive returns the running incarnation, or nil.
func (p *process) alive() *incarnation {
	run := p.current.Load()
	if run == nil {
		return nil
	}
	select {
	case <-run.ended:
		return nil
	default:
		return run
	}
}

func (p *process) notRunning() error { return fmt.Errorf("server %s is not running", p.node.Name) }

// pause returns the processes that it has stopped.
func (p *process) pause(ctx context.Context) ([]int, error) {
	run := p.alive()
	if run == nil {
		return nil, p.notRunning()
	}
	run.paused.Store(true)
	return child.StopTree(ctx, run.process.Pid, func(tree []int) { p.cleanup.track(p, tree...) })
}

func (p *process) resume() error {
	run := p.alive()
	if run == nil {
		return p.notRunning()
	}
	run.paused.Store(false)
	defer p.cleanup.track(p, run.process.Pid)
	return child.SignalTree(run.process.Pid, syscall.SIGCONT)
}

func (p *process) kill(ctx context.Context) error {
	run := p.alive()
	if run == nil {
		return nil
	}
	run.doomed.Store(true)
	if err := child.KillTree(ctx, run.process.Pid); err != nil {
		return err
	}
	<-run.ended
	return nil
}

// stop is kill, after a moment for a server that has something to free.
func (p *process) stop() error {
	if run := p.alive(); run != nil && p.launch.Quit != nil {
		run.doomed.Store(true)
		if errors.Join(p.resume(), run.process.Signal(p.launch.Quit)) == nil {
			select {
			case <-run.ended:
			case <-time.After(2 * time.Second):
			}
		}
	}
	return p.kill(context.Background())
}
