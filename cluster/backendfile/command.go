package backendfile

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"lockbench/cluster"
)

// command is a program and its arguments. It is split into words before its values
// are filled in, so that no value can become a second word or reach a shell's parser.
type command []template

// split takes a line apart as a shell would, and expands nothing.
func split(line string) ([]string, error) {
	words, err := shellquote.Split(placeholder.ReplaceAllString(line, "{{$1}}"))
	if err != nil {
		return nil, errors.New("a quote is not closed")
	}
	for _, word := range words {
		if slices.Contains([]string{"|", "||", "&", "&&", ";", "<", ">", ">>", "2>&1"}, word) {
			return nil, fmt.Errorf("no shell runs this, so %s would be an argument; use %s, or a list of words", word, withShell)
		}
	}
	return words, nil
}

const withShell = `sh -c '… "$1"' sh {{name}}`

var (
	shell      = regexp.MustCompile(`^(a|ba|da|k|z)?sh$`)
	scriptFlag = regexp.MustCompile(`^-[a-z]*c[a-z]*$`)
)

// check refuses a command that cannot run, or that would hand a value to a shell as code.
func (c command) check() error {
	if len(c) == 0 || c[0] == "" {
		return errors.New("it needs a program")
	}
	if placeholder.MatchString(c.program()) {
		return errors.New("a program's name cannot have a value in it")
	}
	var inShell, scriptNext bool
	for _, word := range c {
		switch text := string(word); {
		case scriptNext && !strings.HasPrefix(text, "-"):
			if found := placeholder.FindString(text); found != "" {
				return fmt.Errorf("%s would become part of a shell's script; pass it as an argument, as in %s", found, withShell)
			}
			inShell, scriptNext = false, false
		case inShell && scriptFlag.MatchString(text):
			scriptNext = true
		case shell.MatchString(filepath.Base(text)):
			inShell = true
		}
	}
	return nil
}

func (c command) program() string { return string(c[0]) }

func (c command) fill(v values) (words []string) {
	for _, word := range c {
		words = append(words, word.fill(v))
	}
	return words
}

// located is fill, with the program where the runtime has found it.
func (c command) located(v values, programs cluster.Programs) []string {
	words := c.fill(v)
	if c != nil {
		words[0] = programs[c.program()]
	}
	return words
}
