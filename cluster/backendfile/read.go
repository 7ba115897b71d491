package backendfile

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"

	"lockbench/cluster"
	"lockbench/internal/yamlfile"
)

const (
	formatVersion = "1"
	maxNodes      = 9
)

var (
	// The keys for nodes that a runtime starts, besides command, and those for the user's servers.
	startKeys = []string{"packages", "image", "least", "nodes", "ports", "prepare", "files", "env", "lists"}
	faultKeys = []string{"pause", "resume", "kill", "restart", "cut", "heal", "is-cut"}

	fileFormat = yamlfile.Format{
		Name: "backend file", Example: "version: 1", MaxBytes: 100 << 10,
		Keys: slices.Concat(startKeys, faultKeys, []string{
			"version", "name", "about", "durability", "failover", "startup", "independent", "ready", "leader",
			"command", "servers",
		}),
	}
	probeFormat = yamlfile.Format{Name: "probe", Example: "run: COMMAND", Keys: []string{"run", "send", "expect", "reject"}}
	leastFormat = yamlfile.Format{Name: "least version", Example: "version: 2.9", Keys: []string{"version", "run", "expect"}}
	listFormat  = yamlfile.Format{Name: "list", Example: "each: TEXT", Keys: []string{"each", "join"}}

	// Names become parts of paths and of an image's tag, and packages become arguments of apt-get.
	plainName     = shape{regexp.MustCompile(`^(?i:[a-z][a-z0-9]{0,29}(-[a-z0-9]{1,15}){0,2})$`), "a short name of letters, digits and dashes"}
	packageName   = shape{regexp.MustCompile(`^[a-z0-9][a-z0-9+.-]+$`), "the name of a Debian package"}
	versionNumber = shape{regexp.MustCompile(`^\d+(\.\d+){0,2}$`), "a version such as 2.9"}
	variableName  = shape{regexp.MustCompile(`^[A-Za-z_]\w*$`), "the name of a variable"}
)

// Load reads a backend file. An error names the file and, if there is one, the line.
func Load(path string) (cluster.Service, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("read the backend file: %w", err)
	}
	defer file.Close()
	return parse(path, file)
}

func parse(path string, file io.Reader) (cluster.Service, error) {
	var problem error
	top := section{map[string]*yaml.Node{}, &problem}
	err := fileFormat.Parse(path, file, func(key string, value *yaml.Node) error {
		// This is told at once, as the keys that follow may be of that version.
		if key == "version" && value.Value != formatVersion {
			return fmt.Errorf("this lockbench reads version %s of the format, not %.20q", formatVersion, value.Value)
		}
		return top.set(key, value)
	})
	if err != nil {
		return nil, err
	}
	s := &service{path: path}
	if s.dir, err = filepath.Abs(filepath.Dir(path)); err != nil {
		return nil, err
	}
	described := s.read(top)
	if problem != nil {
		return nil, fmt.Errorf("%s: %w", path, problem)
	}
	return described, nil
}

func (s *service) read(top section) cluster.Service {
	starts, operates := top.get("command").present(), top.get("servers").present()
	need := func(key, why string) { top.get(key).require(top.get(key).present(), why) }
	need("version", "begin the file with version: "+formatVersion)
	need("name", "it names the nodes and the results")
	need("ready", "it says how to tell that a node serves")
	top.get("command").require(starts || operates, "give one that starts a node, or name your own under servers")
	for _, key := range startKeys {
		top.get(key).require(starts || !top.get(key).present(), "it is for nodes that the file starts, and there is no command")
	}
	for _, key := range faultKeys {
		top.get(key).require(operates || !top.get(key).present(), "it is for your own servers, and the file names no servers")
	}

	s.name = strings.ToLower(top.get("name").word(plainName))
	s.about = top.get("about").line()
	s.durability = cmp.Or(top.get("durability").line(), "durability as configured")
	s.failover = top.get("failover").duration(time.Second)
	s.startup = top.get("startup").duration(30 * time.Second)
	s.independent = top.get("independent").flag()

	// Probes are for every node of the file, and so have only the values that all have.
	var known values
	if starts {
		known = s.readStart(top)
	}
	var described cluster.Service = s
	if operates {
		known = identity("", 0, 0, "")
		described = s.readOperator(top, known)
	}
	s.ready, s.leader = readProbes(top.get("ready"), known), readProbes(top.get("leader"), known)
	several := slices.Max(append([]int{len(s.servers)}, s.sizes...)) > 1
	top.get("leader").require(!several || s.independent || s.leader != nil,
		"say how to tell that a node leads, or for nodes that never talk to each other, independent: true")
	top.get("leader").require(!s.independent || s.leader == nil, "independent nodes have none")
	return described
}

// readStart returns the values that a started node has.
func (s *service) readStart(top section) values {
	for _, item := range top.get("packages").items() {
		s.packages = append(s.packages, item.word(packageName))
	}
	s.image = top.get("image").text()
	top.get("packages").require((s.packages == nil) != (s.image == ""), "give either Debian's packages or an image")
	for _, item := range top.get("nodes").items() {
		size, _ := strconv.Atoi(item.text())
		item.require(size >= 1 && size <= maxNodes, fmt.Sprintf("it is a number from 1 to %d, or a list of them", maxNodes))
		s.sizes = append(s.sizes, size)
	}
	if s.sizes == nil {
		s.sizes = []int{1}
	}
	for _, item := range top.get("ports").items() {
		port := strings.ToLower(item.word(plainName))
		item.require(!slices.Contains(s.ports, port), port+" is there twice")
		s.ports = append(s.ports, port)
	}
	if s.ports == nil {
		s.ports = []string{"client"}
	}
	s.readLists(top.get("lists"))
	s.least = readLeast(top.get("least"))

	known := s.placed(nowhere)
	s.command, s.prepare = top.get("command").command(known), top.get("prepare").command(known)
	for key, c := range map[string]command{"command": s.command, "prepare": s.prepare} {
		top.get(key).require(c == nil || filepath.IsAbs(c.program()) || !strings.Contains(c.program(), "/"),
			"a node runs in a new folder, so name a program on PATH or by its whole path; run a script of files with sh")
	}
	s.files, s.env = map[string]template{}, map[string]template{}
	for _, file := range top.get("files").entries() {
		path := file.name.text()
		file.name.require(filepath.IsLocal(path), fmt.Sprintf("%.60q is not a path within the node's folder", path))
		s.files[path] = file.value.template(known)
	}
	for _, variable := range top.get("env").entries() {
		s.env[variable.name.word(variableName)] = variable.value.template(known)
	}
	return known
}

func (s *service) readLists(lists field) {
	taken := s.placed(nowhere)
	s.lists = map[string]list{}
	for _, e := range lists.entries() {
		name, fields := strings.ToLower(e.name.word(plainName)), e.value.section(listFormat)
		_, exists := taken[name]
		e.name.require(!exists, "{{"+name+"}} is a value already")
		e.value.require(fields.get("each").present(), "a list needs each, the text for one node")
		l := list{each: fields.get("each").template(s.public(nowhere, 0)), join: ","}
		if fields.get("join").present() {
			l.join = fields.get("join").text()
		}
		s.lists[name] = l
	}
}

func readLeast(f field) least {
	if !f.present() {
		return least{}
	}
	fields := f.section(leastFormat)
	f.require(len(fields.nodes) == len(leastFormat.Keys), "it needs version, run and expect")
	pattern, err := regexp.Compile(fields.get("expect").text())
	fields.get("expect").refuse(err)
	fields.get("expect").require(err == nil && pattern.NumSubexp() > 0, "it needs a group in ( ) for the version")
	return least{fields.get("version").word(versionNumber), fields.get("run").command(nil), pattern}
}

func readProbes(f field, known values) (all probes) {
	for _, item := range f.items() {
		fields := item.section(probeFormat)
		p := probe{
			run:    fields.get("run").command(known),
			send:   fields.get("send").text(),
			expect: fields.get("expect").pattern(known),
			reject: fields.get("reject").pattern(known),
		}
		item.require(p.run == nil || p.send == "", "a probe has run or send, not both")
		item.require(p.run != nil || p.expect != "", "a probe needs a command to run, or an answer to expect")
		all = append(all, p)
	}
	return all
}
