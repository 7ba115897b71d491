package scenario

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	"go.yaml.in/yaml/v4"

	"lockbench/internal/secret"
	"lockbench/internal/suggest"
)

// MaxFileBytes bounds a scenario file.
const MaxFileBytes = 1 << 20

// Load sets each flag that the file names and the command line did not.
func Load(path string, flags *pflag.FlagSet) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, MaxFileBytes+1))
	if err != nil {
		return err
	}
	if len(text) > MaxFileBytes {
		return fmt.Errorf("%s: a scenario is at most %d bytes", path, MaxFileBytes)
	}
	if err := apply(text, flags); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func apply(text []byte, flags *pflag.FlagSet) error {
	documents := yaml.NewDecoder(bytes.NewReader(text))
	var document, second yaml.Node
	if err := documents.Decode(&document); errors.Is(err, io.EOF) {
		return errors.New("the scenario is empty")
	} else if err != nil {
		return err
	}
	if err := documents.Decode(&second); !errors.Is(err, io.EOF) && (err != nil || second.Content[0].Tag != "!!null") {
		return errors.New("a scenario is one YAML document, but more follows its end or a --- line")
	}
	root := document.Content[0]
	if root.Kind != yaml.MappingNode {
		return fmt.Errorf("line %d: a scenario is made of lines such as \"workers: 8\"", root.Line)
	}
	seen := map[string]int{}
	for pair := range slices.Chunk(root.Content, 2) {
		key, name := pair[0], strings.ReplaceAll(fold(pair[0].Value), "_", "-")
		flag := flags.Lookup(name)
		if flag == nil {
			return fmt.Errorf("line %d: unknown key %.60q; the nearest is %q", key.Line, secret.BlankArgument(key.Value), nearest(name, flags))
		}
		if seen[name] != 0 {
			return fmt.Errorf("line %d: %s is already set on line %d", key.Line, name, seen[name])
		}
		seen[name] = key.Line
		if !flag.Changed {
			if err := set(flag, pair[1]); err != nil {
				return fmt.Errorf("line %d: %s: %w", key.Line, name, err)
			}
		}
	}
	return nil
}

func set(flag *pflag.Flag, value *yaml.Node) error {
	value = cmp.Or(value.Alias, value)
	items := []*yaml.Node{value}
	if _, isList := flag.Value.(pflag.SliceValue); isList && value.Kind == yaml.SequenceNode {
		items = value.Content
	}
	for _, item := range items {
		item = cmp.Or(item.Alias, item)
		if item.Kind != yaml.ScalarNode || item.Tag == "!!null" {
			return errors.New("it needs a plain value")
		}
		text := item.Value
		if flag.Value.Type() == "bool" { // YAML's yes and no
			var on bool
			if err := item.Decode(&on); err != nil {
				return fmt.Errorf("%.60q is neither true nor false", text)
			}
			text = fmt.Sprint(on)
		}
		if err := flag.Value.Set(text); err != nil {
			return Refusal(flag, text)
		}
	}
	return nil
}

func nearest(name string, flags *pflag.FlagSet) string {
	var names []string
	flags.VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
	return suggest.Nearest(name, names)
}

// YAML is the scenario as a file. It states defaults too, so that it runs the
// same if they change.
func (s Scenario) YAML() ([]byte, error) {
	scalar := func(text string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Value: text} }
	root := &yaml.Node{Kind: yaml.MappingNode}
	for _, setting := range s.settings() {
		if setting.isDefault && (len(setting.values) == 0 || slices.Contains([]string{"", "0", "0s", "false"}, setting.values[0])) {
			continue
		}
		value := &yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle}
		for _, text := range setting.values {
			item := scalar(text)
			if strings.HasPrefix(setting.Value.Type(), "string") {
				item.SetString(text)
			}
			value.Content = append(value.Content, item)
		}
		if len(value.Content) == 1 {
			value = value.Content[0]
		}
		root.Content = append(root.Content, scalar(setting.Name), value)
	}
	return yaml.Marshal(root)
}
