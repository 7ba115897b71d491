package main

import (
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	"lockbench/rig"
)

func versionCommand(c *console) *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  cobra.NoArgs,
		Run: func(*cobra.Command, []string) {
			fmt.Fprintf(c.out, "bench %s, %s, %s/%s\n", rig.Version(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
		},
	}
}
