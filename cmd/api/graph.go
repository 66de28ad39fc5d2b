package api

import (
	"context"
	"maps"
	"slices"

	"taskboard/store"
	"taskboard/store/task"
)

// walk visits each task once, nearest first. visit gives the tasks to go on to.
func walk(seen map[task.ID]bool, ring []task.ID, visit func(id task.ID, step int) ([]task.ID, error)) error {
	for step := 0; len(ring) > 0; step++ {
		var next []task.ID
		for _, id := range ring {
			if seen[id] {
				continue
			}
			seen[id] = true
			beyond, err := visit(id, step)
			if err != nil {
				return err
			}
			next = append(next, beyond...)
		}
		ring = next
	}
	return nil
}

// GraphFilter picks the open tasks and their blockers; or what one task waits for, what waits for it, and its descendants.
type GraphFilter struct {
	ID *string `json:"id,omitzero"`
	// Filter leaves out the tasks that it does not pick, other than ID. Its All goes on through closed and archived tasks.
	Filter
}

// Edge says that From must be done before To.
type Edge struct {
	From task.ID `json:"from"`
	To   task.ID `json:"to"`
}

// Graph is tasks and their dependencies. A blocker that is not on the board has the status "missing".
type Graph struct {
	List[Row]
	Edges []Edge `json:"edges"`
	// Progress is that of each task which has children, whether or not they are in the graph.
	Progress map[task.ID]Progress `json:"progress"`
}

// Graph says which tasks wait for which.
func (b *Board) Graph(ctx context.Context, f GraphFilter) (Graph, error) {
	return query(ctx, b, func(v View) (Graph, error) {
		focus, err := v.optional(f.ID)
		if err != nil {
			return Graph{}, err
		}
		f.Paging = Paging{}
		filter, err := v.Resolve(ctx, f.Filter)
		if err != nil {
			return Graph{}, err
		}
		r := reach{v, f.All, map[task.ID]bool{}}
		if f.ID == nil {
			err = r.board(filter)
		} else {
			err = r.around(focus)
		}
		if err != nil {
			return Graph{}, err
		}
		ids, err := narrowed(v, filter, slices.Collect(maps.Keys(r.found)), func(id task.ID) task.ID { return id })
		if err != nil {
			return Graph{}, err
		}
		drawn := map[task.ID]bool{}
		for _, id := range ids {
			drawn[id] = true
		}
		if f.ID != nil {
			drawn[focus.ID] = true
		}
		return v.graphOf(drawn)
	})
}

// reach collects the tasks of a graph. Unless it takes all, it does not go on past one that has ended.
type reach struct {
	view  View
	all   bool
	found map[task.ID]bool
}

func (r reach) passable(t task.Task) bool {
	return t.ID != "" && (r.all || !t.Archived && !t.Status().Closed())
}

func (r reach) board(f store.Filter) error {
	rows, _, err := r.view.List(f)
	if err != nil {
		return err
	}
	return r.withBlockers(rows)
}

func (r reach) around(focus task.Task) error {
	if err := r.withBlockers([]store.Row{store.RowOf(focus)}); err != nil {
		return err
	}
	err := walk(map[task.ID]bool{}, []task.ID{focus.ID}, func(id task.ID, step int) ([]task.ID, error) {
		t, err := r.view.Find(id)
		if err != nil || step > 0 && (r.found[id] || !r.passable(t)) {
			return nil, err
		}
		r.found[id] = true
		return r.view.Dependants(id)
	})
	if err != nil {
		return err
	}
	return r.descendants(focus)
}

func (r reach) withBlockers(rows []store.Row) error {
	var blockers []task.ID
	for _, row := range rows {
		r.found[row.ID], blockers = true, append(blockers, row.BlockedBy...)
	}
	return walk(r.found, blockers, func(id task.ID, _ int) ([]task.ID, error) {
		t, err := r.view.Find(id)
		if !r.passable(t) {
			return nil, err
		}
		return t.BlockedBy, err
	})
}

// descendants takes closed ones too, since they show how far the work is; but not those of a recurring task, which only grow.
func (r reach) descendants(focus task.Task) error {
	return walk(map[task.ID]bool{}, []task.ID{focus.ID}, func(id task.ID, step int) (next []task.ID, _ error) {
		r.found[id] = true
		pastToo := r.all || step > 0 || !focus.When.Recurring()
		children, _, err := r.view.List(store.Filter{Parent: id, All: pastToo})
		for _, child := range children {
			if r.all || !child.Archived {
				next = append(next, child.ID)
			}
		}
		return next, err
	})
}

func (v View) graphOf(found map[task.ID]bool) (Graph, error) {
	ids := slices.AppendSeq([]task.ID{}, maps.Keys(found))
	progress, err := v.Progress(ids...)
	if err != nil {
		return Graph{}, err
	}
	rows, _, err := v.List(store.Filter{All: true, IDs: ids})
	missing, edges := maps.Clone(found), []Edge{}
	for _, row := range rows {
		delete(missing, row.ID)
		for _, blocker := range row.BlockedBy {
			if found[blocker] {
				edges = append(edges, Edge{blocker, row.ID})
			}
		}
	}
	for _, id := range slices.Sorted(maps.Keys(missing)) {
		rows = append(rows, store.Row{ID: id, Status: "missing", Labels: []string{}, BlockedBy: []task.ID{}})
	}
	return Graph{listOf(rows, len(rows)), edges, progress}, err
}

// The bounds of a neighbourhood: its tasks, the steps from where it starts, and the blockers or dependants of one task.
const (
	mostNodes = 100
	mostSteps = 8
	mostFan   = 12
)

// Node is a task in a neighbourhood. A blocker that is missing has only an id.
type Node struct {
	task.Task
	dependants []task.ID
	// Ready says that the task can be claimed now.
	Ready bool
	// Hidden counts the blockers and dependants that are left out.
	Hidden int
}

// Neighbourhood gives as much of the graph as fits a page: around one task, or for "" around
// the open chains. It does not go on past a task that has ended. cut says that tasks were left out.
func (v View) Neighbourhood(focus task.ID) (nodes []Node, cut bool, err error) {
	starts := []task.ID{focus}
	if focus == "" {
		starts, err = v.ChainStarts(mostNodes + 1)
		if err != nil {
			return nil, false, err
		}
	}
	drawn := map[task.ID]bool{}
	visit := func(id task.ID, step int) (next []task.ID, _ error) {
		if len(nodes) == mostNodes {
			drawn[id], cut = false, true
			return nil, nil
		}
		n, err := v.node(id)
		nodes = append(nodes, n)
		if err != nil || step == mostSteps || step > 1 && n.Marks.Status.Closed() {
			return nil, err
		}
		for _, side := range [][]task.ID{n.dependants, n.BlockedBy} {
			near, err := v.Related(side)
			if err != nil {
				return nil, err
			}
			for _, row := range Page(near, mostFan, 0) {
				next = append(next, row.ID)
			}
		}
		return next, nil
	}
	for _, start := range starts {
		if err := walk(drawn, []task.ID{start}, visit); err != nil {
			return nil, false, err
		}
	}
	for i, n := range nodes {
		for _, id := range slices.Concat(n.BlockedBy, n.dependants) {
			if !drawn[id] {
				nodes[i].Hidden, cut = nodes[i].Hidden+1, true
			}
		}
	}
	return nodes, cut, nil
}

func (v View) node(id task.ID) (Node, error) {
	t, err := v.Find(id)
	if err != nil || t.ID == "" {
		return Node{Task: task.Task{ID: id}}, err
	}
	_, wait := task.Ready(t, v.Facts)
	dependants, err := v.Dependants(id)
	return Node{Task: t, dependants: dependants, Ready: wait == nil}, err
}

// Related reads the tasks that ids name: the missing ones, which have only an id, then the open ones, then the closed.
func (v View) Related(ids []task.ID) ([]Row, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	rows, _, err := v.List(store.Filter{IDs: ids, All: true})
	found := map[task.ID]bool{}
	var missing, open, closed []Row
	for _, row := range rows {
		found[row.ID] = true
		if row.Status.Closed() {
			closed = append(closed, Row(row))
		} else {
			open = append(open, Row(row))
		}
	}
	for _, id := range ids {
		if !found[id] {
			missing = append(missing, Row{ID: id})
		}
	}
	return slices.Concat(missing, open, closed), err
}
