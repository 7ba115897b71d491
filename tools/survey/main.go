// Command survey runs bench many times to measure lockbench itself: how many
// planted bugs it catches, what each fault does to each recipe, and how often
// its comparison is right. The tables in docs/ come from it.
package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/sync/errgroup"

	"lockbench/catalog"
	"lockbench/results"
)

// survey holds the flags that all surveys share.
type survey struct {
	bench, out string
	jobs       int
	// only, if set, limits the survey to these recipes.
	only []string
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := command().ExecuteContext(ctx)
	if stop(); err != nil {
		os.Exit(1)
	}
}

func command() *cobra.Command {
	s := &survey{}
	root := &cobra.Command{Use: "survey", SilenceUsage: true}
	flags := root.PersistentFlags()
	flags.StringVar(&s.bench, "bench", "bin/bench", "the binary to run")
	flags.StringVar(&s.out, "out", filepath.Join("runs", "survey-"+time.Now().Format("20060102-150405")), "folder for the runs")
	countVar(flags, &s.jobs, "jobs", 2, "runs at a time")
	flags.StringSliceVar(&s.only, "only", nil, "recipes to survey (default all)")
	root.AddCommand(s.verifyCommand(), s.zooCommand(), s.scriptsCommand(), s.faultsCommand(), s.gateCommand(), judgeCommand(), slowedCommand())
	return root
}

// count is a flag of 1 or more: a survey of no runs would find no fault.
type count int

func countVar(flags *pflag.FlagSet, to *int, name string, value int, usage string) {
	*to = value
	flags.Var((*count)(to), name, usage)
}

func (*count) Type() string     { return "number" }
func (c *count) String() string { return strconv.Itoa(int(*c)) }

func (c *count) Set(text string) error {
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 {
		return errors.New("want a whole number from 1")
	}
	*c = count(n)
	return nil
}

// chosen applies --only, and refuses a name that would choose nothing.
func (s *survey) chosen(recipes []catalog.Recipe) ([]catalog.Recipe, error) {
	for _, name := range s.only {
		if !slices.ContainsFunc(recipes, func(r catalog.Recipe) bool { return r.Name == name }) {
			return nil, fmt.Errorf("--only: this survey has no recipe %q", name)
		}
	}
	return slices.DeleteFunc(recipes, func(r catalog.Recipe) bool { return len(s.only) > 0 && !slices.Contains(s.only, r.Name) }), nil
}

// outcome is one finished run of one trial.
type outcome struct {
	results.Trial
	// took is the time of the whole command.
	took time.Duration
}

// execute runs bench and returns an error unless it reached a verdict.
func (s *survey) execute(ctx context.Context, args ...string) error {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, s.bench, args...)
	cmd.Stderr = &stderr
	// In our group it would get a Ctrl-C as well, and at a second signal it quits
	// without cleaning up.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	err := cmd.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && ctx.Err() == nil && (exit.ExitCode() == 1 || exit.ExitCode() == 3) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("bench %s: %w\n%s", strings.Join(args, " "), err, &stderr)
	}
	return nil
}

// trial runs one trial into a folder of that name.
func (s *survey) trial(ctx context.Context, name string, args ...string) (outcome, error) {
	summary, took, err := s.summarize(ctx, name, "run", args...)
	if err != nil {
		return outcome{}, err
	}
	return outcome{summary.Trials[0], took}, nil
}

// summarize runs a command of bench into a folder of that name, and times it.
func (s *survey) summarize(
	ctx context.Context, name, verb string, args ...string,
) (*results.Summary, time.Duration, error) {
	dir, start := filepath.Join(s.out, name), time.Now()
	if err := s.execute(ctx, append([]string{verb, "--quiet", "--out", dir}, args...)...); err != nil {
		return nil, 0, err
	}
	took := time.Since(start)
	summary, err := results.Load(dir)
	if err != nil {
		return nil, 0, err
	}
	fmt.Fprintf(os.Stderr, "%s: %s in %.1f s\n", name, summary.Verdict, took.Seconds())
	return summary, took, nil
}

func (s *survey) group() *errgroup.Group {
	var group errgroup.Group
	group.SetLimit(s.jobs)
	return &group
}

// printTable writes Markdown, ready for docs/.
func printTable(header []string, rows [][]string) {
	cells := func(texts []string) (row table.Row) {
		for _, text := range texts {
			row = append(row, text)
		}
		return row
	}
	t := table.NewWriter()
	t.AppendHeader(cells(header))
	for _, row := range rows {
		t.AppendRow(cells(row))
	}
	fmt.Println(t.RenderMarkdown())
}
