package cli

import (
	"maps"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"taskboard/cmd/api"
	"taskboard/store"
	"taskboard/store/task"
)

// edge says that From must be done before To.
type edge struct {
	From task.ID `json:"from"`
	To   task.ID `json:"to"`
}

type graph struct {
	api.List[api.Row]
	Edges []edge `json:"edges"`
}

func graphFormats() map[string]func(*call, graph) {
	return map[string]func(*call, graph){"tree": (*call).drawTree, "mermaid": (*call).drawMermaid, "dot": (*call).drawDot}
}

func graphCommand() command {
	return command{
		name: "graph", group: groupLook, args: "[ID]", most: 1,
		summary:  "Draw which tasks wait for which",
		about:    "It shows the open tasks and their blockers; with an ID, what that task waits for and\nwhat waits for it. A blocker comes before the tasks that it holds up.",
		examples: []string{"graph t-8f3a", "graph --format dot | dot -Tsvg > board.svg"},
		flags:    []cli.Flag{text("format", "the `FORMAT`: tree (default), mermaid or dot"), toggle("all", "include closed and archived tasks")},
		run: func(c *call) error {
			draw, known := (*call).drawTree, true
			if c.IsSet("format") {
				draw, known = graphFormats()[strings.ToLower(c.String("format"))]
			}
			if !known {
				return task.Invalid("--format cannot be %q; use tree, mermaid or dot", c.String("format"))
			}
			g, err := c.readGraph()
			if err != nil {
				return err
			}
			return c.result(g, func() { draw(c, g) })
		},
	}
}

func (c *call) readGraph() (graph, error) {
	_, v, err := c.look()
	if err != nil {
		return graph{}, err
	}
	w := graphWalk{Reader: v.Reader, all: c.Bool("all"), found: map[task.ID]bool{}}
	var starts []store.Row
	if c.NArg() == 0 {
		starts, _, err = v.List(store.Filter{All: w.all})
	} else {
		var t task.Task
		t, err = v.Get(c.arg(0))
		starts = []store.Row{store.RowOf(t)}
	}
	if err != nil {
		return graph{}, err
	}
	for _, row := range starts {
		w.found[row.ID] = true
	}
	err = w.blockers(starts)
	if err == nil && c.NArg() == 1 {
		err = w.dependants(starts[0].ID)
	}
	if err != nil {
		return graph{}, err
	}
	return w.graph()
}

// graphWalk gathers tasks, and follows the edges of each only once.
type graphWalk struct {
	store.Reader
	all   bool
	found map[task.ID]bool
}

// visit adds the tasks that are not found yet, and gives those from which the
// walk goes on. With closedToo a closed or missing task is added, as a dead end.
func (w graphWalk) visit(ids []task.ID, closedToo bool) (next []store.Row, err error) {
	for _, id := range ids {
		if w.found[id] {
			continue
		}
		t, err := w.Find(id)
		if err != nil {
			return nil, err
		}
		open := t.ID != "" && (w.all || !t.Archived && !t.Status().Closed())
		if open || closedToo {
			w.found[id] = true
		}
		if open {
			next = append(next, store.RowOf(t))
		}
	}
	return next, nil
}

func (w graphWalk) blockers(queue []store.Row) error {
	for ; len(queue) > 0; queue = queue[1:] {
		next, err := w.visit(queue[0].BlockedBy, true)
		if err != nil {
			return err
		}
		queue = append(queue, next...)
	}
	return nil
}

func (w graphWalk) dependants(id task.ID) error {
	for queue := []store.Row{{ID: id}}; len(queue) > 0; queue = queue[1:] {
		ids, err := w.Dependants(queue[0].ID)
		if err != nil {
			return err
		}
		next, err := w.visit(ids, false)
		if err != nil {
			return err
		}
		queue = append(queue, next...)
	}
	return nil
}

func (w graphWalk) graph() (graph, error) {
	rows, _, err := w.List(store.Filter{All: true, IDs: slices.AppendSeq([]task.ID{}, maps.Keys(w.found))})
	missing, edges := maps.Clone(w.found), []edge{}
	for _, row := range rows {
		delete(missing, row.ID)
		for _, blocker := range row.BlockedBy {
			if w.found[blocker] {
				edges = append(edges, edge{blocker, row.ID})
			}
		}
	}
	for _, id := range slices.Sorted(maps.Keys(missing)) {
		rows = append(rows, store.Row{ID: id, Status: "missing", Labels: []string{}, BlockedBy: []task.ID{}})
	}
	return graph{api.ListOf(rows, len(rows)), edges}, err
}
