package words

import (
	"regexp"
	"strings"
)

// markup matches what Markdown, GitHub's included, would not show as it stands.
var markup = regexp.MustCompile("[\\\\`*_\\[\\]<>|~&$#@]|:/|(?i:www\\.)|^\\d*[-+=.)]")

// Escape makes text show as itself in Markdown.
func Escape(text string) string {
	return markup.ReplaceAllStringFunc(strings.TrimSpace(Printable(text)), func(match string) string {
		if match == ":/" {
			return `\:/`
		}
		return match[:len(match)-1] + `\` + match[len(match)-1:]
	})
}

// Markdown builds a document. All that is put in it stays text.
type Markdown struct {
	strings.Builder
	// Phrase, if set, rewords each paragraph and each item of a list.
	Phrase func(string) string
}

func (m *Markdown) prose(text string) string {
	if m.Phrase != nil {
		text = m.Phrase(text)
	}
	return Escape(text)
}

// Verdict adds a heading such as "lockbench: PASS", and the reason for it.
func (m *Markdown) Verdict(title, verdict, reason string) {
	m.WriteString("### " + Escape(title) + ": " + Escape(strings.ToUpper(verdict)) + "\n\n")
	m.Paragraph(Capital(reason))
}

// Heading adds one below that of the verdict.
func (m *Markdown) Heading(text string) { m.WriteString("#### " + Escape(text) + "\n\n") }

// Paragraph adds a paragraph.
func (m *Markdown) Paragraph(text string) { m.WriteString(m.prose(text) + "\n\n") }

// List adds a bulleted list, unless it is empty.
func (m *Markdown) List(items []string) {
	for _, item := range items {
		m.WriteString("- " + m.prose(item) + "\n")
	}
	if len(items) > 0 {
		m.WriteString("\n")
	}
}

// Code adds lines as a block of code, within a fence longer than any of them has.
func (m *Markdown) Code(lines ...string) {
	var code string
	for _, line := range lines {
		code += Printable(line) + "\n"
	}
	fence := "```"
	for strings.Contains(code, fence) {
		fence += fence
	}
	m.WriteString(fence + "\n" + code + fence + "\n\n")
}

// Grid adds a table.
func (m *Markdown) Grid(g Grid) {
	m.row(g.Header)
	m.WriteString("| :-- |" + strings.Repeat(" --: |", len(g.Header)-2) + " :-- |\n")
	for _, cells := range g.Rows {
		m.row(cells)
	}
	m.WriteString("\n")
}

func (m *Markdown) row(cells []string) {
	for _, cell := range cells {
		// Within a cell, a leading sign or number starts no list.
		m.WriteString("| " + strings.TrimPrefix(Escape("x"+cell), "x") + " ")
	}
	m.WriteString("|\n")
}
