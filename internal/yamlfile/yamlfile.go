// Package yamlfile reads a YAML file that a person wrote: one document, with known keys at its top.
package yamlfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"lockbench/internal/secret"
	"lockbench/internal/suggest"
)

// Format is a kind of file.
type Format struct {
	// Name is what errors call such a file, and Example is a line of one.
	Name, Example string
	// Keys are in lower case, with hyphens. A file may use any case, and underscores.
	Keys     []string
	MaxBytes int
}

// Read hands each key of the file to set, in order. An error names the file and, if there is one, the line.
func (f Format) Read(path string, set func(key string, value *yaml.Node) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return f.Parse(path, file, set)
}

// Parse is Read for a file that is open.
func (f Format) Parse(path string, file io.Reader, set func(key string, value *yaml.Node) error) error {
	text, err := io.ReadAll(io.LimitReader(file, int64(f.MaxBytes)+1))
	if err != nil {
		return err
	}
	root, err := f.decode(text)
	if err == nil {
		err = f.Visit(root, set)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// Resolve returns what an alias stands for, and any other node as it is.
func Resolve(node *yaml.Node) *yaml.Node { return cmp.Or(node.Alias, node) }

func (f Format) decode(text []byte) (*yaml.Node, error) {
	if len(text) > f.MaxBytes {
		return nil, fmt.Errorf("a %s is at most %d bytes", f.Name, f.MaxBytes)
	}
	documents := yaml.NewDecoder(bytes.NewReader(text))
	var document yaml.Node
	if err := documents.Decode(&document); errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("the %s is empty", f.Name)
	} else if err != nil {
		return nil, err
	}
	for {
		var next yaml.Node
		if err := documents.Decode(&next); errors.Is(err, io.EOF) {
			return document.Content[0], nil
		} else if err != nil {
			return nil, fmt.Errorf("%s: %w", f.oneDocument(), err)
		} else if more := next.Content[0]; more.Tag != "!!null" {
			return nil, fmt.Errorf("line %d: %s", more.Line, f.oneDocument())
		}
	}
}

func (f Format) oneDocument() string {
	return "a " + f.Name + " is one YAML document, but more follows its end or a --- line"
}

// Visit is Read for a mapping within a file. An error names the line.
func (f Format) Visit(root *yaml.Node, set func(string, *yaml.Node) error) error {
	if root.Kind != yaml.MappingNode {
		return fmt.Errorf("line %d: a %s is made of lines such as %q", root.Line, f.Name, f.Example)
	}
	seen := map[string]int{}
	for pair := range slices.Chunk(root.Content, 2) {
		line, typed := pair[0].Line, pair[0].Value
		key := strings.ReplaceAll(strings.ToLower(strings.TrimSpace(typed)), "_", "-")
		if !slices.Contains(f.Keys, key) {
			return fmt.Errorf("line %d: unknown key %.60q; the nearest is %q",
				line, secret.BlankArgument(typed), suggest.Nearest(key, f.Keys))
		}
		if seen[key] != 0 {
			return fmt.Errorf("line %d: %s is already set on line %d", line, key, seen[key])
		}
		seen[key] = line
		if err := set(key, Resolve(pair[1])); err != nil {
			return fmt.Errorf("line %d: %s: %w", line, key, err)
		}
	}
	return nil
}
