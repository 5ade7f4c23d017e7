package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mcp-connectors/mcp-connectors/internal/bench/launch"
	"github.com/mcp-connectors/mcp-connectors/internal/bench/load"
)

// workload is one kind of work, and what this library aims for in it.
type workload struct {
	name, title string
	requests    func() []load.Request
	// searches is how many small tools the servers have in place of the typed ones.
	searches, inFlight int
	// coldStart measures from the start of a process to its first answer.
	coldStart  bool
	transports []launch.Transport
	// A workload about a feature names its servers. Any other has libraries().
	feature bool
	servers []server
	goals   []goal
}

func workloads() []workload {
	wire := []launch.Transport{launch.Stdio, launch.HTTP}
	all := []launch.Transport{launch.Stdio, launch.HTTP, launch.InProcess}
	untuned := []goal{cheaper(0)}
	return []workload{
		{name: "small", title: "Small call", requests: smallCalls, inFlight: 16, transports: all, goals: []goal{cheaper(2.5)}},
		{name: "invalid", title: "Invalid call", requests: invalidCalls, inFlight: 16, transports: all, goals: []goal{cheaper(2)}},
		{name: "result", title: "256 KB result", requests: largeResult, inFlight: 4, transports: all, goals: []goal{cheaper(3.5)}},
		{
			name: "nested", title: "64 KB of nested arguments", requests: nestedArguments, inFlight: 4, transports: all,
			goals: []goal{cheaper(2).amongPeers("Go", false), cheaper(0).amongPeers("TypeScript", true)},
		},
		{name: "list10", title: "List 10 tools", requests: listOf(10), searches: 10, inFlight: 16, transports: wire, goals: []goal{cheaper(8)}},
		{name: "list1000", title: "List 1,000 tools", requests: listOf(1000), searches: 1000, inFlight: 1, transports: wire, goals: []goal{cheaper(30)}},
		{
			name: "startup", title: "Start with 1,000 tools", requests: listOf(1000), searches: 1000, inFlight: 1, coldStart: true, transports: wire,
			goals: []goal{{aspect: "time", metric: medianLatency, minRatio: 1}, {aspect: "memory", metric: peakMemory, maxValue: 30 * megabyte}},
		},

		{name: "text-in", title: "256 KB string in", requests: longTextIn, inFlight: 4, transports: wire, goals: untuned},
		{name: "text-out", title: "256 KB string out", requests: longTextOut, inFlight: 4, transports: wire, goals: untuned},
		{name: "unicode", title: "32 KB of non-ASCII text, echoed", requests: nonASCIIText, inFlight: 4, transports: wire, goals: untuned},
		{name: "image", title: "256 KB image", requests: image, inFlight: 4, transports: wire, goals: untuned},
		{name: "many", title: "Calls to 200 small tools", requests: callEachOf(200), searches: 200, inFlight: 16, transports: all, goals: untuned},
		{
			name: "serial", title: "One small call at a time", requests: smallCalls, inFlight: 1, transports: wire,
			goals: []goal{{aspect: "CPU", metric: cpuPerCall}, {aspect: "p50", metric: medianLatency}},
		},

		{
			name: "hop", title: "Through a remote connector", requests: smallCalls, inFlight: 1, transports: wire,
			feature: true, servers: []server{{name: "ours", program: "gateway", relays: true}, ours(baseline, "direct")},
			goals: []goal{{aspect: "p50", metric: medianLatency, maxAdded: float64(200 * time.Microsecond)}},
		},
		{
			name: "guarded", title: "Tokens, policy and audit on", requests: smallCalls, inFlight: 16, transports: []launch.Transport{launch.HTTP},
			feature: true, servers: []server{{name: "ours", program: "gateway", needsIssuer: true}, mcpGo()},
			goals: []goal{cheaper(1)},
		},
		{
			name: "grant", title: "With a stored grant", requests: smallCalls, inFlight: 16, transports: wire,
			feature: true, servers: []server{
				{name: "ours", program: "gateway", needsIssuer: true, credential: "grant"},
				{name: "fixed-token", role: baseline, program: "gateway", needsIssuer: true, credential: "fixed"},
			},
			goals: []goal{{metric: cpuPerCall, maxCost: 1.5}},
		},
	}
}

// route is a transport and an era. Calls in process have no era.
type route struct {
	transport launch.Transport
	era       launch.Era
}

func routes() []route {
	return []route{
		{launch.Stdio, launch.Legacy}, {launch.Stdio, launch.Modern},
		{launch.HTTP, launch.Legacy}, {launch.HTTP, launch.Modern}, {launch.InProcess, ""},
	}
}

func (r route) year() string { return string(r.era[:min(len(r.era), 4)]) }

func (r route) title() string {
	return map[launch.Transport]string{launch.Stdio: "stdio ", launch.HTTP: "HTTP ", launch.InProcess: "In process"}[r.transport] + r.year()
}

// cell is a workload on one route. Its servers are the chosen ones that can take part.
type cell struct {
	workload
	route
	// absent are the chosen servers that lack the era.
	absent []string
}

func (c cell) String() string {
	return strings.TrimSpace(fmt.Sprint(c.name, " ", c.transport, " ", c.year()))
}

// selection names what to run. An empty list stands for all.
type selection struct{ workloads, servers, transports, eras []string }

func (sel selection) cells() ([]cell, error) {
	var cells []cell
	var known selection
	for _, w := range workloads() {
		if !w.feature {
			w.servers = libraries()
		}
		known.workloads = append(known.workloads, w.name)
		for _, s := range w.servers {
			known.servers = append(known.servers, s.name)
		}
		for _, r := range routes() {
			known.transports, known.eras = append(known.transports, string(r.transport)), append(known.eras, r.year())
			if c := sel.cell(w, r); len(c.servers) > 0 {
				cells = append(cells, c)
			}
		}
	}
	for _, lists := range [][2][]string{
		{sel.workloads, known.workloads}, {sel.servers, known.servers}, {sel.transports, known.transports}, {sel.eras, known.eras},
	} {
		for _, name := range lists[0] {
			if !slices.Contains(lists[1], name) {
				choices := slices.Compact(slices.Sorted(slices.Values(lists[1])))
				return nil, fmt.Errorf("there is no %q; choose from: %s", name, strings.TrimSpace(strings.Join(choices, " ")))
			}
		}
	}
	if len(cells) == 0 {
		return nil, errors.New("none of those workloads runs with those servers, transports and eras")
	}
	return cells, nil
}

// cell returns a cell with no servers if it is not selected.
func (sel selection) cell(w workload, r route) cell {
	chosen := func(list []string, name string) bool { return len(list) == 0 || slices.Contains(list, name) }
	if !chosen(sel.workloads, w.name) || !chosen(sel.transports, string(r.transport)) || !chosen(sel.eras, r.year()) ||
		!slices.Contains(w.transports, r.transport) {
		return cell{}
	}
	c := cell{workload: w, route: r}
	c.servers = nil
	if r.transport == launch.InProcess {
		c.inFlight = 1
	}
	for _, s := range w.servers {
		switch {
		case !chosen(sel.servers, s.name):
		case s.speaks(c):
			c.servers = append(c.servers, s)
		case r.transport != launch.InProcess:
			c.absent = append(c.absent, s.name)
		}
	}
	return c
}
