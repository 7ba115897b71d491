// Package benchmarks measures the harness and the locks against their goals.
// Each figure is a ratio of interleaved runs on the same warm servers, since
// absolute figures say more of the machine than of the code. Run make bench.
package benchmarks
