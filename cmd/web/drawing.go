package web

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"taskboard/store/task"
)

// The grid of a drawing, in pixels.
const (
	nodeWidth, nodeHeight = 216, 72
	gapX, gapY            = 56, 18
	margin                = 16
)

// edge leads from a blocker to a task that it blocks.
type edge struct {
	From, To task.ID
	Path     string
	// Met says that the blocker is done.
	Met bool
}

// drawing is a graph laid out from left to right. It depends on titles and
// edges alone, so that nothing jumps when a status changes.
type drawing struct {
	Nodes         []*node
	Edges         []edge
	Width, Height int
}

// NodeWidth and NodeHeight are the size of every node.
func (drawing) NodeWidth() int  { return nodeWidth }
func (drawing) NodeHeight() int { return nodeHeight }

// layout holds the edges among the nodes that are drawn.
type layout struct {
	before, after map[*node][]*node
	layer, row    map[*node]int
}

func draw(nodes map[task.ID]*node) (d drawing) {
	l := layout{map[*node][]*node{}, map[*node][]*node{}, map[*node]int{}, map[*node]int{}}
	sorted := slices.SortedFunc(maps.Values(nodes), func(a, b *node) int { return cmp.Or(cmp.Compare(a.Title, b.Title), cmp.Compare(a.ID, b.ID)) })
	for _, n := range sorted {
		for _, id := range n.BlockedBy {
			if blocker := nodes[id]; blocker != nil {
				l.before[n], l.after[blocker] = append(l.before[n], blocker), append(l.after[blocker], n)
			}
		}
	}
	var groups [][]*node
	seen := map[*node]bool{}
	for _, n := range sorted {
		if group := l.connected(n, seen); group != nil {
			groups = append(groups, group)
		}
	}
	slices.SortStableFunc(groups, func(a, b []*node) int { return len(b) - len(a) })

	top := margin
	for _, group := range groups {
		l.arrange(group)
		for _, n := range group {
			n.X, n.Y = margin+l.layer[n]*(nodeWidth+gapX), top+l.row[n]*(nodeHeight+gapY)
			d.Width, d.Height = max(d.Width, n.X+nodeWidth+margin), max(d.Height, n.Y+nodeHeight+margin)
		}
		d.Nodes, top = append(d.Nodes, group...), d.Height+gapY
	}
	for _, n := range d.Nodes {
		for _, blocker := range l.before[n] {
			d.Edges = append(d.Edges, edge{blocker.ID, n.ID, route(blocker, n), blocker.Satisfies()})
		}
	}
	return d
}

// connected lists the unseen nodes that can be reached from n, depth first.
func (l layout) connected(n *node, seen map[*node]bool) []*node {
	if seen[n] {
		return nil
	}
	seen[n] = true
	group := []*node{n}
	for _, next := range slices.Concat(l.before[n], l.after[n]) {
		group = append(group, l.connected(next, seen)...)
	}
	return group
}

// depth is the length of the longest chain of blockers before n. A cycle, which a quarantined file may hold, is cut.
func (l layout) depth(n *node) int {
	if _, known := l.layer[n]; !known {
		l.layer[n] = 0
		for _, blocker := range l.before[n] {
			l.layer[n] = max(l.layer[n], l.depth(blocker)+1)
		}
	}
	return l.layer[n]
}

// arrange gives each node of a group a layer, and in it a row near those of its blockers.
func (l layout) arrange(group []*node) {
	for _, n := range group {
		l.depth(n)
	}
	layers := map[int][]*node{}
	for _, n := range group {
		if len(l.before[n]) == 0 && len(l.after[n]) > 0 {
			l.layer[n] = l.layer[slices.MinFunc(l.after[n], func(a, b *node) int { return l.layer[a] - l.layer[b] })] - 1
		}
		layers[l.layer[n]] = append(layers[l.layer[n]], n)
	}
	for _, layer := range slices.Sorted(maps.Keys(layers)) {
		wish := map[*node]int{}
		for _, n := range layers[layer] {
			for _, blocker := range l.before[n] {
				wish[n] += l.row[blocker]
			}
			wish[n] /= max(1, len(l.before[n]))
			if len(l.before[n]) == 0 {
				wish[n] = len(group)
			}
		}
		slices.SortStableFunc(layers[layer], func(a, b *node) int { return wish[a] - wish[b] })
		free := 0
		for _, n := range layers[layer] {
			if len(l.before[n]) > 0 {
				free = max(free, wish[n])
			}
			l.row[n], free = free, free+1
		}
	}
}

// route gives an edge's path. One that skips layers runs between two rows, where there is no node.
func route(from, to *node) string {
	x, y := from.X+nodeWidth, from.Y+nodeHeight/2
	path := fmt.Sprintf("M%d %d", x, y)
	bend := func(toX, toY int) {
		path += fmt.Sprintf("C%[1]d %[2]d %[1]d %[4]d %[3]d %[4]d", (x+toX)/2, y, toX, toY)
		x, y = toX, toY
	}
	if to.X-x > gapX {
		bend(x+gapX, max(from.Y, to.Y)-gapY/2)
		x = to.X - gapX
		path += fmt.Sprintf("H%d", x)
	}
	bend(to.X-8, to.Y+nodeHeight/2)
	return path + "h7m-5 -4l5 4l-5 4"
}
