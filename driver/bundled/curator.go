package bundled

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"lockbench/driver"
)

const (
	classpathVariable = "LOCKBENCH_CURATOR_CLASSPATH"
	debianJars        = "/usr/share/java"
	// jackson reads the protocol. It follows the user's own jars, which may lack it.
	jackson = debianJars + "/jackson-core.jar"
)

// debianNames lead to other jars through their manifests, but those leave out
// the parts of Netty that TLS needs.
var debianNames = []string{
	"slf4j-simple", "slf4j-api", "curator-recipes", "curator-framework", "curator-client", "guava",
	"zookeeper", "zookeeper-jute", "netty-resolver", "netty-codec", "netty-transport-native-unix-common",
}

// quickStart suits a JVM that lives for seconds, beside others.
var quickStart = []string{"-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData"}

type curator struct{}

func (c curator) check(context.Context) error {
	_, err := c.classpath()
	return err
}

// classpath also makes sure of a JDK.
func (curator) classpath() (string, error) {
	for _, tool := range []string{"java", "javac"} {
		if _, err := exec.LookPath(tool); err != nil {
			return "", fmt.Errorf("%w: install a JDK (on Debian: apt-get install default-jdk-headless)", err)
		}
	}
	jars := slices.DeleteFunc(filepath.SplitList(os.Getenv(classpathVariable)), func(jar string) bool { return jar == "" })
	if len(jars) == 0 {
		for _, name := range debianNames {
			jars = append(jars, filepath.Join(debianJars, name+".jar"))
		}
	}
	for _, jar := range jars {
		if _, err := os.Stat(filepath.Clean(strings.TrimSuffix(jar, "*"))); err != nil {
			return "", fmt.Errorf("%w: install Curator (on Debian: apt-get install libcurator-recipes-java) or set %s to your own jars", err, classpathVariable)
		}
	}
	return strings.Join(append(jars, jackson), ":"), nil
}

// command compiles once, so that each process starts from classes.
func (c curator) command(ctx context.Context, dir string) (driver.Command, error) {
	classpath, err := c.classpath()
	if err != nil {
		return driver.Command{}, err
	}
	if dir, err = unpack("java", dir); err != nil {
		return driver.Command{}, err
	}
	var args []string
	for _, flag := range quickStart {
		args = append(args, "-J"+flag)
	}
	// Inline concatenation spares each JVM the bootstrap of the dynamic kind.
	args = append(args, "-proc:none", "-XDstringConcat=inline", "-cp", classpath, "-sourcepath", dir, "-d", dir, filepath.Join(dir, "CuratorDriver.java"))
	if output, err := exec.CommandContext(ctx, "javac", args...).CombinedOutput(); err != nil {
		return driver.Command{}, fmt.Errorf("compile the Curator driver, which needs Curator 5.2 or later, ZooKeeper and jackson-core in %s: %w\n%.1000s", classpath, err, output)
	}
	return driver.Command{Path: "java", Args: slices.Concat(quickStart, []string{
		"-XX:+DisplayVMOutputToStderr", "-Xlog:disable", "-Xlog:all=warning:stderr",
		"-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", "-Dorg.slf4j.simpleLogger.showDateTime=true",
		"-Dzookeeper.sasl.client=false", "-cp", dir + ":" + classpath, "CuratorDriver",
	})}, nil
}
