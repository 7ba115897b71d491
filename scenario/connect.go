package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"slices"
	"strings"

	"lockbench/cluster"
	"lockbench/lock"
)

// PasswordVariable is the environment variable that holds the password for
// Connect, where the URL has none.
const PasswordVariable = "LOCKBENCH_PASSWORD"

// Servers are the user's own.
type Servers struct {
	Addrs  []string
	Access cluster.Access
	// TLS is nil for plain connections.
	TLS *lock.TLS
}

// schemes are those that imply a port or TLS. Any other is ignored.
var schemes = map[string]struct {
	port string
	tls  bool
}{
	"redis": {port: "6379"}, "rediss": {port: "6379", tls: true},
	"postgres": {port: "5432"}, "postgresql": {port: "5432"},
	"mysql": {port: "3306"}, "mariadb": {port: "3306"},
	"zookeeper": {port: "2181"}, "zk": {port: "2181"},
	"etcd": {port: "2379"}, "https": {tls: true},
}

// Servers parses Connect, and is nil without it. Its errors quote no address,
// as a mistyped one may have a password anywhere.
func (s *Scenario) Servers() (*Servers, error) {
	if len(s.Connect) == 0 {
		return nil, nil
	}
	servers, secure := &Servers{}, s.TLS != TLS{}
	for i, address := range addresses(s.Connect) {
		u, err := parseAddress(address)
		if err == nil && i > 0 && u.User != nil && u.Scheme == "" {
			err = errMalformed // the rest of a password with a comma
		}
		if err != nil {
			return nil, fmt.Errorf("--connect: address %d %w", i+1, err)
		}
		servers.Addrs = append(servers.Addrs, net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), schemes[u.Scheme].port)))
		password, _ := u.User.Password()
		access := &servers.Access
		access.Username = cmp.Or(access.Username, u.User.Username())
		access.Password = cmp.Or(access.Password, password)
		access.Database = cmp.Or(access.Database, strings.Trim(u.Path, "/"))
		if name := u.Query().Get("master_name"); name != "" {
			access.Sentinel, access.Topology = name, lock.Sentinels
		}
		secure = secure || schemes[u.Scheme].tls || cmp.Or(u.Query().Get("sslmode"), "disable") != "disable"
	}
	servers.Access.Password = cmp.Or(servers.Access.Password, os.Getenv(PasswordVariable))
	if secure {
		servers.TLS = &lock.TLS{CAFile: s.TLS.CA, CertFile: s.TLS.Cert, KeyFile: s.TLS.Key}
	}
	return servers, nil
}

var errMalformed = errors.New("is not HOST:PORT or SCHEME://[USER:PASSWORD@]HOST:PORT/DATABASE; " +
	"percent-encode a password with , / ? # or %, or put it in " + PasswordVariable)

func addresses(connect []string) []string { return strings.Split(strings.Join(connect, ","), ",") }

func parseAddress(address string) (*url.URL, error) {
	address = strings.TrimSpace(address)
	if !strings.Contains(address, "://") {
		address = "//" + address
	}
	u, err := url.Parse(address)
	// An @ after the host means that a password has been cut in two.
	if err != nil || u.Hostname() == "" || u.Fragment != "" || strings.Contains(u.Path+u.RawQuery, "@") {
		return nil, errMalformed
	}
	if u.Port() == "" && schemes[u.Scheme].port == "" {
		return nil, errors.New("has no port")
	}
	query := u.Query()
	mode := cmp.Or(query.Get("sslmode"), "disable")
	query.Del("master_name")
	if query.Del("sslmode"); len(query) > 0 || !slices.Contains([]string{"disable", "require", "verify-ca", "verify-full"}, mode) {
		return nil, errors.New("has options; the only ones taken are master_name=NAME and sslmode=disable, require, verify-ca or verify-full")
	}
	return u, nil
}
