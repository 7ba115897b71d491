package main

import (
	"errors"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"lockbench/catalog"
	"lockbench/cluster"
	"lockbench/cluster/docker"
	"lockbench/cluster/local"
)

func doctorCommand(c *console) *cobra.Command {
	var build bool
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Say what this machine can run, and how to get the rest",
		Long:  "Say what this machine can run, and how to get the rest.\nThe exit code is 2 if it can start no server at all.",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx := cmd.Context()
			table := tabwriter.NewWriter(c.out, 0, 0, 2, ' ', 0)
			tell := func(what, version string, lacks error) bool {
				if lacks != nil {
					fmt.Fprintf(table, "%s\tmissing: %v\n", what, lacks)
				} else {
					fmt.Fprintf(table, "%s\t%s\n", what, strings.TrimSpace("ready  "+version))
				}
				return lacks == nil
			}
			engine := docker.Runtime{OnBuild: func(image string) { fmt.Fprintln(c.err, "Building", image) }}
			usable := tell("docker runtime", "", engine.Check(ctx, cluster.Software{}))
			for _, service := range catalog.Services() {
				software := service.Software()
				version, lacks := local.Runtime{}.Version(ctx, software)
				usable = tell("local "+software.Backend, version, lacks) || usable
				if build {
					if _, err := engine.EnsureImage(ctx, software); err != nil {
						return err
					}
				}
			}
			for _, recipe := range catalog.Recipes() {
				if recipe.Driver != nil {
					tell(recipe.Name+" driver", "", recipe.Driver.Check(ctx))
				}
			}
			if err := table.Flush(); err != nil || usable {
				return err
			}
			return errors.New("no server can be started here; install one, start Docker, or use --connect")
		},
	}
	cmd.Flags().BoolVar(&build, "build-images", false, "build every backend's container image now, not on first use")
	return cmd
}
