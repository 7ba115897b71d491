package backendfile

import (
	"errors"
	"fmt"
	"maps"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"lockbench/cluster"
	"lockbench/internal/suggest"
)

// values are what the names in {{ }} stand for on one node.
type values map[string]string

// template is text with {{names}} in it. Docker's {{.State}} is not one, and stays as it is.
type template string

var placeholder = regexp.MustCompile(`\{\{ *([A-Za-z][\w.-]*) *\}\}`)

func (t template) fill(v values) string {
	return placeholder.ReplaceAllStringFunc(string(t), func(found string) string {
		return v[strings.ToLower(strings.Trim(found, "{ }"))]
	})
}

// pattern is the template as a regular expression, which matches each value literally.
func (t template) pattern(v values) (*regexp.Regexp, error) {
	quoted := values{}
	for name, value := range v {
		quoted[name] = regexp.QuoteMeta(value)
	}
	return regexp.Compile(t.fill(quoted))
}

// check refuses a name that is not known.
func (t template) check(known values) error {
	for _, match := range placeholder.FindAllStringSubmatch(string(t), -1) {
		name := strings.ToLower(match[1])
		if len(known) == 0 {
			return errors.New("there are no values here")
		}
		if _, ok := known[name]; !ok {
			nearest := suggest.Nearest(name, slices.Sorted(maps.Keys(known)))
			return fmt.Errorf("there is no value {{%.60s}} here; the nearest is {{%s}}", match[1], nearest)
		}
	}
	return nil
}

// list is a value with one item for each node.
type list struct {
	each template
	join string
}

// identity is what is known of any node, whoever runs it.
func identity(name string, index, count int, addr string) values {
	v := values{"name": name, "number": strconv.Itoa(index + 1), "count": strconv.Itoa(count)}
	v.setAddress("address", addr)
	return v
}

func (v values) setAddress(name, addr string) {
	v[name] = addr
	v[name+".host"], v[name+".port"], _ = net.SplitHostPort(addr)
}

// public is what one node may know of another.
func (s *service) public(at cluster.Placement, index int) values {
	v := values{"name": at.Topology.Nodes[index].Name, "number": strconv.Itoa(index + 1)}
	for _, port := range s.ports {
		v.setAddress("peer."+port, at.Peers[index][port].String())
	}
	return v
}

// placed is what is known of a node that a runtime runs.
func (s *service) placed(at cluster.Placement) values {
	nodes := at.Topology.Nodes
	v := identity(nodes[at.Index].Name, at.Index, len(nodes), at.Listen[s.ports[0]].String())
	maps.Copy(v, s.public(at, at.Index))
	v["dir"] = at.Dir
	for _, port := range s.ports {
		v.setAddress("listen."+port, at.Listen[port].String())
		v.setAddress("first."+port, at.Peers[0][port].String())
	}
	for name, l := range s.lists {
		var items []string
		for index := range nodes {
			items = append(items, l.each.fill(s.public(at, index)))
		}
		v[name] = strings.Join(items, l.join)
	}
	return v
}

// nowhere is a placement that serves to learn which values there are.
var nowhere = cluster.Placement{
	Topology: cluster.Topology{Nodes: make([]cluster.Node, 1)},
	Peers:    make([]map[string]cluster.Addr, 1),
}
