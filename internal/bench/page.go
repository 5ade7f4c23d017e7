package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"
)

// The figures stand between these lines of the page.
const (
	beginMarker = "<!-- begin figures -->\n"
	endMarker   = "<!-- end figures -->"
)

// readPage returns what is to be kept of the page, markers included.
func readPage(path string) (before, after string, _ error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return "", "", err
	}
	before, rest, _ := strings.Cut(strings.ReplaceAll(string(data), "\r\n", "\n"), beginMarker)
	_, after, found := strings.Cut(rest, endMarker)
	if !found {
		return "", "", fmt.Errorf("%s needs the lines %s and %s", path, strings.TrimSpace(beginMarker), endMarker)
	}
	return before + beginMarker, endMarker + after, nil
}

func writePage(path, about string, outcomes []outcome) error {
	before, after, err := readPage(path)
	if err != nil {
		return err
	}
	all, chartPath := verdicts(outcomes...), strings.TrimSuffix(path, ".md")+".svg"
	sections := []string{
		about,
		fmt.Sprintf("![How many times less CPU a call takes than with the fastest peer, as in the table below](%s)", filepath.Base(chartPath)),
		"### Against the fastest peer",
		"Our CPU time per call, unless the row says otherwise, and the best peer's figure divided by ours. A missed target is in bold.",
		comparisons(all, false),
		"### Where a peer is ahead", peersAhead(all),
		"### With a team's features on", comparisons(all, true),
		"### The small call on every server", smallCallTable(outcomes),
	}
	if err := os.WriteFile(chartPath, []byte(chart(all)), 0o644); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(before+"\n"+strings.Join(sections, "\n\n")+"\n\n"+after), 0o644)
}

// describeRun gives the command, the date, the hardware and the versions.
func describeRun(ctx context.Context, args []string) (string, error) {
	cpuinfo, err := os.ReadFile("/proc/cpuinfo")
	if err != nil {
		return "", err
	}
	processor := runtime.GOARCH
	if model := regexp.MustCompile(`model name\s*: (.+)`).FindSubmatch(cpuinfo); model != nil {
		processor = fmt.Sprintf("%s (%s)", model[1], processor)
	}
	node, err := output(ctx, "node", "--version")
	if err != nil {
		return "", err
	}
	modules, err := output(ctx, "go", "list", "-m", "-f", "{{.Version}}", "github.com/mark3labs/mcp-go", "github.com/modelcontextprotocol/go-sdk")
	if err != nil {
		return "", err
	}
	manifest, err := os.ReadFile("package.json")
	if err != nil {
		return "", err
	}
	var npm struct{ Dependencies map[string]string }
	if err := json.Unmarshal(manifest, &npm); err != nil {
		return "", err
	}
	mcpGo, goSDK, _ := strings.Cut(modules, "\n")
	return fmt.Sprintf("Measured on %s by `%s`, on %d cores of %s under Linux, with %s and Node %s. "+
		"The peers are mcp-go %s, the official Go SDK %s (go-sdk), `@modelcontextprotocol/sdk` %s (ts-v1) and "+
		"`@modelcontextprotocol/server` %s (ts-v2), the last two with Zod %s.",
		time.Now().Format(time.DateOnly), strings.Join(append([]string{"go run ."}, args...), " "),
		runtime.NumCPU(), processor, runtime.Version(), node, mcpGo, goSDK,
		npm.Dependencies["@modelcontextprotocol/sdk"], npm.Dependencies["@modelcontextprotocol/server"], npm.Dependencies["zod"]), nil
}

// byTitle groups verdicts into the rows of a table or of the chart, in their order.
func byTitle(all []verdict) (rows [][]verdict) {
	for _, v := range all {
		if i := slices.IndexFunc(rows, func(row []verdict) bool { return row[0].title() == v.title() }); i >= 0 {
			rows[i] = append(rows[i], v)
		} else {
			rows = append(rows, []verdict{v})
		}
	}
	return rows
}

// comparisons is the table of the workloads that turn a feature on, or of the others.
func comparisons(all []verdict, features bool) string {
	all = slices.DeleteFunc(slices.Clone(all), func(v verdict) bool { return v.cell.feature != features })
	columns := slices.DeleteFunc(routes(), func(r route) bool {
		return !slices.ContainsFunc(all, func(v verdict) bool { return v.cell.route == r })
	})
	table := [][]string{{"Work", "Target"}}
	for _, r := range columns {
		table[0] = append(table[0], r.title())
	}
	for _, row := range byTitle(all) {
		title, cells := row[0].title(), make([]string, len(columns))
		if features {
			title += ", against " + row[0].against.name
		}
		for _, v := range row {
			text := v.metric.format(v.ours) + ", " + v.difference()
			if v.missed() {
				text = "**" + text + "**"
			}
			cells[slices.Index(columns, v.cell.route)] = text
		}
		table = append(table, append([]string{title, row[0].target()}, cells...))
	}
	return markdown(table)
}

func peersAhead(all []verdict) string {
	table := [][]string{{"Work", "The peer's figure"}}
	for _, row := range byTitle(slices.DeleteFunc(slices.Clone(all), func(v verdict) bool { return !v.peerAhead() })) {
		var places []string
		for _, v := range row {
			places = append(places, fmt.Sprintf("%s: %s %s", v.cell.route.title(), v.against.name, v.metric.format(v.theirs)))
		}
		table = append(table, []string{row[0].title(), strings.Join(places, "; ")})
	}
	return markdown(table)
}

func smallCallTable(outcomes []outcome) string {
	table := [][]string{{"", "Server", "CPU per call", "p50", "p99", "Peak memory"}}
	for _, o := range outcomes {
		if o.name != "small" {
			continue
		}
		first := len(table)
		for _, f := range o.figures {
			table = append(table, []string{"", f.name, duration(f.cpu), duration(f.p50), duration(f.p99), peakMemory.format(float64(f.memory))})
		}
		for _, name := range o.absent {
			table = append(table, []string{"", name, "lacks this revision", "", "", ""})
		}
		table[first][0] = o.route.title()
	}
	return markdown(table)
}

// markdown takes the first row as the heading.
func markdown(table [][]string) string {
	if len(table) == 1 {
		return "None in this run."
	}
	var lines []string
	for _, row := range table {
		lines = append(lines, "| "+strings.Join(row, " | ")+" |")
	}
	return strings.Join(slices.Insert(lines, 1, "|"+strings.Repeat("---|", len(table[0]))), "\n")
}
