// Package secret keeps passwords out of text that is shown or saved.
package secret

import (
	"encoding/json"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/kballard/go-shellquote"
)

const blank = "***"

var (
	// A mistyped URL may have any character in its password, so it ends at the last @.
	urlPassword = regexp.MustCompile(`(://[^\s:/@\[]*:)\S*@`)
	percentCode = regexp.MustCompile(`%[0-9A-F]{2}`)
)

// BlankURLs replaces the password of each URL, for where none is known.
func BlankURLs(text string) string { return urlPassword.ReplaceAllString(text, "${1}"+blank+"@") }

// Blanker replaces passwords, in each form in which a program is likely to print one.
func Blanker(passwords ...string) *strings.Replacer {
	var all []string
	for _, password := range passwords {
		if password != "" {
			all = append(all, slices.Concat(inURLs(password), inStrings(password), inShells(password))...)
			all = append(all, password)
		}
	}
	// One form may begin with another.
	slices.SortFunc(all, func(a, b string) int { return len(b) - len(a) })
	var pairs []string
	for _, form := range all {
		pairs = append(pairs, form, blank)
	}
	return strings.NewReplacer(pairs...)
}

func inURLs(password string) (forms []string) {
	query, userinfo := url.QueryEscape(password), strings.TrimPrefix(url.UserPassword("", password).String(), ":")
	for _, form := range []string{query, strings.ReplaceAll(query, "+", "%20"), userinfo} {
		forms = append(forms, form, percentCode.ReplaceAllStringFunc(form, strings.ToLower))
	}
	return forms
}

func inStrings(password string) []string {
	plain := inJSON(password, false)
	// By default, Python's JSON escapes all that is not ASCII.
	var ascii []byte
	for _, unit := range utf16.Encode([]rune(plain)) {
		if unit < 0x7f {
			ascii = append(ascii, byte(unit))
		} else {
			ascii = fmt.Appendf(ascii, `\u%04x`, unit)
		}
	}
	return []string{plain, inJSON(password, true), string(ascii), inner(strconv.Quote(password)), inner(strconv.QuoteToASCII(password))}
}

func inJSON(password string, escapeHTML bool) string {
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(escapeHTML)
	_ = encoder.Encode(password) // a string always encodes
	return inner(strings.TrimSpace(quoted.String()))
}

func inner(quoted string) string { return quoted[1 : len(quoted)-1] }

// inShells has the password as a word, within single quotes and within double ones.
func inShells(password string) []string {
	return []string{
		shellquote.Join(password), strings.ReplaceAll(password, "'", `'\''`),
		strings.NewReplacer(`\`, `\\`, `"`, `\"`, "$", `\$`, "`", "\\`").Replace(password),
	}
}
