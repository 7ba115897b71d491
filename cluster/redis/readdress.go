package redis

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net/netip"
	"regexp"
	"strconv"

	"lockbench/cluster"
)

// Readdress rewrites every address in what a Sentinel says. The replies of data
// nodes are users' data, and pass as they are.
func (Service) Readdress(from cluster.Node, replies io.Reader, routes map[cluster.Addr]cluster.Addr) io.Reader {
	if !isOwnSentinel(from) {
		return replies
	}
	return &readdresser{in: bufio.NewReader(replies), routes: routes}
}

// readdresser hands on one whole reply at a time.
type readdresser struct {
	in     *bufio.Reader
	out    bytes.Buffer
	routes map[cluster.Addr]cluster.Addr
}

func (r *readdresser) Read(p []byte) (int, error) {
	if r.out.Len() == 0 {
		reply, err := readValue(r.in)
		if err != nil {
			return 0, err
		}
		r.rewrite(&reply)
		reply.write(&r.out)
	}
	return r.out.Read(p)
}

// addressInText matches "ip port" in events and "ip:port" in names and INFO.
var addressInText = regexp.MustCompile(`(\d+\.\d+\.\d+\.\d+)([ :])(\d+)`)

func (r *readdresser) rewrite(v *value) {
	v.text = addressInText.ReplaceAllStringFunc(v.text, func(address string) string {
		parts := addressInText.FindStringSubmatch(address)
		if ip, port, ok := r.route(parts[1], parts[3]); ok {
			return ip + parts[2] + port
		}
		return address
	})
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

func (r *readdresser) route(ip, port string) (newIP, newPort string, ok bool) {
	peer, err := netip.ParseAddrPort(ip + ":" + port)
	if err != nil {
		return "", "", false
	}
	to, ok := r.routes[peer]
	return to.Addr().String(), fmt.Sprint(to.Port()), ok
}

// value is one value of the Redis protocol, version 2 or 3.
type value struct {
	kind byte
	// text is a blob's contents, or else the rest of the value's first line.
	text  string
	blob  bool
	items []value
}

// maxBlob is far above anything that a Sentinel says.
const maxBlob = 1 << 24

func readValue(in *bufio.Reader) (value, error) {
	line, err := in.ReadString('\n')
	if err != nil {
		return value{}, err
	}
	if len(line) < len("_\r\n") {
		return value{}, fmt.Errorf("a Sentinel sent the line %q", line)
	}
	v := value{kind: line[0], text: line[1 : len(line)-2]}
	size, err := strconv.Atoi(v.text)
	if err != nil || size < 0 {
		return v, nil // a line of text, or a null
	}
	switch v.kind {
	case '$', '=', '!':
		if size > maxBlob {
			return value{}, fmt.Errorf("a Sentinel sent a string of %d bytes", size)
		}
		body := make([]byte, size+2)
		_, err := io.ReadFull(in, body)
		return value{kind: v.kind, text: string(body[:size]), blob: true}, err
	case '%':
		size *= 2
	case '*', '~', '>':
	default:
		return v, nil
	}
	for range size {
		item, err := readValue(in)
		if err != nil {
			return value{}, err
		}
		v.items = append(v.items, item)
	}
	return v, nil
}

func (v value) write(out *bytes.Buffer) {
	out.WriteByte(v.kind)
	if v.blob {
		fmt.Fprintf(out, "%d\r\n", len(v.text))
	}
	out.WriteString(v.text + "\r\n")
	for _, item := range v.items {
		item.write(out)
	}
}
