package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/pith/pith/internal/result/usage"
)

// bar draws a saving against the largest. A loss has none.
func bar(saved, largest int64) string {
	const width = 24
	if saved <= 0 {
		return ""
	}
	return strings.Repeat("█", int(max(1, width*saved/largest)))
}

func chartRow(name string, counts usage.Counts, largest int64) []string {
	return []string{name, fmt.Sprint(counts.Calls), fmt.Sprint(counts.SurelySaved()), bar(counts.SurelySaved(), largest)}
}

// abridged keeps the rows that matter most, so that the report stays short.
func abridged(rows [][]string, most int) [][]string {
	if len(rows) <= most {
		return rows
	}
	return append(rows[:most], []string{fmt.Sprintf("and %d more (see --json)", len(rows)-most)})
}

func (s savings) rows(bars bool) (rows [][]string) {
	servers, direct := slices.Clone(s.Results.Servers), map[string]int{}
	for _, cost := range s.Catalog.Servers {
		direct[cost.Server] = cost.Direct
		if !slices.ContainsFunc(servers, func(counted usage.ServerCounts) bool { return counted.Server == cost.Server }) {
			servers = append(servers, usage.ServerCounts{Server: cost.Server})
		}
	}
	slices.SortStableFunc(servers, func(a, b usage.ServerCounts) int {
		return cmp.Or(cmp.Compare(b.SurelySaved(), a.SurelySaved()), cmp.Compare(direct[b.Server], direct[a.Server]))
	})
	for _, server := range servers {
		row := slices.Insert(chartRow(server.Server, server.Counts, servers[0].SurelySaved()), 1, fmt.Sprint(direct[server.Server]))
		if !bars {
			row = row[:len(row)-1]
		}
		rows = append(rows, row)
	}
	return abridged(rows, 15)
}

// dayRows has the last days on which pith was used.
func dayRows(days []usage.DayCounts) (rows [][]string) {
	days = days[max(0, len(days)-14):]
	var largest int64
	for _, day := range days {
		largest = max(largest, day.SurelySaved())
	}
	for _, day := range days {
		rows = append(rows, chartRow(day.Day, day.Counts, largest))
	}
	return rows
}

func toolRows(tools []usage.ToolCounts) (rows [][]string) {
	tools = slices.Clone(tools)
	slices.SortStableFunc(tools, func(a, b usage.ToolCounts) int { return cmp.Compare(b.SurelySaved(), a.SurelySaved()) })
	for _, tool := range tools {
		rows = append(rows, chartRow(strings.TrimSpace(tool.Server+" "+tool.Tool), tool.Counts, tools[0].SurelySaved()))
	}
	return abridged(rows, 10)
}
