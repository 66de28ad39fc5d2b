package migrate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"taskboard/store/task"
	"taskboard/store/taskfile"
)

// keptTitle heads the last section of a body, which lists what has no key in a task file.
const keptTitle = "Imported fields"

// planner gathers what the reader of one format finds, and makes a Plan of it.
type planner struct {
	context taskfile.Context
	zone    *time.Location
	format  string
	// source is that of notes that concern many tasks.
	source string
	// looseIDs lets a link find its task by number alone.
	looseIDs bool
	// strictLinks says that the source does not start an item with a missing or ambiguous blocker.
	strictLinks bool
	// inherits says that in the source what holds back a parent holds back its children.
	inherits bool
	// gathers makes parents wait for their subtasks, where the reader has not ordered them.
	gathers bool
	now     time.Time
	items   []*item
	// Faults are told one by one; routine changes are only counted.
	faults, routine, left report
	// unreadable is the first part of the source that could not be read.
	unreadable error
}

// item is a draft whose links are not resolved yet.
type item struct {
	Draft
	// key is the id as the source writes it, and so are the links.
	key                       string
	blockers, blocks, parents []string
	gates                     []gate
	// parts are the subtasks that make up all its work. It waits for them, and its children do not inherit that.
	parts []*item
	// skipped marks open work below a closed parent. Nothing waits for it.
	skipped bool
	// deferred is the time in Spec.When.
	deferred time.Time
	// stalled is set by stall.
	stalled bool
	// shelved marks a draft or an archived task, whose id the source may use again.
	shelved bool
	// ambiguous says that another item, not shelved either, has its id.
	ambiguous bool
	// updated decides which of two items with one id keeps it.
	updated time.Time
	// kept are the lines for values that have no key in a task file.
	kept []string
}

func (p *planner) add(source, key string) *item {
	it := &item{Draft: Draft{ID: validID(key), Spec: task.Defaults(), Status: task.Backlog, Source: source}, key: key}
	p.items = append(p.items, it)
	return it
}

func (p *planner) note(it *item, kind, format string, args ...any) {
	p.faults.about(it.Draft, kind, format, args...)
}

func (p *planner) tally(kind, name string) {
	p.routine.add(kind, finding{name: shorten(name, maxWord)})
}

func (p *planner) leave(source, why string) { p.left.add(why, finding{Note{source, why}, source}) }

func (p *planner) cannotRead(source string, err error) {
	p.left.add("not readable", finding{Note{source, err.Error()}, source})
	if p.unreadable == nil {
		p.unreadable = fmt.Errorf("%s: %w", source, err)
	}
}

func (it *item) keep(key, value string) {
	it.kept = append(it.kept, "- "+key+": "+strings.ReplaceAll(strings.TrimSpace(value), "\n", "\n  "))
}

func (p *planner) keep(it *item, key, value string) {
	it.keep(key, value)
	p.tally("fields with no key here, kept in the body", key)
}

func (p *planner) keepRest(it *item, r record) {
	for _, key := range r.keys() {
		p.keep(it, key, show(r[key]))
	}
}

func (p *planner) plan() Plan {
	// What the validator refuses must go before anything can link to it.
	p.items = slices.DeleteFunc(p.items, func(it *item) bool {
		p.tidy(it)
		head := it.Spec
		head.Body = ""
		_, problems := taskfile.Normalize(head, p.context)
		return p.refuses(it, problems)
	})
	p.separate()
	plan := Plan{source: p.source}
	for _, it := range p.link() {
		it.Spec.Body = clean(paragraphs(it.Spec.Body, section(keptTitle, strings.Join(it.kept, "\n"))))
		p.fit(it)
		spec, problems := taskfile.Normalize(it.Spec, p.context)
		if p.refuses(it, problems) {
			continue
		}
		for _, warning := range problems {
			p.note(it, "warning", "%s", warning)
		}
		it.Spec = spec
		plan.Drafts = append(plan.Drafts, it.Draft)
	}
	plan.Notes = append(p.faults.notes(p.source), p.routine.tallies(p.source)...)
	plan.Left = p.left.notes(p.source)
	return plan
}

func (p *planner) refuses(it *item, problems task.Problems) bool {
	err := problems.Err()
	if err != nil {
		p.left.about(it.Draft, "not valid", "%s", strings.ReplaceAll(err.Error(), "\n", ". "))
	}
	return err != nil
}

// separate makes ids unique, also where file names ignore case. Of the items
// that share an id the last updated keeps it, else the first read.
func (p *planner) separate() {
	byAge := slices.Clone(p.items)
	slices.SortStableFunc(byAge, func(a, b *item) int { return b.updated.Compare(a.updated) })
	owners := map[string]*item{}
	name := func(it *item) string { return strings.ToLower(string(it.ID)) }
	for _, it := range byAge {
		owners[name(it)] = cmp.Or(owners[name(it)], it)
	}
	seen, origins := map[string]*item{}, map[string]bool{}
	for _, it := range byAge {
		id := it.ID
		content := fmt.Sprint(id, it.Spec, it.Status, it.Comments, it.blockers, it.blocks, it.parents, it.kept)
		if twin := seen[content]; twin != nil {
			p.left.add("exact copies", finding{Note{it.Source, fmt.Sprintf("it is a copy of %s at %s", id, twin.Source)}, it.Source})
			continue
		}
		seen[content] = it
		p.trace(it, origins)
		if owner := owners[name(it)]; owner != it {
			for n := 0; owners[name(it)] != nil; n++ {
				it.ID = validID(string(id) + "-" + digest(it.Spec.Title, fmt.Sprint(n)))
			}
			owners[name(it)] = it
			owner.ambiguous = owner.ambiguous || !it.shelved
			it.keep("id", it.key)
			p.note(it, "repeated id", "renamed, because %s has the id %s too", owner.Source, id)
			it.key = ""
		} else if !strings.Contains(string(id), it.key) {
			it.keep("id", it.key)
			p.note(it, "changed id", "renamed, because %q is not a valid id", shorten(it.key, maxWord))
		}
	}
	p.items = slices.DeleteFunc(p.items, func(it *item) bool { return owners[name(it)] != it })
}

// unique gives key, with a number if it was given before.
func unique(keys map[string]int, key string) string {
	keys[strings.ToLower(key)]++
	if n := keys[strings.ToLower(key)]; n > 1 {
		return unique(keys, fmt.Sprintf("%s-%d", key, n))
	}
	return key
}
