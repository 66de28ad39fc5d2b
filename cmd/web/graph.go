package web

import (
	"slices"

	"taskboard/store/task"
)

// The bounds of a graph: its tasks, the steps from where it starts, and the blockers or dependants of one task.
const (
	mostNodes = 100
	mostSteps = 8
	mostFan   = 12
)

// node is a task in a graph. A blocker that is missing has only an id.
type node struct {
	task.Task
	dependants []task.ID
	// Ready says that the task can be claimed now.
	Ready bool
	// Hidden counts the blockers and dependants that are left out.
	Hidden int
	X, Y   int
}

// graph is a bounded part of the board's dependencies.
type graph struct {
	nodes map[task.ID]*node
	// Cut says that tasks were left out.
	Cut bool
}

func graphPage(r *request) error {
	page := struct {
		graph
		drawing
		Focus task.Task
	}{graph: graph{nodes: map[task.ID]*node{}}}
	var starts []task.ID
	var err error
	if ref := r.Form.Get("task"); ref != "" {
		page.Focus, err = r.view.Get(ref)
		starts = []task.ID{page.Focus.ID}
	} else {
		starts, err = r.view.ChainStarts(mostNodes + 1)
	}
	if err != nil {
		return err
	}
	for _, start := range starts {
		if err := page.grow(r, start); err != nil {
			return err
		}
	}
	for _, n := range page.nodes {
		for _, id := range slices.Concat(n.BlockedBy, n.dependants) {
			if page.nodes[id] == nil {
				n.Hidden, page.Cut = n.Hidden+1, true
			}
		}
	}
	page.drawing = draw(page.nodes)
	return r.render("graph", "Graph", page)
}

// grow adds the tasks around one, nearest first. It does not go on past a task that has ended.
func (g *graph) grow(r *request, start task.ID) error {
	ring := []task.ID{start}
	for step := 0; step <= mostSteps; step++ {
		var next []task.ID
		for _, id := range ring {
			if g.nodes[id] != nil {
				continue
			}
			if len(g.nodes) == mostNodes {
				g.Cut = true
				return nil
			}
			n, err := r.node(id)
			if err != nil {
				return err
			}
			g.nodes[id] = n
			sides := [][]task.ID{n.dependants, n.BlockedBy}
			if n.Marks.Status.Closed() && step > 1 {
				sides = nil
			}
			for _, side := range sides {
				near, err := r.related(side, mostFan)
				if err != nil {
					return err
				}
				for _, row := range near.Items {
					next = append(next, row.ID)
				}
			}
		}
		ring = next
	}
	return nil
}

func (r *request) node(id task.ID) (*node, error) {
	t, err := r.view.Find(id)
	if err != nil || t.ID == "" {
		return &node{Task: task.Task{ID: id}}, err
	}
	_, wait := task.Ready(t, r.view.Facts)
	dependants, err := r.view.Dependants(id)
	return &node{Task: t, dependants: dependants, Ready: wait == nil}, err
}
