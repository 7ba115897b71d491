// Command bench tells whether a distributed lock is correct under faults, how
// fast it is, and whether a change made it worse.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/redis/go-redis/v9/logging"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"lockbench/internal/suggest"
	"lockbench/scenario"
)

const exitCouldNotRun = 2

// The help lists the commands in the order in which they are added.
func init() { cobra.EnableCommandSorting = false }

func main() {
	logging.Disable() // go-redis would print every connection that a fault breaks
	ctx, interrupt := untilSignal()
	os.Exit(execute(ctx, os.Args[1:], &console{out: stream{os.Stdout, interrupt}, err: stream{os.Stderr, interrupt}}))
}

// execute runs one command line and returns its exit code.
func execute(ctx context.Context, args []string, c *console) int {
	c = c.guarded(args)
	root := &cobra.Command{
		Use:   "bench",
		Short: "Test and time distributed locks under faults",
		Long: "bench tells whether a distributed lock is correct under faults, how fast it is,\nand whether a change made it worse.\n\n" +
			"Exit codes: 0 pass, 1 violation or regression, 2 could not run, 3 inconclusive.",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetFlagErrorFunc(explainFlag)
	root.AddCommand(verifyCommand(c), runCommand(c), replayCommand(c), capacityCommand(c), outageCommand(c), assessCommand(c),
		checkCommand(c), compareCommand(c),
		trendCommand(c), reportCommand(c), listCommand(c), doctorCommand(c), driverCommand(), versionCommand(c))
	root.SetArgs(args)
	root.SetOut(c.out)
	root.SetErr(c.err)

	err := root.ExecuteContext(ctx)
	if code, ok := errors.AsType[exitCode](err); ok || err == nil {
		return int(code)
	}
	c.complain(err)
	return exitCouldNotRun
}

// explainFlag adds to an error about a flag what may have been meant.
func explainFlag(cmd *cobra.Command, err error) error {
	if invalid, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		err = fmt.Errorf("--%s: %w", invalid.GetFlag().Name, scenario.Refusal(invalid.GetFlag(), invalid.GetValue()))
	}
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		// With one dash, pflag takes a long name for a group of short ones.
		typed, _, _ := strings.Cut(cmp.Or(unknown.GetSpecifiedShortnames(), unknown.GetSpecifiedName()), "=")
		var names []string
		cmd.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
		if meant := suggest.Likely(strings.ToLower(typed), names); meant != "" {
			err = fmt.Errorf("%w; did you mean --%s?", err, meant)
		}
	}
	return fmt.Errorf("%w (see %s --help)", err, cmd.CommandPath())
}

// exitCode is an outcome that has been told already and only needs its code.
type exitCode int

func (code exitCode) Error() string { return fmt.Sprintf("exit code %d", int(code)) }

func exitWith(code int) error {
	if code == 0 {
		return nil
	}
	return exitCode(code)
}
