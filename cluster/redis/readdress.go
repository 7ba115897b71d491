package redis

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net/netip"
	"regexp"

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
