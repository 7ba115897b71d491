package secret

import (
	"regexp"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// expanded stands in a word's text for what the shell will put there.
const expanded = '\x01'

// word is an argument as its program gets it, and where each byte is written in the script.
type word struct {
	text    []byte
	origins []origin
	secrets []span
	comment bool
}

// origin is where one byte is written.
type origin struct {
	from, to int
	// quoted is the quoted part that the byte is in, if any.
	quoted quoted
	// expansion is set for a byte that stands for one.
	expansion syntax.WordPart
}

// quoted is a part of a word, with the marks around it.
type quoted struct {
	from, to    int
	open, close string
}

func offset(at syntax.Pos) int { return int(at.Offset()) }

// read takes the quotes and the escapes off a word of the script.
func read(script string, parsed *syntax.Word) *word {
	w := &word{}
	w.addParts(script, parsed.Parts, quoted{})
	return w
}

func (w *word) addParts(script string, parts []syntax.WordPart, within quoted) {
	for _, part := range parts {
		from, to := offset(part.Pos()), min(offset(part.End()), len(script))
		opening := func(mark string) quoted {
			return quoted{from, to, script[from : from+strings.Index(script[from:], mark)+1], mark}
		}
		switch part := part.(type) {
		case *syntax.Lit:
			w.add(script, from, to, within)
		case *syntax.SglQuoted:
			q := opening(`'`)
			w.add(script, from+len(q.open), to-1, q)
		case *syntax.DblQuoted:
			w.addParts(script, part.Parts, opening(`"`))
		default:
			w.text, w.origins = append(w.text, expanded), append(w.origins, origin{from, to, within, part})
		}
	}
}

func (w *word) add(script string, from, to int, within quoted) {
	for i := from; i < to; i++ {
		at := i
		if script[i] == '\\' && i+1 < to && (within.close == "" || within.close == `"` && strings.IndexByte("$`\"\\\n", script[i+1]) >= 0) {
			if i++; script[i] == '\n' {
				continue
			}
		}
		w.text, w.origins = append(w.text, script[i]), append(w.origins, origin{from: at, to: i + 1, quoted: within})
	}
}

var (
	looseWord = regexp.MustCompile(`(?:'[^']*'|"(?:\\.|[^"\\])*"|[^\s(),;])+`)
	loosePart = regexp.MustCompile(`'[^']*'|"(?:\\.|[^"\\])*"|[^'"]+|.`)
)

// split finds the words of an argument that has spaces but is no shell's script,
// such as a program in another language.
func split(text string) (words []*word) {
	for _, at := range looseWord.FindAllStringIndex(text, -1) {
		w := &word{}
		for _, part := range loosePart.FindAllStringIndex(text[at[0]:at[1]], -1) {
			from, to := at[0]+part[0], at[0]+part[1]
			if mark := text[from : from+1]; to-from > 1 && strings.Contains(`'"`, mark) {
				w.add(text, from+1, to-1, quoted{from, to, mark, mark})
			} else {
				w.add(text, from, to, quoted{})
			}
		}
		words = append(words, w)
	}
	return words
}

// literals are the stretches of the word's secrets that are written out in the script.
func (w *word) literals() (runs []span) {
	for _, secret := range merge(w.secrets) {
		run := secret
		for i := secret.from; i <= secret.to; i++ {
			if i < secret.to && w.origins[i].expansion == nil {
				continue
			}
			if run.to = i; run.from < i && !onOrOff.Match(w.text[run.from:i]) {
				runs = append(runs, run)
			}
			run.from = i + 1
		}
	}
	return runs
}

// replace says which part of the script to swap for which text, so that an
// unquoted replacement takes the place of a stretch of the word.
func (w *word) replace(run span, replacement string) (from, to int, text string) {
	first, last := w.origins[run.from], w.origins[run.to-1]
	from, to = first.from, last.to
	if q := first.quoted; q.open != "" && from == q.from+len(q.open) {
		from = q.from
	} else {
		replacement = q.close + replacement
	}
	if q := last.quoted; q.open != "" && to == q.to-1 {
		to = q.to
	} else {
		replacement += q.open
	}
	return from, to, replacement
}
