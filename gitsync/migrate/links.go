package migrate

import (
	"cmp"
	"slices"
	"strings"

	"taskboard/store/task"
)

// maxBlockers keeps the list within the limit on a task file's frontmatter.
const maxBlockers = 200

// graph holds, for each item, the items that it points at.
type graph map[*item][]*item

// link resolves blockers and parents, and returns the items with each after
// its blockers. A link that cannot stand is kept in the body.
func (p *planner) link() []*item {
	find := p.finder()
	blockers, parents := graph{}, graph{}
	for _, it := range p.items {
		blockers[it] = p.resolve(it, "blocker", it.blockers, find)
		parents[it] = p.resolve(it, "parent", it.parents, find)
	}
	for _, it := range p.items {
		for _, other := range p.resolve(it, "blocked task", it.blocks, find) {
			if !slices.Contains(blockers[other], it) {
				blockers[other] = append(blockers[other], it)
			}
		}
	}
	p.expandGates(blockers, parents, find)
	if p.inherits {
		p.inherit(blockers, parents)
	}
	if p.gathers {
		p.gather(blockers, parents)
	}
	for _, it := range p.items {
		for _, part := range it.parts {
			if find(part.key) == part && !slices.Contains(blockers[it], part) {
				blockers[it] = append(blockers[it], part)
			}
		}
	}
	wanted := graph{}
	for it, others := range blockers {
		wanted[it] = slices.Clone(others)
	}
	p.limit(parents, "parent", 1)
	p.limit(blockers, "blocker", maxBlockers)
	p.untangle(parents, "parent")
	ordered := p.untangle(blockers, "blocker")
	p.restUnlinked(wanted, blockers)
	for _, it := range ordered {
		for _, parent := range parents[it] {
			it.Spec.Parent = parent.ID
		}
		for _, blocker := range blockers[it] {
			it.Spec.BlockedBy = append(it.Spec.BlockedBy, blocker.ID)
			if blocker.Status == task.Canceled && !it.Status.Closed() {
				p.note(it, "canceled blocker", "its blocker %s is canceled, and holds it until taken off blocked_by", blocker.ID)
			}
		}
		// No agent runs a plan: one without steps finishes when its blockers are done.
		if it.parts != nil && it.Spec.BlockedBy != nil {
			it.Spec.Type = task.Plan
		}
	}
	return ordered
}

// finder looks a link up in any case and then by number alone, if its prefix is
// a task's: a Backlog.md board that leaves the default one keeps that in its links.
func (p *planner) finder() func(key string) *item {
	byKey, byNumber := map[string]*item{}, map[string]*item{}
	prefixes := map[string]bool{"": true, "task-": true}
	for _, it := range p.items {
		key := strings.ToLower(it.key)
		byKey[key] = cmp.Or(byKey[key], it)
		if n := number(key); n != "" && p.looseIDs {
			byNumber[n], prefixes[prefixOf(key)] = cmp.Or(byNumber[n], it), true
		}
	}
	return func(key string) *item {
		key = strings.ToLower(key)
		if it := byKey[key]; it != nil || !prefixes[prefixOf(key)] {
			return it
		}
		it := byNumber[number(key)]
		if it != nil {
			p.tally("links matched by number, written with another prefix or padding", prefixOf(key)+"N")
		}
		return it
	}
}

func prefixOf(key string) string { return strings.TrimRight(key, ".0123456789") }

// number is 7.1 for task-007.01, and "" for an id that ends in no number.
// Drafts are numbered apart from tasks.
func number(key string) string {
	prefix := prefixOf(key)
	if prefix == key {
		return ""
	}
	var parts []string
	if prefix == "draft-" {
		parts = []string{prefix}
	}
	for part := range strings.SplitSeq(key[len(prefix):], ".") {
		parts = append(parts, cmp.Or(strings.TrimLeft(part, "0"), "0"))
	}
	return strings.Join(parts, ".")
}

func (p *planner) resolve(it *item, role string, keys []string, find func(string) *item) []*item {
	var others []*item
	for _, key := range keys {
		other := find(key)
		if role == "blocker" && p.strictLinks && (other == nil || other == it || other.ambiguous) {
			p.rest(it, "its blocker "+shorten(key, maxWord)+" is missing, ambiguous or itself")
		}
		switch {
		case other == nil:
			it.keep("missing "+role, key)
			p.note(it, "missing "+role, "its %s %q is not in the source; the link is kept as text", role, shorten(key, maxWord))
		case other == it:
			p.note(it, "link to itself", "it is its own %s; the link is dropped", role)
		case !slices.Contains(others, other):
			others = append(others, other)
		}
	}
	return others
}

func (p *planner) limit(g graph, role string, most int) {
	for _, it := range p.items {
		if len(g[it]) <= most {
			continue
		}
		for _, other := range g[it][most:] {
			it.keep("further "+role, string(other.ID))
		}
		p.note(it, "too many "+role+"s", "it has %d %ss, and those after the first %d are kept as text", len(g[it]), role, most)
		g[it] = g[it][:most]
	}
}

// untangle removes each link that closes a cycle, and returns the items with
// each after those that it still points at.
func (p *planner) untangle(g graph, role string) []*item {
	var ordered []*item
	var path []string
	depth, done := map[*item]int{}, map[*item]bool{}
	var visit func(it *item)
	visit = func(it *item) {
		if done[it] {
			return
		}
		depth[it] = len(path)
		path = append(path, string(it.ID))
		g[it] = slices.DeleteFunc(g[it], func(other *item) bool {
			if at, entered := depth[other]; entered && !done[other] {
				it.keep(role+" in a cycle", string(other.ID))
				p.note(it, "cycle of "+role+"s", "its %s %s closes a cycle (%s); the link is kept as text", role, other.ID, some(path[at:], maxAlike))
				return true
			}
			visit(other)
			return false
		})
		path, done[it] = path[:len(path)-1], true
		ordered = append(ordered, it)
	}
	for _, it := range p.items {
		visit(it)
	}
	return ordered
}
