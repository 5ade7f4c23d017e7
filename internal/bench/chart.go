package main

import (
	"fmt"
	"html"
	"math"
	"slices"
	"strings"

	"github.com/mcp-connectors/mcp-connectors/internal/bench/launch"
)

// The chart's layout, in pixels.
const (
	chartWidth          = 900
	plotLeft, plotRight = 350, 876
	plotTop, rowHeight  = 96, 30
)

// chart draws the ratios of CPU time as dots on a logarithmic scale, a row for each workload.
func chart(all []verdict) string {
	all = slices.DeleteFunc(slices.Clone(all), func(v verdict) bool {
		return v.metric != cpuPerCall || v.cell.feature || v.cell.transport == launch.InProcess
	})
	low, high := 0.5, 10.0
	for _, v := range all {
		low, high = min(low, v.ratio()/1.15), max(high, v.ratio()*1.15, v.minRatio*1.15)
	}
	x := func(ratio float64) float64 {
		return plotLeft + (plotRight-plotLeft)*math.Log(ratio/low)/math.Log(high/low)
	}
	rows := byTitle(all)
	bottom := plotTop + rowHeight*len(rows)

	var svg strings.Builder
	draw := func(format string, args ...any) { fmt.Fprintf(&svg, format+"\n", args...) }
	draw(`<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" font-family="Helvetica, Arial, sans-serif" font-size="13" fill="#1f2328">`, chartWidth, bottom+36)
	draw(`<rect width="100%%" height="100%%" fill="#fff"/>`)
	draw(`<text x="20" y="30" font-size="16" font-weight="bold">How many times less CPU a call takes than with the fastest peer</text>`)
	legend := float64(plotLeft + 6)
	for _, r := range routes() {
		if r.transport != launch.InProcess {
			draw(`%s<text x="%.0f" y="62">%s</text>`, dot(r, legend, 57), legend+11, r.title())
			legend += 108
		}
	}
	draw(`%s<text x="%.0f" y="62">Target</text>`, tick(legend, 57), legend+9)

	draw(`<rect x="%d" y="%d" width="%.1f" height="%d" fill="#fdf0ee"/>`, plotLeft, plotTop, x(1)-plotLeft, bottom-plotTop)
	draw(`<text x="%.0f" y="%d" font-size="11" fill="#a4372b" text-anchor="end">a peer is ahead</text>`, x(1), plotTop-5)
	for _, ratio := range []float64{0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50, 100, 200, 500, 1000} {
		if low <= ratio && ratio <= high {
			draw(`<path d="M%.1f %dV%d" stroke="#d8dee4"/><text x="%[1]f" y="%[4]d" text-anchor="middle" fill="#59636e">%g×</text>`, x(ratio), plotTop, bottom, bottom+18, ratio)
		}
	}
	for i, row := range rows {
		y := float64(plotTop + rowHeight*i + rowHeight/2)
		draw(`<text x="%d" y="%.0f" text-anchor="end">%s</text>`, plotLeft-12, y+4, html.EscapeString(row[0].title()))
		draw(`<path d="M%d %dH%d" stroke="#eaeef2"/>`, plotLeft, plotTop+rowHeight*(i+1), plotRight)
		if row[0].minRatio > 0 {
			draw("%s", tick(x(row[0].minRatio), y))
		}
		for _, v := range row {
			offset := map[launch.Transport]float64{launch.Stdio: -6, launch.HTTP: 6}[v.cell.transport]
			draw("%s", dot(v.cell.route, x(v.ratio()), y+offset))
		}
	}
	draw("</svg>")
	return svg.String()
}

// dot tells the transport by its colour. The legacy era is a ring, wide enough to show around the other's dot.
func dot(r route, x, y float64) string {
	colour := map[launch.Transport]string{launch.Stdio: "#0969da", launch.HTTP: "#d97706"}[r.transport]
	if r.era == launch.Legacy {
		return fmt.Sprintf(`<circle cx="%.1f" cy="%.0f" r="5" fill="none" stroke="%s" stroke-width="1.5"/>`, x, y, colour)
	}
	return fmt.Sprintf(`<circle cx="%.1f" cy="%.0f" r="3.5" fill="%s"/>`, x, y, colour)
}

func tick(x, y float64) string {
	return fmt.Sprintf(`<path d="M%.1f %.0fv20" stroke="#1f2328" stroke-width="2"/>`, x, y-10)
}
