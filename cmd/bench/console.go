package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"

	"golang.org/x/term"

	"lockbench/internal/secret"
	"lockbench/results"
	"lockbench/results/report"
)

// console is where a command writes: results to out, all else to err.
type console struct{ out, err io.Writer }

// complain prints an error. What it quotes, from the command line, a file or a
// driver, can neither show the password of a URL nor command the terminal.
func (c *console) complain(err error) {
	fmt.Fprintln(c.err, "bench:", strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) || r == '\n' || r == '\t' {
			return r
		}
		return unicode.ReplacementChar
	}, secret.Inherited().Blank(strings.ReplaceAll(err.Error(), "\r\n", "\n"))))
}

func (c *console) style() results.Style {
	width := terminalWidth(c.out)
	return results.Style{Color: width > 0 && os.Getenv("NO_COLOR") == "", Width: width}
}

// terminalWidth is 0 unless w is a terminal that understands escape codes.
func terminalWidth(w io.Writer) int {
	file, ok := w.(*os.File)
	if !ok || os.Getenv("TERM") == "dumb" {
		return 0
	}
	width, _, _ := term.GetSize(int(file.Fd())) // 0 for a pipe
	return width
}

// conclude prints a summary, and returns the exit code of its verdict.
func (c *console) conclude(summary *results.Summary, asJSON bool) error {
	var err error
	if asJSON {
		err = summary.WriteJSON(c.out)
	} else {
		err = results.WriteText(c.out, summary, c.style())
	}
	err = errors.Join(err, report.AppendStepSummary(func(w io.Writer) error { return report.WriteMarkdown(w, summary) }))
	if err != nil {
		return err
	}
	return exitWith(results.ExitCode(summary.Verdict))
}
