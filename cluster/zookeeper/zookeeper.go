// Package zookeeper describes a ZooKeeper ensemble for every runtime.
package zookeeper

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"lockbench/cluster"
)

// Service is an ensemble of 3 or 5 nodes.
type Service struct{}

const debianClasspath = "/usr/share/java/zookeeper.jar:/usr/share/java/slf4j-simple.jar"

// Software is Debian's package, or the release that ZOOKEEPER_HOME names.
func (Service) Software() cluster.Software {
	return cluster.Software{
		Backend:  "zookeeper",
		Packages: []string{"zookeeper", "libslf4j-java"},
		Locate:   locate,
		InImage:  cluster.Programs{"java": "java", "classpath": debianClasspath},
		// For container nodes. Also, the election of 3.4 greets in a way that
		// Reintroduce does not know.
		Least: cluster.Least{"ZooKeeper": "3.5.3"},
		Version: cluster.VersionQuery{
			Command:  func(p cluster.Programs) []string { return java(p, "org.apache.zookeeper.Version") },
			Products: map[string]*regexp.Regexp{"ZooKeeper": regexp.MustCompile(`(?m)^(\d+\.\d+\.\d+)`)},
		},
	}
}

func locate() (cluster.Programs, error) {
	java, err := exec.LookPath("java")
	if err != nil {
		return nil, err
	}
	classpath, needed := debianClasspath, filepath.SplitList(debianClasspath)
	if home := os.Getenv("ZOOKEEPER_HOME"); home != "" {
		lib, err := filepath.Abs(filepath.Join(home, "lib"))
		if err != nil {
			return nil, err
		}
		classpath, needed = filepath.Join(lib, "*"), []string{lib}
	}
	for _, path := range needed {
		if _, err := os.Stat(path); err != nil {
			return nil, err
		}
	}
	return cluster.Programs{"java": java, "classpath": classpath}, nil
}

// settings make elections and expiry quick, and leave durability as shipped.
var settings = map[string]string{
	"tickTime":          "200",
	"initLimit":         "10",
	"syncLimit":         "5",
	"minSessionTimeout": "400",
	"maxSessionTimeout": "600000",
	"maxClientCnxns":    "0",
	"forceSync":         "yes",
}

// jvmFlags bring a node to its full speed within a second or so: it keeps to the
// quick compiler, compiles early, and has little fresh memory to touch.
var jvmFlags = []string{
	"-Xmx512m", "-Xmn16m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:CompileThresholdScaling=0.25", "-XX:-UsePerfData",
}

// java sets a locale, without which it can open no path that has an accent.
func java(programs cluster.Programs, args ...string) []string {
	command := []string{"env", "LC_CTYPE=C.UTF-8", programs["java"], "-cp", programs["classpath"]}
	return slices.Concat(command, jvmFlags, args)
}

// An Apache release logs through Logback, or before 3.8 through Log4j. Left to
// themselves, the one logs every request and the other nothing. These make both
// log as Debian's package does.
const (
	logback = `<configuration>
  <appender name="out" class="ch.qos.logback.core.ConsoleAppender">
    <encoder><pattern>%relative [%thread] %level %logger - %message%n</pattern></encoder>
  </appender>
  <root level="INFO"><appender-ref ref="out"/></root>
</configuration>
`
	log4j = `log4j.rootLogger=INFO, out
log4j.appender.out=org.apache.log4j.ConsoleAppender
log4j.appender.out.layout=org.apache.log4j.PatternLayout
log4j.appender.out.layout.ConversionPattern=%r [%t] %p %c - %m%n
`
)

// Topology is a majority quorum.
func (Service) Topology(nodes int) (cluster.Topology, error) {
	if nodes == 0 {
		nodes = 3
	}
	if nodes != 3 && nodes != 5 {
		return cluster.Topology{}, fmt.Errorf("a ZooKeeper ensemble has 3 or 5 nodes, not %d", nodes)
	}
	recorded := maps.Clone(settings)
	recorded["jvm"] = strings.Join(jvmFlags, " ")
	return cluster.Topology{
		About:      fmt.Sprintf("%d ZooKeeper nodes, majority quorum", nodes),
		Durability: "fsync before each reply",
		Settings:   recorded,
		Nodes:      cluster.Numbered("zk", nodes, "client", "quorum", "election"),
		Warmup:     time.Second, // the JVM starts at a tenth of its speed
		Failover:   1300 * time.Millisecond,
	}, nil
}

// Launch runs the server class directly, without the shell scripts around it.
func (Service) Launch(at cluster.Placement) (cluster.Launch, error) {
	var config strings.Builder
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		fmt.Fprintf(&config, "%s=%s\n", name, settings[name])
	}
	client := at.Listen["client"]
	fmt.Fprintf(&config, "dataDir=./data\nclientPortAddress=%s\nclientPort=%d\n", client.Addr(), client.Port())
	config.WriteString("admin.enableServer=false\n4lw.commands.whitelist=mntr,srvr\nclientPortListenBacklog=4096\n")
	for i, ports := range at.Peers {
		if i == at.Index {
			ports = at.Listen // a node binds what its own line says; see Reintroduce
		}
		fmt.Fprintf(&config, "server.%d=%s:%d\n", i+1, ports["quorum"], ports["election"].Port())
	}
	return cluster.Launch{
		Files: map[string]string{
			"zoo.cfg": config.String(), "data/myid": strconv.Itoa(at.Index + 1),
			"logback.xml": logback, "log4j.properties": log4j,
			"Wrap.java": wrapSource, "wrap.sh": wrapScript(at.Programs),
		},
		Command: java(at.Programs,
			"-Djava.net.preferIPv4Stack=true", "-Dzookeeper.jmx.log4j.disable=true", "-Dorg.slf4j.simpleLogger.showDateTime=true",
			"-Dlogback.configurationFile=logback.xml", "-Dlog4j.configuration=file:log4j.properties",
			"-XX:+EnableDynamicAgentLoading", // for Wrap.java
			"org.apache.zookeeper.server.quorum.QuorumPeerMain", "./zoo.cfg"),
	}, nil
}
