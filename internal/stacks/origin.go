package stacks

import (
	"path"
	"regexp"
	"runtime/debug"
	"strings"
	"sync"
)

// harness matches the packages that call a lock, or whose goroutines begin as a client opens.
var harness = regexp.MustCompile(`^lockbench/(cluster|driver|internal|lanes|link|rig|workload)[./]`)

func inHarness(function string) bool { return harness.MatchString(function) }

// inStandardLibrary goes by the first part of the import path, since -trimpath leaves
// files no folder to go by.
func inStandardLibrary(function string) bool {
	root, _, nested := strings.Cut(function, "/")
	if !nested {
		root, _, _ = strings.Cut(root, ".")
	}
	return root == "vendor" || !strings.Contains(root, ".") && !moduleRoots()[strings.TrimSuffix(root, "_test")]
}

// moduleRoots are needed for the modules whose names have no dot.
var moduleRoots = sync.OnceValue(func() map[string]bool {
	roots := map[string]bool{"main": true}
	if build, ok := debug.ReadBuildInfo(); ok {
		for _, module := range append(build.Deps, &build.Main) {
			root, _, _ := strings.Cut(module.Path, "/")
			roots[root] = true
		}
	}
	return roots
})

var majorVersion, typeArguments = regexp.MustCompile(`/v\d+\.`), regexp.MustCompile(`\[.*\]`)

// shortName makes go-redis.(*PubSub).Receive of github.com/redis/go-redis/v9.(*PubSub).Receive.
func shortName(function string) string {
	return path.Base(majorVersion.ReplaceAllString(function, "."))
}
