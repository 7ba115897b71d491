package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"lockbench/results/report"
)

func reportCommand(c *console) *cobra.Command {
	return &cobra.Command{
		Use:   "report DIR",
		Short: "Write a saved run's reports again",
		Long: "Write report.html, summary.md, junit.xml and benchmarks.txt in a run's folder, and print\n" +
			"the path of the page. The exit code is 0 whatever the run's verdict.",
		Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			page, err := report.Rewrite(args[0])
			if err != nil {
				return err
			}
			_, err = fmt.Fprintln(c.out, page)
			return err
		},
	}
}
