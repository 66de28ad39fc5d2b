package cli

import (
	"slices"
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"taskboard/cmd/api"
)

const (
	gap = 2
	// narrowest is the width below which no column is cut to fit the terminal.
	narrowest = 10
)

// table prints rows under a header. On a terminal the widest columns, but
// never the first, are cut until it fits; elsewhere nothing is cut.
func (c *call) table(header []string, rows [][]string) {
	if len(rows) == 0 {
		return
	}
	rows = append([][]string{header}, rows...)
	widths := make([]int, len(header))
	oneLine := strings.NewReplacer("\n", " ", "\t", " ")
	for _, row := range rows {
		for i := range row {
			row[i] = oneLine.Replace(safe(row[i]))
			widths[i] = max(widths[i], ansi.StringWidth(row[i]))
		}
	}
	if limit := columns(c.process.Stdout); limit > 0 {
		over := gap*(len(widths)-1) - limit
		for _, width := range widths {
			over += width
		}
		for rest := widths[1:]; over > 0 && slices.Max(rest) > narrowest; over-- {
			rest[slices.Index(rest, slices.Max(rest))]--
		}
	}

	coloured := c.coloured()
	for n, row := range rows {
		var line strings.Builder
		for i, cell := range row {
			var style ansi.Style
			if n == 0 {
				style = style.Bold()
			} else if header[i] == "STATUS" || header[i] == "OUTCOME" {
				style = styleOf(cell)
			}
			cell = ansi.Truncate(cell, widths[i], "…")
			padding := strings.Repeat(" ", widths[i]-ansi.StringWidth(cell)+gap)
			if coloured && style != nil {
				cell = style.Styled(cell)
			}
			line.WriteString(cell + padding)
		}
		_, _ = c.out.WriteString(strings.TrimRight(line.String(), " ") + "\n")
	}
}

// tasks gives the printer of a list of tasks. none is what to say if it is empty.
func (c *call) tasks(none string) func(api.Tasks) {
	return func(list api.Tasks) {
		var rows [][]string
		for _, t := range list.Tasks {
			who := string(t.Assignee)
			if who == "" && t.Holder != "" {
				who = "(" + t.Holder + ")"
			}
			status := shownStatus(t)
			if list.IDs[t.ID] {
				status = "quarantined"
			}
			rows = append(rows, []string{string(t.ID), status, strconv.Itoa(t.Priority), who, t.Title})
		}
		c.table([]string{"ID", "STATUS", "P", "ASSIGNEE", "TITLE"}, rows)
		c.shown(len(rows), list.Total, none)
		for _, file := range list.Files {
			c.note("warning: %s is quarantined: %s", file.Path, file.Cause)
		}
		if list.Count > 0 {
			c.note("quarantined files: %d; `taskboard inbox` says how to mend each", list.Count)
		}
	}
}

// shown says how much of a list was left out, or that it is empty.
func (c *call) shown(n, total int, none string) {
	if total == 0 {
		c.note("%s", none)
	} else if n < total {
		c.note("%d of %d; --limit 0 shows all", n, total)
	}
}

func shownStatus(t api.Row) string {
	if t.Archived {
		return "archived"
	}
	return string(t.Status)
}
