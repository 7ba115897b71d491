package secret

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
	"mvdan.cc/sh/v3/syntax"
)

var (
	// reference matches what Refer puts in the place of a secret.
	reference = regexp.MustCompile(`"\$\{(\w+):\?unset\}"`)
	longFlag  = regexp.MustCompile(`^--[a-z][a-z-]*`)
	notInName = regexp.MustCompile(`\W+`)
)

func parse(script string) (*syntax.File, error) {
	return syntax.NewParser(syntax.KeepComments(true)).Parse(strings.NewReader(script), "")
}

// CheckCommand says what is wrong with a shell's command line, in words that
// follow its name and quote none of it.
func CheckCommand(line string) error {
	if _, err := parse(line); err != nil {
		where := ""
		if cause, ok := errors.AsType[syntax.ParseError](err); ok {
			where = fmt.Sprintf(" from character %d on", cause.Pos.Offset()+1)
		}
		return fmt.Errorf("is not valid for a shell%s; check its quotes and brackets", where)
	}
	var unset []string
	for _, match := range reference.FindAllStringSubmatch(line, -1) {
		if os.Getenv(match[1]) == "" && !slices.Contains(unset, match[1]) {
			unset = append(unset, match[1])
		}
	}
	if len(unset) > 0 {
		return fmt.Errorf("was saved without its secrets; set %s in the environment", strings.Join(unset, ", "))
	}
	return nil
}

// AddCommand adds the secrets of a shell's command line: the values of the
// variables, flags and parameters that are named like one, and the passwords of URLs.
func (s *Set) AddCommand(line string) {
	for _, w := range s.search(line) {
		for _, run := range w.literals() {
			s.addLikely(string(w.text[run.from:run.to]))
		}
	}
}

// AddArgument adds the secrets of one argument, which may be a whole command line.
func (s *Set) AddArgument(text string) { s.AddCommand(shellquote.Join("program", text)) }

// BlankArgument replaces the secrets in one argument.
func BlankArgument(text string) string {
	var s Set
	s.AddArgument(text)
	return s.Blank(text)
}

// search returns the words of a script with their secrets marked. It adds those
// that the script takes from the environment.
func (s *Set) search(script string) (words []*word) {
	mark := func(command ...*word) {
		var arguments []string
		for _, w := range command {
			arguments = append(arguments, string(w.text))
		}
		for i, found := range inArguments(arguments) {
			command[i].secrets = append(command[i].secrets, found...)
		}
		words = append(words, command...)
	}
	file, err := parse(script)
	if err != nil {
		mark(split(script)...)
		file = &syntax.File{}
	}
	seen := map[*syntax.Word]*word{}
	for node := range syntax.Preorder(file) {
		switch node := node.(type) {
		case *syntax.CallExpr:
			var command []*word
			for _, argument := range node.Args {
				seen[argument] = read(script, argument)
				command = append(command, seen[argument])
			}
			mark(command...)
		case *syntax.Word:
			if seen[node] == nil {
				seen[node] = read(script, node)
				mark(seen[node])
			}
		case *syntax.Comment:
			comment := &word{comment: true}
			comment.add(script, offset(node.Hash)+1, min(offset(node.End()), len(script)), quoted{close: "\n"})
			mark(comment)
		}
	}
	s.followNames(file, seen)
	for _, w := range words {
		// An argument may be the script of another shell, as for sh -c or ssh.
		if inner := string(w.text); strings.ContainsAny(inner, whitespace) && len(inner) < len(script) {
			for _, innerWord := range s.search(inner) {
				for _, run := range innerWord.literals() {
					s.addLikely(strings.Trim(string(innerWord.text[run.from:run.to]), string(expanded)))
					w.secrets = append(w.secrets, span{innerWord.origins[run.from].from, innerWord.origins[run.to-1].to, run.name})
				}
			}
		}
		s.followExpansions(w, seen)
	}
	return words
}

// followNames marks the values, and the defaults, of the variables that are named like secrets.
func (s *Set) followNames(file *syntax.File, words map[*syntax.Word]*word) {
	for node := range syntax.Preorder(file) {
		switch node := node.(type) {
		case *syntax.Assign:
			if node.Name != nil && named(node.Name.Value) {
				words[node.Value].markWhole(node.Name.Value)
			}
		case *syntax.ParamExp:
			if node.Param != nil && named(node.Param.Value) {
				s.follow(node, node.Param.Value, words)
			}
		}
	}
}

// followExpansions follows the variables that a word's secrets are made of.
func (s *Set) followExpansions(w *word, words map[*syntax.Word]*word) {
	for _, secret := range w.secrets {
		for _, origin := range w.origins[secret.from:secret.to] {
			if variable, ok := origin.expansion.(*syntax.ParamExp); ok && variable.Param != nil {
				s.follow(variable, secret.name, words)
			}
		}
	}
}

func (s *Set) follow(variable *syntax.ParamExp, name string, words map[*syntax.Word]*word) {
	if value := os.Getenv(variable.Param.Value); !isFile(value) {
		s.addLikely(value)
	}
	defaults := []syntax.ParExpOperator{syntax.DefaultUnset, syntax.DefaultUnsetOrNull, syntax.AssignUnset, syntax.AssignUnsetOrNull}
	if variable.Exp != nil && slices.Contains(defaults, variable.Exp.Op) {
		words[variable.Exp.Word].markWhole(name)
	}
}

func (w *word) markWhole(name string) {
	if w != nil {
		w.secrets = slices.Insert(w.secrets, 0, span{0, len(w.text), name})
	}
}

// Refer returns a command line that has been added, with a reference to an
// environment variable in the place of each secret. It runs as before once
// those are set.
func (s *Set) Refer(line string) string {
	type edit struct {
		from, to int
		text     string
	}
	words := s.search(line)
	s.mu.Lock()
	defer s.mu.Unlock()
	var edits []edit
	for _, w := range words {
		for _, known := range find(string(w.text), s.forms) {
			if known.to-known.from >= distinct && known.to > len(longFlag.Find(w.text)) {
				w.secrets = append(w.secrets, span{known.from, known.to, "secret"})
			}
		}
		for _, run := range w.literals() {
			e := edit{w.origins[run.from].from, w.origins[run.to-1].to, blank}
			if !w.comment {
				e.from, e.to, e.text = w.replace(run, `"${`+s.variableFor(string(w.text[run.from:run.to]), run.name)+`:?unset}"`)
			}
			edits = append(edits, e)
		}
	}
	slices.SortFunc(edits, func(a, b edit) int { return a.from - b.from })
	var out strings.Builder
	done := 0
	for _, e := range edits {
		out.WriteString(line[done:max(done, e.from)] + e.text)
		done = max(done, e.to)
	}
	return out.String() + line[done:]
}

// variableFor names a secret after the variable that has it, or else after what
// the command calls it. The name is none that has another value here.
func (s *Set) variableFor(value, called string) string {
	if name := s.variables[value]; name != "" && !notInName.MatchString(name) {
		return name
	}
	base := strings.ToUpper(strings.Trim(notInName.ReplaceAllString(called, "_"), "_"))
	if base != called || base[0] <= '9' {
		base = "DRIVER_" + base
	}
	name := base
	for n := 2; os.Getenv(name) != "" && os.Getenv(name) != value || slices.Contains(slices.Collect(maps.Values(s.variables)), name); n++ {
		name = fmt.Sprint(base, "_", n)
	}
	if s.variables == nil {
		s.variables = map[string]string{}
	}
	s.variables[value] = name
	return name
}
