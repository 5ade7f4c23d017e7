package main

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/mcp-connectors/mcp-connectors/internal/bench/launch"
)

const megabyte = 1 << 20

// metric is one of a server's figures, of which less is better.
type metric int

const (
	cpuPerCall metric = iota
	medianLatency
	peakMemory
)

func (m metric) of(f figures) float64 {
	return [...]float64{cpuPerCall: float64(f.cpu), medianLatency: float64(f.p50), peakMemory: float64(f.memory)}[m]
}

func (m metric) format(value float64) string {
	if m == peakMemory {
		return rounded(value/megabyte) + " MB"
	}
	return duration(time.Duration(value))
}

func duration(d time.Duration) string {
	if d.Abs() < time.Millisecond {
		return rounded(float64(d)/1e3) + " µs"
	}
	return rounded(float64(d)/1e6) + " ms"
}

// rounded keeps about as many digits as a measurement can repeat.
func rounded(x float64) string {
	switch size := math.Abs(x); {
	case size < 0.995:
		return fmt.Sprintf("%.2f", x)
	case size < 9.95:
		return fmt.Sprintf("%.1f", x)
	}
	return fmt.Sprintf("%.0f", x)
}

// goal compares this library with the best of a cell's other servers. It sets
// one of the four bounds, or none if the comparison is only reported.
type goal struct {
	// aspect tells apart the goals of one workload.
	aspect string
	metric metric
	// rival narrows the servers to compare with.
	rival func(server) bool

	minRatio, maxValue, maxAdded, maxCost float64
}

// cheaper is the goal of using that many times less CPU than the fastest peer.
func cheaper(times float64) goal { return goal{metric: cpuPerCall, minRatio: times} }

func (g goal) amongPeers(language string, onNode bool) goal {
	g.aspect, g.rival = language+" peers", func(s server) bool { return s.onNode() == onNode }
	return g
}

func (g goal) target() string {
	switch {
	case g.minRatio > 0:
		return "≥ " + strconv.FormatFloat(g.minRatio, 'g', -1, 64) + "×"
	case g.maxValue > 0:
		return "≤ " + g.metric.format(g.maxValue)
	case g.maxAdded > 0:
		return "adds < " + g.metric.format(g.maxAdded)
	case g.maxCost > 0:
		return "≤ " + rounded(g.maxCost) + "× the cost"
	}
	return ""
}

// verdict is a goal applied to a measured cell.
type verdict struct {
	goal
	cell         cell
	against      server
	ours, theirs float64
}

// verdicts leaves out the goals for which a side was not run.
func verdicts(outcomes ...outcome) (all []verdict) {
	for _, o := range outcomes {
		i := slices.IndexFunc(o.figures, func(f figures) bool { return f.role == subject })
		if i < 0 {
			continue
		}
		for _, g := range o.goals {
			if o.transport == launch.InProcess {
				g.minRatio = 0 // The targets are for the transports.
			}
			v := verdict{goal: g, cell: o.cell, ours: g.metric.of(o.figures[i]), theirs: math.Inf(1)}
			for _, f := range o.figures {
				if (f.role == peer || f.role == baseline) && (g.rival == nil || g.rival(f.server)) && g.metric.of(f) < v.theirs {
					v.against, v.theirs = f.server, g.metric.of(f)
				}
			}
			if !math.IsInf(v.theirs, 1) {
				all = append(all, v)
			}
		}
	}
	return all
}

func (v verdict) title() string {
	if v.aspect == "" {
		return v.cell.workload.title
	}
	return v.cell.workload.title + " (" + v.aspect + ")"
}

// ratio is above 1 when this library is ahead.
func (v verdict) ratio() float64 { return v.theirs / v.ours }

func (v verdict) peerAhead() bool { return v.against.role == peer && v.theirs < v.ours }

func (v verdict) missed() bool {
	return v.ratio() < v.minRatio || v.maxValue > 0 && v.ours > v.maxValue ||
		v.maxAdded > 0 && v.ours-v.theirs >= v.maxAdded || v.maxCost > 0 && v.ours > v.maxCost*v.theirs
}

// difference compares the two sides in the terms of the target.
func (v verdict) difference() string {
	switch {
	case v.maxAdded > 0:
		return "adds " + v.metric.format(v.ours-v.theirs)
	case v.maxCost > 0:
		return fmt.Sprintf("%.2f× the cost", v.ours/v.theirs)
	}
	return rounded(v.ratio()) + "×"
}
