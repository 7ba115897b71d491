package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"

	"golang.org/x/term"

	"lockbench/internal/inert"
	"lockbench/internal/secret"
	"lockbench/results"
	"lockbench/results/report"
	"lockbench/scenario"
)

// console is where a command writes: results to out, all else to err.
type console struct {
	out, err io.Writer
	secrets  *secret.Set
}

// guard is a stream on which no text can command a CI system.
type guard struct {
	io.Writer
	beneath io.Writer
}

// guarded is the console that every command gets. It knows the secrets of the
// environment and of the arguments, which an error may quote.
func (c *console) guarded(args []string) *console {
	secrets, own := secret.Inherited(), new(scenario.Scenario).Flags()
	for _, arg := range args {
		// Our own flags, such as --key-choice, are no secrets by their names.
		if name, value, _ := strings.Cut(arg, "="); strings.HasPrefix(name, "--") && own.Lookup(name[2:]) != nil {
			arg = value
		}
		secrets.AddArgument(arg)
	}
	return &console{guard{inert.Writer(c.out), c.out}, guard{inert.Writer(c.err), c.err}, secrets}
}

// complain prints an error. What it quotes, from the command line, a file or a
// driver, can neither show a secret nor command the terminal.
func (c *console) complain(err error) {
	fmt.Fprintln(c.err, "bench:", strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) || r == '\n' || r == '\t' {
			return r
		}
		return unicode.ReplacementChar
	}, c.secrets.Blank(strings.ReplaceAll(err.Error(), "\r\n", "\n"))))
}

func (c *console) style() results.Style {
	width := terminalWidth(c.out)
	return results.Style{Color: width > 0 && os.Getenv("NO_COLOR") == "", Width: width}
}

// terminalWidth is 0 unless w is a terminal that understands escape codes.
func terminalWidth(w io.Writer) int {
	guarded, _ := w.(guard)
	s, ok := guarded.beneath.(stream)
	if !ok || os.Getenv("TERM") == "dumb" {
		return 0
	}
	width, _, _ := term.GetSize(int(s.file.Fd())) // 0 for a pipe
	return width
}

// withoutSecrets returns a copy of a summary that may have been stored with some.
func withoutSecrets(summary *results.Summary) *results.Summary {
	clean := *summary
	clean.Command, clean.Error = scenario.Republish(summary.Command, summary.Error)
	return &clean
}

// conclude prints a summary, and returns the exit code of its verdict.
func (c *console) conclude(summary *results.Summary, asJSON bool) error {
	shown := withoutSecrets(summary)
	var err error
	if asJSON {
		err = shown.WriteJSON(c.out)
	} else {
		err = results.WriteText(c.out, shown, c.style())
	}
	err = errors.Join(err, report.AppendStepSummary(func(w io.Writer) error { return report.WriteMarkdown(w, summary) }))
	if err != nil {
		return err
	}
	return exitWith(results.ExitCode(shown.Verdict))
}
