package results

import (
	"regexp"
	"strconv"
	"strings"
)

// fields are the flags of bench run, as locktest.Scenario spells them.
var fields = map[string]string{
	"workers": "Workers", "keys": "Keys", "key-choice": "KeyChoice", "hold": "Hold", "think": "Think", "rate": "Rate",
	"timeout": "Timeout", "lease": "Lease", "duration": "Duration", "warmup": "Warmup", "repeat": "Repeat",
	"nemesis": "Nemesis", "latency": "Latency", "seed": "Seed", "fail-fast": "FailFast", "require": "Require", "allow": "Allow",
	"server-latency": "ServerLatency", "runtime": "Runtime", "nodes": "Nodes", "image": "Image", "connect": "Connect",
	"tls": "TLS", "tls-ca": "TLS.CA", "tls-cert": "TLS.Cert", "tls-key": "TLS.Key",
	"recipe": "Recipes", "driver": "Drivers", "variant": "Variants", "backend": "Backend", "label": "Labels",
	"model": "Model", "mix": "Mix", "leases": "Leases", "workers-per-client": "WorkersPerClient",
}

var (
	flagInText = regexp.MustCompile(`\B--([a-z]+(?:-[a-z]+)*)(?: (\d(?:[\w.µ]*\w)?|all\b|docker\b|local\b))?`)
	goTest     = regexp.MustCompile(`^(\w+=\S* )*go test `)
)

func isGoTest(command string) bool { return goTest.MatchString(command) }

// InGo rewrites a message for the author of a Go test, who has the fields of a
// Scenario where bench has flags.
func InGo(message string) string {
	message = strings.ReplaceAll(message, "that bench started", "that lockbench started")
	return flagInText.ReplaceAllStringFunc(message, func(match string) string {
		name, value, _ := strings.Cut(match[len("--"):], " ")
		switch {
		case fields[name] == "":
			return match
		case value == "":
			return "s." + fields[name]
		case value == "all":
			value = `[]string{"all"}`
		case name == "runtime":
			value = strconv.Quote(value)
		}
		return "s." + fields[name] + " = " + value
	})
}

// Phrase puts a message in the words of whoever made the run: bench or go test.
func (s *Summary) Phrase(message string) string {
	if isGoTest(s.Command) {
		return InGo(message)
	}
	return message
}
