package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"lockbench/catalog"
	"lockbench/driver"
)

func driverCommand() *cobra.Command {
	var name string
	cmd := &cobra.Command{
		Use:   "driver --recipe NAME",
		Short: "Serve a built-in recipe as a driver, on standard input and output",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			recipe, err := catalog.Find(strings.ToLower(name))
			if err != nil {
				return err
			}
			if recipe.New == nil {
				return fmt.Errorf("%s is not written in Go; bench run starts its driver by itself", name)
			}
			return driver.ServeStreams(cmd.Context(), recipe.New, os.Stdin, os.Stdout)
		},
	}
	cmd.Flags().StringVar(&name, "recipe", "zk", "`name` from bench list")
	completeNames(cmd)
	return cmd
}
