package words

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Arguments are those of drivers' commands, to be hidden where an error repeats them.
type Arguments struct{ all []string }

// shortest is the length below which an argument cannot be told from our own words and figures.
const shortest = 4

const gap = "…"

var (
	plainProgram = regexp.MustCompile(`^[\w./~+-]+$`)
	separators   = regexp.MustCompile(`[\s=:;,&?@/'"]+`)
	// Our sentences bring in what they quote with a colon or a quotation mark.
	quotation = regexp.MustCompile(`: |"`)
)

// Take adds the arguments of a shell's command line. It returns the name of the
// line's program, or "" if that is not plain.
func (a *Arguments) Take(line string) (program string) {
	texts := []string{line}
	if file, err := syntax.NewParser().Parse(strings.NewReader(line), ""); err == nil {
		for node := range syntax.Preorder(file) {
			switch node := node.(type) {
			case *syntax.Lit:
				texts = append(texts, node.Value, strings.ReplaceAll(node.Value, `\`, ""))
			case *syntax.SglQuoted:
				texts = append(texts, node.Value)
			}
		}
		program = programOf(file)
	}
	for _, text := range texts {
		for _, piece := range append(separators.Split(text, -1), text) {
			// Our own sentences are about "the driver".
			if len(piece) >= shortest && piece != program && piece != "driver" {
				quoted := strconv.Quote(piece)
				a.all = append(a.all, piece, quoted[1:len(quoted)-1])
			}
		}
	}
	return program
}

func programOf(file *syntax.File) string {
	if len(file.Stmts) != 1 {
		return ""
	}
	if call, ok := file.Stmts[0].Cmd.(*syntax.CallExpr); ok {
		for _, word := range call.Args {
			if first, ok := word.Parts[0].(*syntax.Lit); ok && (word.Lit() == "env" || word.Lit() == "exec" || strings.Contains(first.Value, "=")) {
				continue
			}
			if name := word.Lit(); plainProgram.MatchString(name) && name[0] != '-' {
				return path.Base(name)
			}
			break
		}
	}
	return ""
}

// Hide replaces the arguments in what a sentence quotes, also one that was cut short.
func (a *Arguments) Hide(sentence string) string {
	at := quotation.FindStringIndex(sentence)
	if at == nil || len(a.all) == 0 {
		return sentence
	}
	out := []byte(sentence[:at[1]])
	for rest := sentence[at[1]:]; rest != ""; {
		if n := a.match(rest); n > 0 {
			out, rest = append(bytes.TrimSuffix(out, []byte(gap)), gap...), rest[n:]
		} else {
			out, rest = append(out, rest[0]), rest[1:]
		}
	}
	return string(out)
}

// match is the length of the longest argument that begins the text, or of what
// is left of one beside a gap or at the end.
func (a *Arguments) match(text string) (longest int) {
	after, isGap := strings.CutPrefix(text, gap)
	for _, argument := range a.all {
		for i := 0; isGap && i <= len(argument); i++ {
			if strings.HasPrefix(after, argument[i:]) {
				longest = max(longest, len(gap)+len(argument)-i)
			}
		}
		n := 0
		for n < min(len(text), len(argument)) && text[n] == argument[n] {
			n++
		}
		cut := strings.HasPrefix(text[n:], gap) || slices.Contains([]string{"", `"`, `".`}, text[n:])
		if n == len(argument) || n >= shortest && cut {
			longest = max(longest, n)
		}
	}
	return longest
}
