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

var percentCode = regexp.MustCompile(`%[0-9A-F]{2}`)

// forms are the ways in which a program is likely to print a password.
func forms(password string) []string {
	all := slices.Concat(inURLs(password), inStrings(password), inPython(password), inShells(password), []string{password})
	slices.Sort(all)
	return slices.Compact(all)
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

// inPython has the repr of a str and of bytes.
func inPython(password string) (forms []string) {
	doubled := strings.ReplaceAll(password, `\`, `\\`)
	for _, text := range []string{doubled, strings.ReplaceAll(doubled, "'", `\'`)} {
		var ascii []byte
		for _, b := range []byte(text) {
			if b < 0x7f {
				ascii = append(ascii, b)
			} else {
				ascii = fmt.Appendf(ascii, `\x%02x`, b)
			}
		}
		forms = append(forms, text, string(ascii))
	}
	return forms
}

func inner(quoted string) string { return quoted[1 : len(quoted)-1] }

// inShells has the password as a word, within single quotes and within double ones.
func inShells(password string) []string {
	return []string{
		shellquote.Join(password), strings.ReplaceAll(password, "'", `'\''`), strings.ReplaceAll(password, "'", `'"'"'`),
		strings.NewReplacer(`\`, `\\`, `"`, `\"`, "$", `\$`, "`", "\\`").Replace(password),
	}
}
