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
	Recipes []listedRecipe        `json:"recipes"`
	Faults  []nemesis.Description `json:"faults"`
}

type listedRecipe struct {
	Name    string `json:"name"`
	Backend string `json:"backend"`
	About   string `json:"about"`
}

func listCommand(c *console) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "list",
		Short: "Show the built-in recipes and the faults",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			list := listing{Faults: nemesis.Kinds()}
			for _, recipe := range catalog.Recipes() {
				list.Recipes = append(list.Recipes, listedRecipe{recipe.Name, recipe.Backend(), recipe.About})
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

// completeNames offers recipes, faults and backends to the shell.
func completeNames(cmd *cobra.Command) {
	names := map[string][]string{"nemesis": {"all"}, "runtime": {"local", "docker"}}
	for _, recipe := range catalog.Recipes() {
		names["recipe"] = append(names["recipe"], recipe.Name)
	}
	for _, fault := range nemesis.Kinds() {
		names["nemesis"] = append(names["nemesis"], string(fault.Name))
	}
	for _, service := range catalog.Services() {
		names["backend"] = append(names["backend"], service.Software().Backend)
	}
	for flag, choices := range names {
		// It fails only for a flag that this command does not have.
		_ = cmd.RegisterFlagCompletionFunc(flag, func(_ *cobra.Command, _ []string, typed string) (offers []string, _ cobra.ShellCompDirective) {
			earlier := typed[:strings.LastIndex(typed, ",")+1]
			for _, choice := range choices {
				offers = append(offers, earlier+choice)
			}
			return offers, cobra.ShellCompDirectiveNoFileComp
		})
	}
}
