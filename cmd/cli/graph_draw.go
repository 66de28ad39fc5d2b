package cli

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"

	"taskboard/cmd/api"
	"taskboard/store/task"
)

const (
	// deepest is the level at which a tree starts again from the margin, so that a long chain's lines stay short.
	deepest = 12
	// longestLabel is the number of characters of a title in a drawing.
	longestLabel = 200
)

// parentEdges lead from a parent to each child that waits for no sibling, nor for the parent. The others hang from those.
func parentEdges(g api.Graph) (edges []api.Edge) {
	parents := map[task.ID]task.ID{}
	for _, t := range g.Tasks {
		parents[t.ID] = t.Parent
	}
	for _, t := range g.Tasks {
		_, drawn := parents[t.Parent]
		if drawn && !slices.ContainsFunc(t.BlockedBy, func(blocker task.ID) bool { return blocker == t.Parent || parents[blocker] == t.Parent }) {
			edges = append(edges, api.Edge{From: t.Parent, To: t.ID})
		}
	}
	return edges
}

// standing is a task's status, and its progress if it has children.
func standing(g api.Graph, id task.ID, status string) string {
	if g.Progress[id].Total == 0 {
		return status
	}
	return status + ", " + g.Progress[id].String()
}

// drawTree gives each task's dependants once, however many paths lead to it.
func (c *call) drawTree(g api.Graph) {
	tasks, below, blocked := map[task.ID]api.Row{}, map[task.ID][]task.ID{}, map[task.ID]bool{}
	for _, t := range g.Tasks {
		tasks[t.ID] = t
	}
	toChildren, dotted := parentEdges(g), map[api.Edge]bool{}
	for _, e := range toChildren {
		dotted[e] = true
	}
	for _, e := range slices.Concat(toChildren, g.Edges) {
		below[e.From], blocked[e.To] = append(below[e.From], e.To), true
	}
	width, coloured := columns(c.process.Stdout), c.coloured()
	line := func(branch string, id task.ID, remark string) {
		status := shownStatus(tasks[id])
		if style := styleOf(status); coloured && style != nil {
			status = style.Styled(status)
		}
		text := fmt.Sprintf("%s%s [%s] %s%s", branch, safe(string(id)), standing(g, id, status), remark, safe(task.OneLine(tasks[id].Title, longestLabel)))
		if width > 0 {
			text = ansi.Truncate(text, width, "…")
		}
		_, _ = c.out.WriteString(strings.TrimRight(text, " ") + "\n")
	}

	drawn := map[task.ID]bool{}
	var later []task.ID
	var branches func(id task.ID, margin string, depth int)
	branches = func(id task.ID, margin string, depth int) {
		for i, next := range below[id] {
			branch, under := "├─ ", "│  "
			if i == len(below[id])-1 {
				branch, under = "└─ ", "   "
			}
			if dotted[api.Edge{From: id, To: next}] {
				branch = strings.Replace(branch, "─", "┄", 1)
			}
			again := drawn[next]
			drawn[next] = true
			switch {
			case again:
				line(margin+branch, next, "(see above) ")
			case depth == deepest && len(below[next]) > 0:
				line(margin+branch, next, "(continued below) ")
				later = append(later, next)
			default:
				line(margin+branch, next, "")
				branches(next, margin+under, depth+1)
			}
		}
	}
	// The second pass is for cycles, which have no root.
	for _, rootsOnly := range []bool{true, false} {
		for _, t := range g.Tasks {
			if drawn[t.ID] || rootsOnly && blocked[t.ID] {
				continue
			}
			drawn[t.ID] = true
			line("", t.ID, "")
			for branches(t.ID, "", 1); len(later) > 0; later = later[1:] {
				line("", later[0], "(continued) ")
				branches(later[0], "", 1)
			}
		}
	}
	if len(g.Tasks) == 0 {
		c.note("no open tasks; --all includes the closed ones")
	}
}

// drawMermaid numbers the nodes, since an id such as `end` is a keyword there.
func (c *call) drawMermaid(g api.Graph) {
	// Even between quotes Mermaid reads HTML, Markdown, icons, formulas and directives.
	escape := func(text string) string {
		var out strings.Builder
		for _, r := range text {
			if r > unicode.MaxASCII || unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(" -,?", r) {
				out.WriteRune(r)
			} else {
				fmt.Fprintf(&out, "#%d;", r)
			}
		}
		return out.String()
	}
	c.printf("flowchart LR")
	numbers := map[task.ID]int{}
	for n, t := range g.Tasks {
		numbers[t.ID] = n
		c.printf(`  n%d["%s<br>%s (%s)"]`, n, escape(task.OneLine(t.Title, longestLabel)), escape(string(t.ID)), standing(g, t.ID, shownStatus(t)))
	}
	for _, e := range g.Edges {
		c.printf("  n%d --> n%d", numbers[e.From], numbers[e.To])
	}
	for _, e := range parentEdges(g) {
		c.printf("  n%d -.-> n%d", numbers[e.From], numbers[e.To])
	}
}

func (c *call) drawDot(g api.Graph) {
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;").Replace
	c.printf("digraph tasks {\n  rankdir=LR;\n  node [shape=box];")
	for _, t := range g.Tasks {
		c.printf(`  "%s" [label="%s\n%[1]s (%[3]s)"];`, escape(string(t.ID)), escape(task.OneLine(t.Title, longestLabel)), standing(g, t.ID, shownStatus(t)))
	}
	for _, e := range g.Edges {
		c.printf(`  "%s" -> "%s";`, escape(string(e.From)), escape(string(e.To)))
	}
	for _, e := range parentEdges(g) {
		c.printf(`  "%s" -> "%s" [style=dotted];`, escape(string(e.From)), escape(string(e.To)))
	}
	c.printf("}")
}
