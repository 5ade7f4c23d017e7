package main

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
)

// printOutcome shows every server's figures in one cell.
func printOutcome(out io.Writer, o outcome) {
	const row = "  %-12s %9s %7s %9s %9s %7s %8v\n"
	fmt.Fprintf(out, "\n%s: %s, %d in flight\n", o.cell, o.workload.title, o.inFlight)
	fmt.Fprintf(out, row, "", "CPU/call", "spread", "p50", "p99", "memory", "calls")
	for _, f := range o.figures {
		fmt.Fprintf(out, row, f.name, duration(f.cpu), fmt.Sprintf("%.0f%%", 100*f.spread),
			duration(f.p50), duration(f.p99), peakMemory.format(float64(f.memory)), f.calls)
	}
	for _, name := range o.absent {
		fmt.Fprintf(out, "  %-12s lacks %s\n", name, o.era)
	}
}

// printSummary shows each comparison on a line.
func printSummary(out io.Writer, all []verdict) error {
	if len(all) == 0 {
		return nil
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\ncell\tours\tbest other\t\tratio\ttarget\t")
	var targets, met int
	for _, v := range all {
		var notes []string
		if v.missed() {
			targets, notes = targets+1, append(notes, "MISSED")
		} else if v.target() != "" {
			targets, met, notes = targets+1, met+1, append(notes, "met")
		}
		if v.peerAhead() {
			notes = append(notes, "PEER AHEAD")
		}
		name := v.cell.String()
		if v.aspect != "" {
			name += " (" + v.aspect + ")"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\t%s\n", name, v.metric.format(v.ours), v.metric.format(v.theirs), v.against.name,
			v.difference(), v.target(), strings.Join(notes, ", "))
	}
	fmt.Fprintf(table, "\n%d of %d targets met.\n", met, targets)
	return table.Flush()
}
