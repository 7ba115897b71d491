package secret

import (
	"path"
	"regexp"
	"strings"
)

var (
	urlUser = regexp.MustCompile(`://[^\s:/\[]*?:`)
	// A mistyped URL may have any character in its password, so that ends at the
	// last @ before the next URL or a query.
	urlEnd      = regexp.MustCompile(`://|[?&]\w+=|\n`)
	mysqlDSN    = regexp.MustCompile(`(?:^|=)[\w.-]*:(.*)@(?:tcp|unix)\(`)
	assignment  = regexp.MustCompile(`([\w.-]+)=`)
	jsonMember  = regexp.MustCompile(`"([\w.-]+)"\s*:\s*"((?:\\.|[^"\\])*)"`)
	flagName    = regexp.MustCompile(`^--?[A-Za-z][\w.-]*$`)
	anotherFlag = regexp.MustCompile(`^(--[a-z][a-z0-9.-]*(=|$)|-[A-Za-z]$|--$)`)
	scriptFlag  = regexp.MustCompile(`^-[a-z]*c$`)
)

const whitespace = " \t\r\n"

// urlPasswords finds the passwords of the URLs in prose.
func urlPasswords(text string) []span { return urlPasswordsUntil(text, whitespace) }

func urlPasswordsUntil(text, stops string) (found []span) {
	for _, user := range urlUser.FindAllStringIndex(text, -1) {
		rest := text[user[1]:]
		if end := strings.IndexAny(rest, stops); end >= 0 {
			rest = rest[:end]
		}
		whole := rest
		if end := urlEnd.FindStringIndex(rest); end != nil {
			rest = rest[:end[0]]
		}
		// What is no port is a password, whatever it holds.
		if !strings.Contains(rest, "@") && strings.IndexAny(rest, "0123456789") != 0 {
			rest = whole
		}
		if at := strings.LastIndexByte(rest, '@'); at > 0 {
			found = append(found, span{user[1], user[1] + at, "url password"})
		}
	}
	return found
}

// inArgument finds the secrets that one argument names by itself.
func inArgument(text string) []span {
	found := urlPasswords(text)
	if before, _, _ := strings.Cut(text, "://"); len(found) == 0 && !strings.ContainsAny(before, whitespace) {
		found = urlPasswordsUntil(text, "")
	}
	if at := mysqlDSN.FindStringSubmatchIndex(text); at != nil {
		found = append(found, span{at[2], at[3], "password"})
	}
	for _, at := range jsonMember.FindAllStringSubmatchIndex(text, -1) {
		if name := text[at[2]:at[3]]; named(name) {
			found = append(found, span{at[4], at[5], name})
		}
	}
	for _, at := range assignment.FindAllStringSubmatchIndex(text, -1) {
		before, name := text[:at[0]], text[at[2]:at[3]]
		// After a space it is a word of a script, which is searched as one.
		if !named(name) || strings.ContainsAny(before, whitespace) {
			continue
		}
		value := span{at[1], len(text), name}
		if i := len(before) - 1; i >= 0 {
			stops := map[byte]string{'?': "&", '&': "&", ';': ";"}[before[i]]
			if rest := text[value.from:]; strings.ContainsAny(before[i:], "(,") && strings.IndexAny(rest, `"'`) == 0 {
				stops, value.from = rest[:1], value.from+1 // a string in a call
			}
			if end := strings.IndexAny(text[value.from:], stops); end >= 0 {
				value.to = value.from + end
			}
		}
		found = append(found, value)
	}
	return found
}

// inArguments finds the secrets in each argument of one command.
func inArguments(arguments []string) [][]span {
	found, remote := make([][]span, len(arguments)), false
	previous := ""
	for i, text := range arguments {
		script := strings.ContainsAny(text, whitespace) && (remote || scriptFlag.MatchString(previous))
		if flagName.MatchString(previous) && named(previous) && !anotherFlag.MatchString(text) {
			found[i] = []span{{0, len(text), previous}}
		} else if !script {
			found[i] = inArgument(text)
		}
		previous, remote = text, remote || path.Base(text) == "ssh" || text == "eval"
	}
	return found
}
