package cluster_test

import (
	"io"
	"maps"
	"net"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"lockbench/cluster"
	"lockbench/cluster/mysql"
	"lockbench/cluster/postgres"
	"lockbench/cluster/redis"
	"lockbench/cluster/zookeeper"
	"lockbench/internal/recipetest"
	"lockbench/internal/testbed"
	"lockbench/lock"
	redislock "lockbench/lock/redis"
	sqllock "lockbench/lock/sql"
	zklock "lockbench/lock/zookeeper"
)

// tap names what passes between clients and one server. It notes a request as
// create, its being answered as create<, and a reply that has a name as <watch.
type tap struct {
	namer cluster.Namer
	mu    sync.Mutex
	seen  map[string]bool
}

func (p *tap) names() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Sorted(maps.Keys(p.seen))
}

// carry is one direction of a connection, whose latest request both directions share.
func (p *tap) carry(to io.WriteCloser, from io.Reader, reply bool, request *string) {
	defer to.Close()
	buffer := make([]byte, 1<<16)
	for {
		n, err := from.Read(buffer)
		name := p.namer.Name(buffer[:n], reply)
		p.mu.Lock()
		if reply {
			p.seen["<"+name], p.seen[*request+"<"] = true, true
		} else {
			p.seen[name], *request = true, name
		}
		p.mu.Unlock()
		if _, failed := to.Write(buffer[:n]); err != nil || failed != nil {
			return
		}
	}
}

func (p *tap) listen(t *testing.T, upstream string) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	recipetest.Must(t, err)
	var tasks sync.WaitGroup
	t.Cleanup(func() {
		_ = listener.Close()
		tasks.Wait()
	})
	tasks.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			server, err := net.Dial("tcp", upstream)
			if err != nil {
				t.Error(err, client.Close())
				return
			}
			var request string
			tasks.Go(func() { p.carry(server, client, false, &request) })
			tasks.Go(func() { p.carry(client, server, true, &request) })
		}
	})
	return listener.Addr().String()
}

func TestNamesOfRealTraffic(t *testing.T) {
	for name, test := range map[string]struct {
		service cluster.Service
		recipe  lock.Factory
		// waiting is seen once a second client waits, and done once it has had its turn.
		waiting, done string
	}{
		"redis":     {redis.Service{}, redislock.NewFenced, "HELLO EVALSHA SUBSCRIBE<", "<message"},
		"zookeeper": {zookeeper.Service{}, zklock.New, "connect create getChildren getData<", "<watch delete"},
		"postgres":  {postgres.Service{}, sqllock.NewPostgresForUpdate, "connect auth BEGIN", "execute ROLLBACK"},
		"mysql":     {mysql.Service{}, sqllock.NewMySQLForUpdate, "connect BEGIN", "SELECT ROLLBACK"},
	} {
		t.Run(name, func(t *testing.T) {
			c := testbed.Start(t, test.service, testbed.Local, cluster.Options{})
			tap := &tap{namer: test.service.(cluster.Namer), seen: map[string]bool{}}
			defer func() { t.Log("seen:", tap.names()) }()
			await := func(want string) {
				for name := range strings.FieldsSeq(want) {
					testbed.Eventually(t, name+" is seen", func() bool { return slices.Contains(tap.names(), name) })
				}
			}
			r := recipetest.New(t, c, test.recipe, recipetest.LongLease)
			hold := r.Take(r.Open(), "key")
			r.Config.Endpoints = []string{tap.listen(t, c.Endpoint(0).Addr)}
			waiter := r.Open()
			served := make(chan error, 1)
			go func() {
				hold, err := recipetest.Persist(t.Context(), waiter, "key")
				if err == nil {
					err = hold.Release(t.Context())
				}
				served <- err
			}()
			await(test.waiting)
			recipetest.Must(t, hold.Release(t.Context()))
			recipetest.Must(t, <-served)
			await(test.done)
		})
	}
}

var namers = map[string]cluster.Namer{
	"redis": redis.Service{}, "zookeeper": zookeeper.Service{},
	"postgres": postgres.Service{}, "mysql": mysql.Service{},
}

const tlsRecord = "\x17\x03\x03\x00\x03SELECT 1 as it happens"

var samples = []struct {
	service, message string
	reply            bool
	want             string
}{
	{"redis", "*2\r\n$4\r\nauth\r\n$7\r\nhunter2\r\n", false, "AUTH"},
	{"redis", "*1\r\n$7\r\nhunter2\r\n", false, ""},
	{"redis", "*3\r\n$7\r\nEVAL", false, ""},
	{"redis", "-ERR hunter2\r\n", true, "error"},
	{"redis", ">3\r\n$7\r\nmessage\r\n", true, "message"},
	{"redis", "*1\r\n$3\r\nGET\r\n", true, ""},
	{"redis", tlsRecord, false, ""},
	{"zookeeper", "\x00\x00\x00\x08\xff\xff\xff\xfe\x00\x00\x00\x0b", false, "ping"},
	{"zookeeper", "\x00\x00\x00\x10\xff\xff\xff\xfe\x00\x00\x00\x01", true, "ping"},
	{"zookeeper", "\x00\x00\x00\x10\x00\x00\x00\x07\x00\x00\x00\x01", true, ""},
	{"zookeeper", tlsRecord, false, ""},
	{"postgres", "Q\x00\x00\x00\x0d\n begin;\x00", false, "BEGIN"},
	{"postgres", "P\x00\x00\x00\x10\x00select 1\x00\x00\x00", false, "SELECT"},
	{"postgres", "Q\x00\x00\x00\x0chunter2\x00", false, "query"},
	{"postgres", "p\x00\x00\x00\x0bSELECT\x00", false, "auth"},
	{"postgres", "E\x00\x00\x00\x0cShunter2", true, "error"},
	{"postgres", tlsRecord, false, ""},
	{"mysql", "\x09\x00\x00\x00\x03\x00\x01commit", false, "COMMIT"},
	{"mysql", "\x08\x00\x00\x00\x03hunter2", false, "query"},
	{"mysql", "\x0a\x00\x00\x01\xff\x15\x04hunter2", true, "error"},
	{"mysql", tlsRecord, false, ""},
}

func TestNamesCostNoMemoryAndTellNoArgument(t *testing.T) {
	for _, s := range samples {
		var got string
		namer, message := namers[s.service], []byte(s.message)
		allocations := testing.AllocsPerRun(100, func() { got = namer.Name(message, s.reply) })
		if got != s.want || allocations > 0 {
			t.Errorf("%s, %q: got %q with %v allocations, want %q", s.service, s.message, got, allocations, s.want)
		}
	}
}

func FuzzName(f *testing.F) {
	for _, s := range samples {
		for n := range len(s.message) + 1 {
			f.Add([]byte(s.message[:n]), s.reply)
		}
	}
	word := regexp.MustCompile(`^[A-Za-z]{0,15}$`)
	f.Fuzz(func(t *testing.T, message []byte, reply bool) {
		for service, namer := range namers {
			if name := namer.Name(message, reply); !word.MatchString(name) {
				t.Errorf("%s: %q", service, name)
			}
		}
	})
}
