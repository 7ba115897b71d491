package rig

import (
	"encoding/pem"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"lockbench/cluster"
	"lockbench/internal/recipetest"
	"lockbench/lock"
)

func TestAServerThatLinkedClientsCouldNotVerifyIsRefused(t *testing.T) {
	server := httptest.NewTLSServer(nil) // valid for 127.0.0.1, and not for localhost
	defer server.Close()
	trust := &lock.TLS{CAFile: filepath.Join(t.TempDir(), "ca.pem")}
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	recipetest.Must(t, os.WriteFile(trust.CAFile, authority, 0o600))
	addr := server.Listener.Addr().String()
	for first, refused := range map[string]bool{"127.0.0.1": false, "localhost": true} {
		addrs := []string{strings.Replace(addr, "127.0.0.1", first, 1), addr}
		err := (&Site{Linked: true}).attach(t.Context(), addrs, cluster.Access{}, trust)
		if (err != nil) != refused || refused && !strings.Contains(err.Error(), "server "+addr) {
			t.Errorf("%v: got %v", addrs, err)
		}
	}
}
