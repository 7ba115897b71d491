package script

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"lockbench/internal/suggest"
)

// Parse reads a script, one step a line, and validates it. An error that is about one step is a *StepError.
func Parse(lines ...string) (Script, error) {
	if len(lines) > MaxSteps {
		return Script{}, &StepError{MaxSteps, lines[MaxSteps], errTooLong}
	}
	steps := make([]Step, len(lines))
	for i, line := range lines {
		var err error
		if steps[i], err = ParseStep(line); err != nil {
			return Script{}, &StepError{i, line, err}
		}
	}
	if err := (Script{steps}).Validate(); err != nil {
		return Script{}, err
	}
	return Script{steps}, nil
}

// ParseStep reads one step. Letter case matters only in a key.
func ParseStep(line string) (Step, error) {
	words, err := split(line)
	if err != nil {
		return Step{}, err
	}
	var step Step
	if step.Who, err = readActor(words); err != nil {
		return Step{}, err
	}
	if step.Who != "" {
		words = words[1:]
	}
	if step.Verb, err = readVerb(step.Who, words); err != nil {
		return Step{}, err
	}
	return readRest(step, words[1:])
}

// A word is in double quotes, with Go's escapes, or in single quotes, with none, or runs to the next space.
var (
	wordPattern = regexp.MustCompile(`(?s)"(?:[^"\\]|\\.)*"|'[^']*'|["']|[^\s\pZ]+`)
	clientName  = regexp.MustCompile(`^[a-zA-Z][1-9]?$`)
)

func split(line string) ([]string, error) {
	const enough = 8 // more than any step has
	words := wordPattern.FindAllString(line, enough)
	if len(words) == 0 {
		return nil, errors.New("the step is empty")
	}
	if slices.Contains(words, `"`) || slices.Contains(words, `'`) {
		return nil, errors.New("a quote is not closed; in a file, quote the whole step too if its key has a #")
	}
	return words, nil
}

// readActor returns "" for a wait.
func readActor(words []string) (Actor, error) {
	word := strings.ToLower(words[0])
	isClient := func(who string) bool { return who == string(anyClient) }
	if word == string(Wait) {
		return "", nil
	}
	if clientName.MatchString(words[0]) {
		return Actor(strings.TrimSuffix(word, "1")), nil
	}
	names := slices.DeleteFunc(actorsIn(grammar), isClient)
	if slices.Contains(names, word) {
		return Actor(word), nil
	}
	if actors := actorsOf(word); len(actors) > 0 {
		return "", fmt.Errorf("a step begins with who takes it, and %s is for %s", word, listActors(actors))
	}
	names = append(names, string(Wait))
	if len(words) > 1 {
		// The verb narrows down who was meant: "lee acquire" is no slip for the leader.
		if actors := actorsOf(words[1]); len(actors) > 0 {
			names = actors
		}
	}
	if slices.Contains(names, string(anyClient)) {
		if names = slices.DeleteFunc(names, isClient); len(names) == 0 || suggest.Likely(word, names) == "" {
			return "", fmt.Errorf("unknown word %.30q; clients are named by one letter, from a to z", words[0])
		}
	}
	return "", unknown(words[0], names)
}

func readVerb(who Actor, words []string) (Verb, error) {
	verbs := verbsOf(who)
	if len(words) == 0 {
		return "", fmt.Errorf("%s needs a verb: %s", who, list(verbs))
	}
	word := strings.ToLower(words[0])
	if slices.Contains(verbs, word) {
		return Verb(word), nil
	}
	if word == string(Wait) {
		return "", errors.New("wait stands first in its step, with nobody before it")
	}
	if who.IsThread() && slices.Contains(verbsOf(who.Client()), word) {
		return "", fmt.Errorf("%s hits all threads of a client; write it for %s", word, who.Client())
	}
	if actors := actorsOf(word); len(actors) > 0 {
		return "", fmt.Errorf("%s is for %s; %s can %s", word, listActors(actors), who, list(verbs))
	}
	return "", unknown(words[0], verbs)
}

// readRest reads the words after the verb, keeping at each one the forms that it fits.
func readRest(step Step, words []string) (Step, error) {
	all := formsOf(step.Who, step.Verb)
	forms := all
	for i, word := range words {
		var fitting []form
		var choices []string
		for _, f := range forms {
			if i >= len(f.words) {
				continue
			}
			if err := f.words[i].read(&step, word); err == nil {
				fitting = append(fitting, f)
			} else if !errors.Is(err, errUnfit) {
				return Step{}, err
			}
			choices = append(choices, f.words[i].choices...)
		}
		switch {
		case len(fitting) > 0:
			forms = fitting
		case len(choices) > 0:
			return Step{}, fmt.Errorf("%w; %s", unknown(word, choices), usage(step.Who, all))
		case step.Key != "":
			return Step{}, fmt.Errorf("unexpected word %.30q; a key with spaces needs quotes", word)
		case step.Leases != 0:
			return Step{}, fmt.Errorf("unexpected word %.30q; times are in leases and take no unit", word)
		default:
			return Step{}, fmt.Errorf("unexpected word %.30q; %s", word, usage(step.Who, all))
		}
	}
	if !slices.ContainsFunc(forms, func(f form) bool { return len(f.words) == len(words) }) {
		return Step{}, fmt.Errorf("a word is missing; %s", usage(step.Who, forms))
	}
	return step, nil
}

func unknown(word string, valid []string) error {
	lower := strings.ToLower(word)
	nearest := cmp.Or(suggest.Likely(lower, valid), suggest.Nearest(lower, valid))
	return fmt.Errorf("unknown word %.30q; the nearest is %q", word, nearest)
}

func usage(who Actor, forms []form) string {
	var lines []string
	for _, f := range forms {
		lines = append(lines, strconv.Quote(f.spell(who, func(word *slot) string { return word.name })))
	}
	return "write " + list(lines)
}

func listActors(actors []string) string {
	if i := slices.Index(actors, string(anyClient)); i >= 0 {
		actors[i] = "a client"
	}
	return list(actors)
}

func list(words []string) string {
	last := len(words) - 1
	if last == 0 {
		return words[0]
	}
	return strings.Join(words[:last], ", ") + " or " + words[last]
}
