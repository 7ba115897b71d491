package zookeeper

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"lockbench/cluster"
	"lockbench/internal/recipetest"
	"lockbench/internal/testbed"
)

// Debian's jars, laid out as in an Apache release with each of its loggers.
func TestAnApacheReleaseLogsAsDebiansPackageDoes(t *testing.T) {
	for _, logger := range [][]string{{"logback-classic", "logback-core"}, {"slf4j-log4j12", "log4j-1.2"}} {
		t.Run(logger[0], func(t *testing.T) {
			home := filepath.Join(testbed.TempDir(t), "é")
			recipetest.Must(t, os.MkdirAll(filepath.Join(home, "lib"), 0o755))
			server := []string{"zookeeper", "zookeeper-jute", "slf4j-api", "metrics-core", "snappy-java", "commons-io"}
			for _, name := range append(server, logger...) {
				jar, err := os.ReadFile("/usr/share/java/" + name + ".jar")
				testbed.Need(t, err)
				recipetest.Must(t, os.WriteFile(filepath.Join(home, "lib", name+".jar"), jar, 0o644))
			}
			t.Setenv("ZOOKEEPER_HOME", home)
			options := cluster.Options{LogDir: t.TempDir()}
			c := testbed.Start(t, Service{}, testbed.Local, options)
			log, err := os.ReadFile(options.LogFile(c.Topology().Nodes[0]))
			recipetest.Must(t, err)
			info, debug := strings.Count(string(log), " INFO "), strings.Count(string(log), " DEBUG ")
			if info == 0 || debug > 0 {
				t.Errorf("got %d lines at INFO and %d at DEBUG:\n%.1000s", info, debug, log)
			}
		})
	}
}
