// Package secret keeps passwords out of text that is shown or saved.
package secret

import (
	"encoding/json"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// Blanker replaces passwords, in each form in which a program is likely to print one.
func Blanker(passwords ...string) *strings.Replacer {
	var all []string
	for _, password := range passwords {
		if password != "" {
			all = append(all, forms(password)...)
		}
	}
	// One form may begin with another.
	slices.SortFunc(all, func(a, b string) int { return len(b) - len(a) })
	var pairs []string
	for _, form := range all {
		pairs = append(pairs, form, "***")
	}
	return strings.NewReplacer(pairs...)
}

func forms(password string) []string {
	// By default, Python's JSON escapes all that is not ASCII.
	ascii := strconv.QuoteToASCII(password)
	forms := []string{password, url.QueryEscape(password), strings.TrimPrefix(url.UserPassword("", password).String(), ":"), ascii[1 : len(ascii)-1]}
	for _, escapeHTML := range []bool{false, true} {
		var quoted strings.Builder
		encoder := json.NewEncoder(&quoted)
		encoder.SetEscapeHTML(escapeHTML)
		_ = encoder.Encode(password) // a string always encodes
		forms = append(forms, quoted.String()[1:quoted.Len()-len("\"\n")])
	}
	return forms
}
