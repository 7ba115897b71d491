package backendfile_test

import (
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"lockbench/cluster"
	"lockbench/cluster/backendfile"
	"lockbench/internal/recipetest"
)

var must = recipetest.Must

const (
	head    = "version: 1\nname: store\nready: {expect: hello}\n"
	started = head + "packages: [store]\n"
	sound   = started + "command: store\n"
	owned   = head + "servers: {a: 127.0.0.1:1}\n"
)

func save(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "Store.yaml")
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func load(t *testing.T, text string) cluster.Service {
	t.Helper()
	service, err := backendfile.Load(save(t, text))
	must(t, err)
	return service
}

func wantError(t *testing.T, err error, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if err == nil || !strings.Contains(err.Error(), text) {
			t.Errorf("got %v, want %q", err, text)
		}
	}
}

func TestABadFileGetsItsLineAndTheCause(t *testing.T) {
	for _, c := range []struct{ text, want string }{
		{"", "the backend file is empty"},
		{"name: store\n", "version is missing"},
		{"version: 2\nnews: 1\n", `line 1: version: this lockbench reads version 1 of the format, not "2"`},
		{head, "command is missing"},
		{head + "command: store\n", "packages is missing"},
		{sound + "image: store\n", "line 4: packages: give either"},
		{sound + "comand: x\n", `line 6: unknown key "comand"; the nearest is "command"`},
		{sound + "#" + strings.Repeat("x", 200<<10), "at most 102400 bytes"},
		{strings.Replace(sound, "name: store", "name: ../x", 1), "line 2: name: "},
		{strings.Replace(sound, "[store]", "[store, --yes]", 1), `line 4: packages: "--yes" is not`},
		{started + "command: store {{addresses}}\n", "line 5: command: there is no value {{addresses}} here; the nearest is {{address}}"},
		{started + "command:\n- store\n- {{name}}\n", "line 7: command: it needs a plain value; quote"},
		{started + "command: store 'a\n", "line 5: command: a quote is not closed"},
		{started + "command: store | tee\n", "line 5: command: no shell runs this"},
		{started + "command: ./store\n", "line 5: command: a node runs in a new folder"},
		{started + "command: ''\n", "line 5: command: it needs a program"},
		{started + "command: env A=b /bin/bash -ec 'store {{dir}}'\n", "{{dir}} would become part of a shell's script"},
		{sound + "nodes: 0\n", "line 6: nodes: it is a number from 1 to 9"},
		{sound + "nodes: [1, 3]\n", "leader is missing"},
		{sound + "ports: [a, A]\n", "line 6: ports: a is there twice"},
		{sound + "failover: 5\n", "line 6: failover: it is a time"},
		{sound + "files:\n  a: b\n  ../c: d\n", `line 8: files: "../c" is not a path within`},
		{sound + "lists:\n  all: {each: '{{listen.client}}'}\n", "line 7: each: there is no value {{listen.client}} here"},
		{sound + "lists:\n  name: {each: x}\n", "line 7: lists: {{name}} is a value already"},
		{sound + "leader:\n  run: x\n  expct: y\n", `line 8: unknown key "expct"`},
		{sound + "leader:\n  run: x\n  expect: (\n", "line 8: expect: error parsing regexp"},
		{sound + "leader: {send: x}\n", "line 6: leader: a probe needs"},
		{sound + "least: {version: 1, run: x, expect: y}\n", "line 6: expect: it needs a group"},
		{sound + "pause: x\n", "line 6: pause: it is for your own servers"},
		{owned + "kill: x\n", "line 5: kill: it needs restart"},
		{owned + "nodes: 3\n", "line 5: nodes: it is for nodes that the file starts"},
		{owned + "cut: x {{dir}}\nheal: y\n", "line 5: cut: there is no value {{dir}} here"},
		{head + "servers: {'a;b': 'h:1'}\n", `line 4: servers: "a;b" is not a name`},
		{head + "servers: {a: 'me:s3cret@h:1'}\n", "line 4: servers: give HOST:PORT alone"},
	} {
		_, err := backendfile.Load(save(t, c.text))
		wantError(t, err, "Store.yaml: ", c.want)
	}
}

func TestAValueStaysOneArgumentHoweverTheFileIsSaved(t *testing.T) {
	const text = started + `nodes: 2
independent: yes
ports: [client, gossip]
lists: {all: {each: "{{name}}={{peer.gossip}}"}}
command: store --dir={{ dir }} 'a b' {{Address.port}} {{all}} {{first.gossip.host}} {{.State}}
prepare: [sh, -c, 'mkdir "$1"', sh, "{{dir}}"]
env: {ID: "{{number}}/{{count}}"}
files: {conf/a: "{{listen.gossip}} {{peer.gossip}}"}
`
	const dir = `/a b;'$(x){{name}}`
	ports := func(host string) map[string]cluster.Addr {
		return map[string]cluster.Addr{"client": netip.MustParseAddrPort(host + ":1"), "gossip": netip.MustParseAddrPort(host + ":2")}
	}
	untidy := "\ufeff\r\n" + strings.NewReplacer("\n", "\r\n\r\n", "command:", "Command:", "name: store", "NAME: Store").Replace(text)
	for _, text := range []string{text, untidy} {
		service := load(t, text)
		topology, err := service.Topology(0)
		must(t, err)
		launch, err := service.Launch(cluster.Placement{
			Topology: topology, Index: 1, Dir: dir, Programs: service.Software().InImage,
			Listen: ports("127.0.0.9"), Peers: []map[string]cluster.Addr{ports("127.0.0.1"), ports("127.0.0.2")},
		})
		must(t, err)
		got := slices.Concat(launch.Command, launch.Prepare, launch.Env, []string{launch.Files["conf/a"]})
		want := []string{
			"store", "--dir=" + dir, "a b", "1", "store1=127.0.0.1:2,store2=127.0.0.2:2", "127.0.0.1", "{{.State}}",
			"sh", "-c", `mkdir "$1"`, "sh", dir, "ID=2/2", "127.0.0.9:2 127.0.0.2:2",
		}
		if !slices.Equal(got, want) || !topology.Independent {
			t.Errorf("got %q on %s, want %q", got, topology.About, want)
		}
		_, err = service.Topology(3)
		wantError(t, err, "has nodes: [2], and not 3")
	}
}

func TestCommandsAreOnlyForTheServersThatTheFileNames(t *testing.T) {
	service := load(t, head+"independent: true\nservers: {a: 127.0.0.1:1, b: 127.0.0.1:2}\n")
	const flag = "--connect 127.0.0.1:1,127.0.0.1:2"
	_, err := service.Topology(0)
	wantError(t, err, flag)
	operator := service.(cluster.Operator)
	for _, addrs := range [][]string{{"127.0.0.1:1"}, {"127.0.0.1:1", "127.0.0.1:3"}, {"127.0.0.1:1", "127.0.0.1:1"}} {
		_, err := operator.Operated(addrs)
		wantError(t, err, "for other servers: "+flag)
	}
	topology, err := operator.Operated([]string{"127.0.0.1:2", "127.0.0.1:1"})
	must(t, err)
	if got := fmt.Sprint(topology.Nodes[0].Name, topology.Nodes[1].Name); got != "ba" {
		t.Errorf("the nodes are %v", topology.Nodes)
	}
}
