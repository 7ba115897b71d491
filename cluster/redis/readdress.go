package redis

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"lockbench/cluster"
)

// Readdress rewrites every address of a node in what a Sentinel or a node of a
// cluster says, and so also in a value that a client has stored.
func (Service) Readdress(replies io.Reader, routes map[string]cluster.Addr) io.Reader {
	return &readdresser{in: bufio.NewReader(replies), routes: routes}
}

// readdresser hands on whole replies. Those that came together stay one message.
type readdresser struct {
	in     *bufio.Reader
	out    bytes.Buffer
	routes map[string]cluster.Addr
	err    error
}

func (r *readdresser) Read(p []byte) (int, error) {
	for more := r.out.Len() == 0; more && r.err == nil; more = r.in.Buffered() > 0 {
		var reply value
		if reply, r.err = readValue(r.in); r.err == nil {
			r.rewrite(&reply)
			reply.write(&r.out)
		}
	}
	if r.out.Len() == 0 {
		return 0, r.err
	}
	return r.out.Read(p)
}

func (r *readdresser) rewrite(v *value) {
	v.text = r.inText(v.text)
	r.inShard(v.items)
	for i := range v.items {
		r.rewrite(&v.items[i])
		// A port follows its host directly, or after the name of its field.
		for j := i + 1; j <= i+2 && j < len(v.items); j++ {
			if ip, port, ok := r.route(v.items[i].text, v.items[j].text); ok {
				v.items[i].text, v.items[j].text = ip, port
				break
			}
		}
	}
}

// inShard rewrites a node of CLUSTER SHARDS, which has one port before several hosts.
func (r *readdresser) inShard(items []value) {
	var port *value
	var hosts []*value
	for pair := range slices.Chunk(items, 2) {
		switch name := pair[0].text; {
		case len(pair) < 2:
		case name == "port":
			port = &pair[1]
		case port != nil && (name == "ip" || name == "endpoint" || name == "hostname"):
			hosts = append(hosts, &pair[1])
		}
	}
	for _, host := range hosts {
		if ip, newPort, ok := r.route(host.text, port.text); ok {
			for _, host := range hosts {
				host.text = ip
			}
			port.text = newPort
			return
		}
	}
}

var word = regexp.MustCompile(`[\w.-]+`)

// inText rewrites "host port" in events, and "host:port" in names, INFO and redirects.
func (r *readdresser) inText(text string) string {
	if !strings.ContainsAny(text, " :") {
		return text
	}
	var rewritten strings.Builder
	words, done := word.FindAllStringIndex(text, -1), 0
	for i := 1; i < len(words); i++ {
		before, after := words[i-1], words[i]
		between := text[before[1]:after[0]]
		if between != " " && between != ":" {
			continue
		}
		if ip, port, ok := r.route(text[before[0]:before[1]], text[after[0]:after[1]]); ok {
			rewritten.WriteString(text[done:before[0]] + ip + between + port)
			done = after[1]
			i++
		}
	}
	return rewritten.String() + text[done:]
}

func (r *readdresser) route(host, port string) (ip, newPort string, ok bool) {
	to, ok := r.routes[host+":"+port]
	if !ok {
		return "", "", false
	}
	return to.Addr().String(), fmt.Sprint(to.Port()), true
}
