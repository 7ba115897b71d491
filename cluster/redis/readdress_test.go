package redis

import (
	"bufio"
	"bytes"
	"io"
	"net/netip"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"

	"lockbench/cluster"
)

func TestReaddress(t *testing.T) {
	routes := map[string]cluster.Addr{
		"10.0.0.2:6379": netip.MustParseAddrPort("127.0.0.1:40002"),
		"10.0.0.3:6379": netip.MustParseAddrPort("127.0.0.1:40003"),
		"db-4.lan:6379": netip.MustParseAddrPort("127.0.0.1:40004"),
	}
	wire := strings.NewReplacer("|", "\r\n").Replace
	readdress := func(text string) string {
		got, err := io.ReadAll(Service{}.Readdress(iotest.OneByteReader(strings.NewReader(text)), routes))
		if err != nil {
			t.Error(err)
		}
		return string(got)
	}
	for name, c := range map[string]struct{ sent, want string }{
		"primary": {"*2|$8|10.0.0.2|$4|6379|", "*2|$9|127.0.0.1|$5|40002|"},
		"fields":  {"*1|%2|$2|ip|$8|10.0.0.3|$4|port|$4|6379|", "*1|%2|$2|ip|$9|127.0.0.1|$4|port|$5|40003|"},
		"event": {">2|$7|message|$29|m 10.0.0.2 6379 10.0.0.3 6379|",
			">2|$7|message|$33|m 127.0.0.1 40002 127.0.0.1 40003|"},
		"info":  {"=19|txt:10.0.0.2:6379||", "=21|txt:127.0.0.1:40002||"},
		"moved": {"-MOVED 7 10.0.0.2:6379|", "-MOVED 7 127.0.0.1:40002|"},
		"slots": {"*3|$8|10.0.0.2|:6379|$1|x|", "*3|$9|127.0.0.1|:40002|$1|x|"},
		"nodes": {"$21|x 10.0.0.2:6379@16379|", "$23|x 127.0.0.1:40002@16379|"},
		"shards": {"%3|$4|port|:6379|$2|ip|$8|10.0.0.3|$8|endpoint|$8|10.0.0.3|",
			"%3|$4|port|:40003|$2|ip|$9|127.0.0.1|$8|endpoint|$9|127.0.0.1|"},
		"host name":      {"*2|$8|db-4.lan|$4|6379|+m db-4.lan 6379|", "*2|$9|127.0.0.1|$5|40004|+m 127.0.0.1 40004|"},
		"stranger":       {sent: "*2|$8|10.0.0.2|$4|6380|$14|110.0.0.2:6379|"},
		"all other data": {sent: "+OK|-ERR no|:2|$-1|*-1|_|*0|$0||"},
	} {
		sent, want := wire(c.sent), wire(c.want)
		if want == "" {
			want = sent
		}
		if got := readdress(sent); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

// Whatever is read must be written so that it reads the same again.
func FuzzProtocol(f *testing.F) {
	f.Add("*2\r\n$9\r\n127.0.0.1\r\n$4\r\n6379\r\n")
	f.Add("%1\r\n+ip\r\n>2\r\n:1\r\n$-1\r\n")
	f.Fuzz(func(t *testing.T, text string) {
		first, err := readValue(bufio.NewReader(strings.NewReader(text)))
		if err != nil {
			return
		}
		var written bytes.Buffer
		first.write(&written)
		if again, err := readValue(bufio.NewReader(&written)); err != nil || !reflect.DeepEqual(first, again) {
			t.Errorf("%+v became %+v, %v", first, again, err)
		}
	})
}
