package cli

import (
	"strings"

	"github.com/urfave/cli/v2"

	"taskboard/cmd/api"
	"taskboard/store/task"
)

func graphFormats() map[string]func(*call, api.Graph) {
	return map[string]func(*call, api.Graph){"tree": (*call).drawTree, "mermaid": (*call).drawMermaid, "dot": (*call).drawDot}
}

func graphCommand() command {
	return command{
		name: "graph", args: "[ID]", most: 1,
		summary:  "Draw which tasks wait for which",
		about:    "It shows the open tasks and their blockers; with an ID, what that task waits for,\nwhat waits for it, and its children. A blocker comes before the tasks that it holds up.",
		examples: []string{"graph t-8f3a", "graph --format dot | dot -Tsvg > board.svg"},
		flags:    append([]cli.Flag{text("format", "the `FORMAT`: tree (default), mermaid or dot"), toggle("all", "include closed and archived tasks")}, filterFlags()...),
		run: func(c *call) error {
			draw, known := (*call).drawTree, true
			if c.IsSet("format") {
				draw, known = graphFormats()[strings.ToLower(c.String("format"))]
			}
			if !known {
				return task.Invalid("--format cannot be %q; use tree, mermaid or dot", c.String("format"))
			}
			return query(c, (*api.Board).Graph, api.GraphFilter{ID: c.optionalID(), Filter: c.filter()}, func(g api.Graph) { draw(c, g) })
		},
	}
}
