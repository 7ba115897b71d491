package main

import (
	"strings"

	"github.com/spf13/cobra"

	"lockbench/catalog"
	"lockbench/nemesis"
)

// completeNames offers recipes, faults and backends to the shell.
func completeNames(cmd *cobra.Command) {
	names := map[string][]string{"nemesis": {"all"}, "runtime": {"local", "docker"}}
	for _, recipe := range catalog.Recipes() {
		names["recipe"] = append(names["recipe"], recipe.Name)
	}
	for _, fault := range nemesis.Kinds() {
		names["nemesis"] = append(names["nemesis"], string(fault.Name))
	}
	for _, backend := range catalog.Backends() {
		names["backend"] = append(names["backend"], backend.Name)
	}
	for flag, choices := range names {
		// It fails only for a flag that this command does not have.
		_ = cmd.RegisterFlagCompletionFunc(flag, func(_ *cobra.Command, _ []string, typed string) (offers []string, _ cobra.ShellCompDirective) {
			earlier := typed[:strings.LastIndex(typed, ",")+1]
			for _, choice := range choices {
				offers = append(offers, earlier+choice)
			}
			if flag == "backend" { // or a file
				return offers, cobra.ShellCompDirectiveDefault
			}
			return offers, cobra.ShellCompDirectiveNoFileComp
		})
	}
}
