// Package secret keeps passwords, tokens and keys out of text that is shown or saved.
package secret

import (
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
)

const blank = "***"

// distinct is the length from which a secret is told from other text even within a word.
const distinct = 4

var (
	secretWord = regexp.MustCompile(`pass|pwd|secret|token|key|auth`)
	// A secret's word is often run together with others, as in PGPASSWORD, so
	// it counts anywhere but in these.
	ordinaryWord = regexp.MustCompile(`^-*keys$|key(space|word|board|map)|monkey|(by|com)pass|passive|passthrough|author(s|ity)?(_|-|$)`)
	// These values only turn something on, or count it.
	onOrOff     = regexp.MustCompile(`(?i)^(true|false|yes|no|on|off|none)$`)
	smallNumber = regexp.MustCompile(`^\d{0,3}$`)
)

// named reports whether a variable, a flag or a parameter is named like a secret.
func named(name string) bool {
	return secretWord.MatchString(ordinaryWord.ReplaceAllString(strings.ToLower(name), " "))
}

// Set is the secrets that are known. Its zero value is empty, and its methods
// are safe for concurrent use.
type Set struct {
	mu sync.RWMutex
	// variables has, for each secret, the environment variable that stands for it, or "".
	variables map[string]string
	// forms are those of the whole secrets, and pieces those of their words.
	forms, pieces []string
}

// Inherited returns the secrets of the environment, which every driver gets too.
func Inherited() *Set {
	s := &Set{}
	for _, pair := range slices.Sorted(slices.Values(os.Environ())) {
		name, value, _ := strings.Cut(pair, "=")
		if named(name) && name != "OLDPWD" && !isSetting(value) && !isFile(value) {
			s.AddVariable(name, value)
		}
		for _, password := range urlPasswords(value) {
			s.addLikely(value[password.from:password.to])
		}
	}
	return s
}

func isSetting(value string) bool {
	return onOrOff.MatchString(value) || smallNumber.MatchString(value)
}

// isFile tells a variable such as SSH_AUTH_SOCK, which only says where a secret is.
func isFile(value string) bool {
	if !filepath.IsAbs(value) {
		return false
	}
	_, err := os.Stat(value)
	return err == nil
}

// Add adds a secret.
func (s *Set) Add(value string) { s.AddVariable("", value) }

// AddVariable adds a secret for which an environment variable stands.
func (s *Set) AddVariable(name, value string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, known := s.variables[value]
	if value == "" || known && name == "" {
		return
	}
	if s.variables == nil {
		s.variables = map[string]string{}
	}
	for other, variable := range s.variables {
		if variable == name {
			s.variables[other] = ""
		}
	}
	if s.variables[value] = name; known {
		return
	}
	s.forms = append(s.forms, forms(value)...)
	// Logs are blanked a line at a time, and a shell splits what is not quoted.
	for _, piece := range strings.Fields(value) {
		if len(piece) >= distinct && piece != value {
			s.pieces = append(s.pieces, forms(piece)...)
		}
	}
}

// addLikely adds what stands where a secret would, as written and as a URL's reader decodes it.
func (s *Set) addLikely(value string) {
	inPath, _ := url.PathUnescape(value) // "" if it is not encoded
	inQuery, _ := url.QueryUnescape(value)
	for _, value := range []string{value, inPath, inQuery} {
		if !isSetting(value) {
			s.Add(value)
		}
	}
}

// Blank replaces the secrets, in each form in which a program is likely to print
// one, and the password of any URL.
func (s *Set) Blank(text string) string {
	var out strings.Builder
	done := 0
	for _, at := range s.locate(text) {
		out.WriteString(text[done:at.from] + blank)
		done = at.to
	}
	return out.String() + text[done:]
}

// Boundary returns the first place from i on at which the text can be cut in two
// without parting a secret.
func (s *Set) Boundary(text string, i int) int {
	for _, at := range s.locate(text) {
		if at.from < i && i < at.to {
			return at.to
		}
	}
	return i
}

func (s *Set) locate(text string) []span {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return merge(slices.Concat(find(text, s.forms), find(text, s.pieces), urlPasswords(text)))
}

// find returns where the secrets are. A short one counts only as a whole word.
func find(text string, forms []string) (found []span) {
	for _, form := range forms {
		for from := 0; ; from++ {
			i := strings.Index(text[from:], form)
			if i < 0 {
				break
			}
			from += i
			to := from + len(form)
			if len(form) >= distinct || !inWord(text, from-1) && !inWord(text, to) {
				found = append(found, span{from: from, to: to})
			}
		}
	}
	return found
}

func inWord(text string, i int) bool {
	return i >= 0 && i < len(text) && ('0' <= text[i] && text[i] <= '9' || 'a' <= text[i]|0x20 && text[i]|0x20 <= 'z')
}

// span is where a secret is in a text, and what it is called there.
type span struct {
	from, to int
	name     string
}

// merge sorts the spans, and joins those that overlap.
func merge(spans []span) (merged []span) {
	slices.SortStableFunc(spans, func(a, b span) int { return a.from - b.from })
	for _, next := range spans {
		if last := len(merged) - 1; last >= 0 && next.from < merged[last].to {
			merged[last].to = max(merged[last].to, next.to)
		} else if next.from < next.to {
			merged = append(merged, next)
		}
	}
	return merged
}
