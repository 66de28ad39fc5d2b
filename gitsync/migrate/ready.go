package migrate

import (
	"slices"
	"time"

	"taskboard/store/schedule"
	"taskboard/store/task"
)

// restPrefix opens the reason of a task that --release passes over.
const restPrefix = "not ready in its source: "

// rest keeps open work in backlog because its source would not start it. It reports whether that changed d.
func (d *Draft) rest(why string) bool {
	if d.Reason != task.Imported {
		return false
	}
	d.Reason = restPrefix + oneLine(why)
	return true
}

func (p *planner) rest(it *item, why string) {
	if it.rest(why) {
		p.note(it, "not ready in the source", "--release leaves it in backlog, because %s", why)
	}
}

// stall is rest for a cause that holds back the item's descendants too.
func (p *planner) stall(it *item, why string) {
	it.stalled = true
	p.rest(it, why)
}

// deferUntil makes open work wait for a time, unless that is past.
func (p *planner) deferUntil(it *item, at time.Time) {
	if at.After(p.now) && at.After(it.deferred) && it.Reason == task.Imported {
		it.Spec.When = schedule.When{Kind: schedule.At, Value: at.Format(time.RFC3339), TZ: "UTC"}
		it.deferred = at
	}
}

func isOpen(it *item) bool { return !it.Status.Closed() }

// A gate waits for the children of another item: for all, or for any one.
type gate struct {
	key string
	any bool
}

// expandGates turns each gate into blockers. One that any child opens waits for
// all of them while none is done, since blocked_by has no "or".
func (p *planner) expandGates(blockers, parents graph, find func(string) *item) {
	children := graph{}
	for _, it := range p.items {
		for _, parent := range parents[it] {
			children[parent] = append(children[parent], it)
		}
	}
	for _, it := range p.items {
		for _, g := range it.gates {
			awaited := children[find(g.key)]
			if !g.any || !slices.ContainsFunc(awaited, func(child *item) bool { return child.Status == task.Done }) {
				blockers.addOpen(it, awaited)
			}
		}
	}
}

// inherit holds back the descendants of what is blocked, and the children of what is deferred.
func (p *planner) inherit(blockers, parents graph) {
	ownDeferral, seen := map[*item]time.Time{}, map[*item]bool{}
	var visit func(it *item)
	visit = func(it *item) {
		if seen[it] || !isOpen(it) {
			return
		}
		seen[it], ownDeferral[it] = true, it.deferred
		for _, parent := range parents[it] {
			if !isOpen(parent) {
				continue
			}
			visit(parent)
			blockers.addOpen(it, blockers[parent])
			p.deferUntil(it, ownDeferral[parent])
			if parent.stalled {
				p.stall(it, "its parent "+string(parent.ID)+" is held back")
			}
		}
	}
	for _, it := range p.items {
		visit(it)
	}
}

// gather makes an open parent wait for its subtasks, unless one of them waits for it.
// An epic, or a parent with no text, has no other work.
func (p *planner) gather(blockers, parents graph) {
	children := graph{}
	for _, it := range p.items {
		if len(parents[it]) > 0 && it.Status != task.Canceled {
			children[parents[it][0]] = append(children[parents[it][0]], it)
		}
	}
	for _, parent := range p.items {
		subtasks := children[parent]
		switch {
		case subtasks == nil, !isOpen(parent), slices.ContainsFunc(subtasks, func(it *item) bool { return slices.Contains(blockers[it], parent) }):
		case clean(parent.Spec.Body+parent.Spec.Acceptance) == "", slices.Contains(parent.Spec.Labels, "type:epic"):
			parent.parts = subtasks
		default:
			blockers.addOpen(parent, subtasks)
		}
	}
}

// addOpen points it at those of the others that are open.
func (g graph) addOpen(it *item, others []*item) {
	known := map[*item]bool{it: true}
	for _, other := range g[it] {
		known[other] = true
	}
	for _, other := range others {
		if isOpen(other) && !known[other] {
			g[it], known[other] = append(g[it], other), true
		}
	}
}

// restUnlinked rests each item that has lost an open blocker to a limit or a cycle.
func (p *planner) restUnlinked(wanted, linked graph) {
	for _, it := range p.items {
		for _, other := range wanted[it] {
			if isOpen(other) && !slices.Contains(linked[it], other) {
				p.rest(it, "it waits for "+string(other.ID)+", which could not be linked")
				break
			}
		}
	}
}

// adopt makes it a subtask. What is left open below a closed parent was passed over on purpose.
func (p *planner) adopt(parent, it *item) {
	it.parents = []string{parent.key}
	if isOpen(it) && (!isOpen(parent) || parent.skipped) {
		it.skipped = true
		p.rest(it, "its parent "+string(parent.ID)+" is closed")
	}
}
