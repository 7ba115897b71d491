package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"lockbench/catalog"
	"lockbench/nemesis"
)

type listing struct {
	Recipes  []listedRecipe        `json:"recipes"`
	Backends []listedBackend       `json:"backends"`
	Faults   []nemesis.Description `json:"faults"`
}

type listedRecipe struct {
	Name    string `json:"name"`
	Backend string `json:"backend"`
	About   string `json:"about"`
}

type listedBackend struct {
	Name  string `json:"name"`
	About string `json:"about"`
}

func listCommand(c *console) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "list",
		Short: "Show the built-in recipes, backends and faults",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			list := listing{Faults: nemesis.Kinds()}
			for _, recipe := range catalog.Recipes() {
				list.Recipes = append(list.Recipes, listedRecipe{recipe.Name, recipe.Backend(), recipe.About})
			}
			for _, backend := range catalog.Backends() {
				usual, err := backend.Service.Topology(0)
				if err != nil {
					return err
				}
				about := usual.About + "; " + usual.Durability
				list.Backends = append(list.Backends, listedBackend{backend.Name, about})
			}
			if asJSON {
				encoder := json.NewEncoder(c.out)
				encoder.SetIndent("", "  ")
				return encoder.Encode(list)
			}
			table := tabwriter.NewWriter(c.out, 0, 0, 2, ' ', 0)
			fmt.Fprintln(table, "RECIPE\tBACKEND\tABOUT")
			for _, recipe := range list.Recipes {
				fmt.Fprintf(table, "%s\t%s\t%s\n", recipe.Name, recipe.Backend, recipe.About)
			}
			fmt.Fprintln(table, "\nBACKEND\tABOUT")
			for _, backend := range list.Backends {
				fmt.Fprintf(table, "%s\t%s\n", backend.Name, backend.About)
			}
			fmt.Fprintln(table, "\nFAULT\tABOUT\tTARGETS")
			for _, fault := range list.Faults {
				fmt.Fprintf(table, "%s\t%s\t%s\n", fault.Name, fault.About, strings.Trim(fmt.Sprint(fault.Shapes), "[]"))
			}
			return table.Flush()
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}
