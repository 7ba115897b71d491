package main

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/prometheus/common/model"
	"github.com/spf13/cobra"

	"lockbench/results"
	"lockbench/results/compare"
	"lockbench/results/report"
	"lockbench/results/trend"
	"lockbench/scenario"
)

func trendCommand(c *console) *cobra.Command {
	var threshold, since, page string
	var labels []string
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "trend DIR...",
		Short: "Follow each figure over many stored runs, and find where it stepped",
		Long: "Follow each figure over the runs in and below the folders, and find where it stepped.\n" +
			"Runs of another workload, machine or method of timing make a series of their own.\n\n" +
			"Exit codes: 0 no regression, 1 a regression that lasts or a new violation, 2 could not run,\n" +
			"3 too few runs, too much noise, or a change of set-up.",
		Example: "  bench run lock.yaml --label commit=$(git rev-parse --short HEAD)\n" +
			"  bench trend runs --since 30d --html trend.html",
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, paths []string) error {
			var options trend.Options
			var errs [3]error
			options.Threshold, errs[0] = compare.ParseThreshold(threshold)
			options.Since, errs[1] = parseSince(since, time.Now())
			options.Labels, errs[2] = scenario.ParseLabels(labels)
			if err := errors.Join(errs[:]...); err != nil {
				return err
			}
			t, err := trend.Of(cmd.Context(), paths, options)
			if err != nil {
				return err
			}
			return c.tellTrend(t, page, asJSON)
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&since, "since", "", "judge only what changed since this `time`, such as 30d or 2026-12-01")
	flags.StringVar(&threshold, "threshold", "10%", "the smallest change that is a step")
	flags.StringArrayVar(&labels, "label", nil, "`NAME=VALUE` that a run must have, such as branch=main")
	flags.StringVar(&page, "html", "", "also write a page with charts to this `file`")
	flags.BoolVar(&asJSON, "json", false, "print the trend as JSON")
	return cmd
}

// parseSince reads a local time, or a time before now.
func parseSince(text string, now time.Time) (time.Time, error) {
	if text = strings.TrimSpace(text); text == "" {
		return time.Time{}, nil
	}
	// Minutes are refused, since 1m may be meant as a month.
	if ago, err := model.ParseDuration(strings.ToLower(text)); err == nil && !strings.ContainsAny(text, "mM") {
		return now.Add(-time.Duration(ago)), nil
	}
	for _, layout := range []string{time.DateOnly, trend.TimeLayout, time.RFC3339} {
		if since, err := time.ParseInLocation(layout, text, time.Local); err == nil {
			return since, nil
		}
	}
	return time.Time{}, fmt.Errorf("--since takes a time ago, such as 12h, 30d or 4w, or a date, such as 2026-12-01, not %.60q", text)
}

// tellTrend prints a trend, writes its page unless that is "", and returns the exit code of its verdict.
func (c *console) tellTrend(t *trend.Trend, page string, asJSON bool) (err error) {
	if asJSON {
		err = t.WriteJSON(c.out)
	} else {
		err = t.WriteText(c.out, c.style())
	}
	if page != "" {
		err = errors.Join(err, results.WriteFile(page, func(w io.Writer) error { return report.WriteTrend(w, t) }))
	}
	if err = errors.Join(err, report.AppendStepSummary(t.WriteMarkdown)); err != nil {
		return err
	}
	return exitWith(results.ExitCode(t.Verdict))
}
