package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"lockbench/catalog"
	"lockbench/checker"
	"lockbench/nemesis"
	"lockbench/scenario"
)

func (s *survey) faultsCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "faults",
		Short: "Try each recipe under each kind of fault, for its verdict and longest time with no grant",
		RunE:  func(cmd *cobra.Command, _ []string) error { return s.faults(cmd.Context()) },
	}
}

func (s *survey) faults(ctx context.Context) error {
	recipes, err := s.chosen(slices.DeleteFunc(catalog.Recipes(), func(r catalog.Recipe) bool { return r.Defect != nil || r.Service == nil }))
	if err != nil {
		return err
	}
	header := []string{"recipe"}
	for _, kind := range nemesis.Kinds() {
		header = append(header, string(kind.Name))
	}
	var rows [][]string
	running := s.group()
	for _, recipe := range recipes {
		row := slices.Repeat([]string{"-"}, len(header))
		row[0], rows = "`"+recipe.Name+"`", append(rows, row)
		for column, kind := range header {
			if column > 0 && applies(recipe, kind) {
				running.Go(func() error {
					o, err := s.trial(ctx, recipe.Name+"-"+kind, "--recipe", recipe.Name, "--nemesis", kind, "--fail-fast", "--seed", "1")
					row[column] = cell(o, races(recipe.Name, kind))
					return err
				})
			}
		}
	}
	err = running.Wait()
	printTable(header, rows)
	return err
}

func applies(recipe catalog.Recipe, kind string) bool {
	defaults := scenario.Default()
	topology, _ := recipe.Service.Topology(0) // the usual size is never refused
	request, _ := nemesis.Parse([]string{kind})
	_, err := request.Plan(nemesis.Setting{Service: recipe.Service, Topology: topology, OwnServers: true, Workers: defaults.Workers[0], Lease: defaults.Lease}, 1)
	return err == nil
}

// sessionBound are the locks that a server frees the moment that their connection ends.
var sessionBound = []string{"pg-for-update", "pg-advisory", "mysql-for-update", "mysql-get-lock"}

// races says whether the fault leaves the holder's loss notice to race the next
// grant. On loopback the notice nearly always wins, which earns no pass: the
// tests of lock/sql show it losing.
func races(recipe, kind string) bool {
	endsConnections := []nemesis.Kind{nemesis.Kill, nemesis.DropReply}
	return slices.Contains(sessionBound, recipe) && slices.Contains(endsConnections, nemesis.Kind(kind))
}

func cell(o outcome, race bool) string {
	switch o.Verdict {
	case checker.Fail:
		return "**" + strings.Join(failedChecks(o.Trial), ", ") + "**"
	case checker.Pass:
		if race {
			return "**exclusion** (race)"
		}
		if o.OutageNS == nil {
			return "pass"
		}
		return fmt.Sprintf("%.1f s", time.Duration(o.OutageNS.Max).Seconds())
	case checker.Inconclusive:
		return "inconclusive"
	default:
		return "could not run"
	}
}
