package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"golang.org/x/mod/semver"
)

// Least maps each product that can serve as a backend to its oldest version
// that works, such as "etcd" to "3.4".
type Least map[string]string

// number is what counts of a version: 18beta1 is 18.
var number = regexp.MustCompile(`^\d+(\.\d+){0,2}`)

// Admit refuses a version, written as in Status, that is too old. It has nothing
// against another product, or a server that does not tell.
func (l Least) Admit(version string) error {
	product, rest, _ := strings.Cut(version, " ")
	found := "v" + number.FindString(rest)
	if least, known := l[product]; known && semver.IsValid(found) && semver.Compare(found, "v"+least) < 0 {
		return fmt.Errorf("%s is too old: %s or later is needed", version, least)
	}
	return nil
}

// VersionQuery learns the version of installed programs without starting a
// server, which one that is too old may not survive.
type VersionQuery struct {
	// Command prints the version and ends.
	Command func(Programs) []string
	// Products maps each product to a pattern for that output, whose first group
	// is the version.
	Products map[string]*regexp.Regexp
}

// CheckVersion has run carry out the software's query, and returns the version
// as Status writes it, or "" if it is not told. One that is too old is an error.
func (s Software) CheckVersion(programs Programs, run func(command []string) (output []byte, err error)) (string, error) {
	if s.Version.Command == nil {
		return "", nil
	}
	output, err := run(s.Version.Command(programs))
	if err != nil {
		return "", fmt.Errorf("ask %s for its version: %w", s.Backend, err)
	}
	for product, pattern := range s.Version.Products {
		if match := pattern.FindSubmatch(output); match != nil {
			version := product + " " + string(match[1])
			return version, s.Least.Admit(version)
		}
	}
	return "", nil
}

// Version is that of the first node that tells, or "": the user's servers need
// not. It is an error if any node is too old, or of a kind that is not supported.
func (c *Cluster) Version(ctx context.Context) (string, error) {
	least := c.service.Software().Least
	versions, err := askAll(c, func(node int) (string, error) {
		status, err := c.Status(ctx, node)
		if errors.Is(err, errors.ErrUnsupported) {
			return "", err
		}
		if err := least.Admit(status.Version); err != nil {
			return "", fmt.Errorf("server %s: %w", c.endpoints[node].Node.Name, err)
		}
		return status.Version, nil
	})
	return cmp.Or(versions...), err
}
