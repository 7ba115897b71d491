package scenario

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	"go.yaml.in/yaml/v4"

	"lockbench/internal/yamlfile"
)

// MaxFileBytes bounds a scenario file.
const MaxFileBytes = 1 << 20

// Load sets each flag that the file names and the command line did not.
func Load(path string, flags *pflag.FlagSet) error {
	format := yamlfile.Format{Name: "scenario", Example: "workers: 8", MaxBytes: MaxFileBytes}
	flags.VisitAll(func(flag *pflag.Flag) { format.Keys = append(format.Keys, flag.Name) })
	return format.Read(path, func(name string, value *yaml.Node) error {
		if flag := flags.Lookup(name); !flag.Changed {
			return set(flag, value)
		}
		return nil
	})
}

func set(flag *pflag.Flag, value *yaml.Node) error {
	items := []*yaml.Node{value}
	if _, isList := flag.Value.(pflag.SliceValue); isList && value.Kind == yaml.SequenceNode {
		items = value.Content
	}
	for _, item := range items {
		item = yamlfile.Resolve(item)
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
