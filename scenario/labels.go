package scenario

import (
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"lockbench/internal/secret"
)

// Limits on labels, which stand in the tables and charts of bench trend.
const (
	MaxLabels      = 32
	MaxLabelLength = 200
)

var labelName = regexp.MustCompile(`^[a-z0-9_.-]{1,64}$`)

// ParseLabels reads texts of the form NAME=VALUE, and folds the letter case of the names.
func ParseLabels(texts []string) (map[string]string, error) {
	if len(texts) > MaxLabels {
		return nil, fmt.Errorf("--label is given %d times; the limit is %d", len(texts), MaxLabels)
	}
	labels := map[string]string{}
	for _, text := range texts {
		name, value, found := strings.Cut(text, "=")
		name, value = fold(name), strings.TrimSpace(value)
		switch {
		case !found || !labelName.MatchString(name):
			return nil, fmt.Errorf("--label is NAME=VALUE, with a name of up to 64 letters, digits, dots, dashes and underscores, not %.80q",
				secret.BlankArgument(text))
		case value == "":
			return nil, fmt.Errorf("--label %s has no value", name)
		case utf8.RuneCountInString(value) > MaxLabelLength:
			return nil, fmt.Errorf("--label %s is longer than %d characters", name, MaxLabelLength)
		case labels[name] != "":
			return nil, fmt.Errorf("--label names %s twice", name)
		}
		labels[name] = value
	}
	return labels, nil
}

// PublicLabels are the labels of a valid scenario, with no secret in their values.
func (s *Scenario) PublicLabels() map[string]string {
	labels, _ := ParseLabels(s.Labels) // Normalize has checked them
	secrets := s.Secrets()
	for name, value := range labels {
		secrets.AddArgument(value)
		labels[name] = secrets.Blank(value)
	}
	return labels
}
