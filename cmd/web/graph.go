package web

import (
	"taskboard/cmd/api"
	"taskboard/store/task"
)

// node is a task with its place in a drawing.
type node struct {
	api.Node
	X, Y int
}

func graphPage(r *request) (err error) {
	var focus task.Task
	if r.Form.Get("task") != "" {
		focus, err = r.view.Get(r.Form.Get("task"))
		if err != nil {
			return err
		}
	}
	near, cut, err := r.view.Neighbourhood(focus.ID)
	if err != nil {
		return err
	}
	nodes := map[task.ID]*node{}
	for _, n := range near {
		nodes[n.ID] = &node{Node: n}
	}
	return r.render("graph", "Graph", struct {
		drawing
		Focus task.Task
		Cut   bool
	}{draw(nodes), focus, cut})
}
