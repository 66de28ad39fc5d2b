package migrate

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// turn is an item's place in the order of work. Items with the same turn run side by side.
type turn struct{ wave, step int }

func (t turn) compare(other turn) int {
	return cmp.Or(cmp.Compare(t.wave, other.wave), cmp.Compare(t.step, other.step))
}

// readWaves gives each id in Kiro's block of waves the number of its wave, from 1.
func readWaves(fenced []string) (map[string]int, error) {
	waves := map[string]int{}
	for _, code := range fenced {
		if !strings.HasPrefix(strings.Join(strings.Fields(code), ""), `{"waves":`) {
			continue
		}
		value, err := decode(code)
		if err != nil {
			return nil, fmt.Errorf("its block of waves: %w", err)
		}
		for i, wave := range list(object(value).take("waves")) {
			if fields := object(wave); fields != nil {
				wave = fields.take("tasks")
			}
			for _, id := range list(wave) {
				waves[strings.TrimSuffix(show(id), ".")] = i + 1
			}
		}
	}
	delete(waves, "")
	return waves, nil
}

// awaited reports whether later work waits for b.
func (b *box) awaited() bool { return !b.item.skipped && (!b.optional || !isOpen(b.item)) }

// inOrder lists the work in b: a parent's own comes after its subtasks, unless they are all optional.
func (b *box) inOrder() []*box {
	var work []*box
	for _, child := range b.children {
		work = append(work, child.inOrder()...)
	}
	switch {
	case b.isGroup():
		return work
	case slices.ContainsFunc(b.children, func(child *box) bool { return !child.optional }):
		return append(work, b)
	}
	return append([]*box{b}, work...)
}

// turnsOf follows the lines, except where waves say otherwise. What no wave lists follows all that stands above it.
func turnsOf(work []*box, waves map[string]int) map[*box]turn {
	turns, latest := map[*box]turn{}, 0
	for i, b := range work {
		wave := 0
		for above := b; above != nil && wave == 0; above = above.parent {
			wave = waves[above.id]
		}
		latest = max(latest, wave)
		switch {
		case waves[b.id] > 0 && !slices.ContainsFunc(b.children, (*box).awaited):
			turns[b] = turn{wave, 0}
		case i > 0 && b.parallel && work[i-1].parallel && b.part == work[i-1].part && b.parent == work[i-1].parent:
			turns[b] = turns[work[i-1]]
		default:
			turns[b] = turn{latest, i + 1}
		}
	}
	return turns
}

// orderBoxes gives each item those of the turn before as blockers, and each group its children.
func (p *planner) orderBoxes(boxes []*box, waves map[string]int) {
	var work []*box
	for _, b := range boxes {
		if b.parent == nil {
			work = append(work, b.inOrder()...)
		}
		if !b.isGroup() {
			continue
		}
		for _, child := range b.children {
			if child.awaited() || b.optional {
				b.item.parts = append(b.item.parts, child.item)
			}
		}
	}
	turns := turnsOf(work, waves)
	slices.SortStableFunc(work, func(a, b *box) int { return turns[a].compare(turns[b]) })
	var before, beside []*item
	named, earlier := regexp.MustCompile(`(?i)\b(?:depends on|after|requires):?((?:[ ,]+(?:and )?T\d+\w*)+)`), map[string]bool{}
	for i, b := range work {
		if i > 0 && turns[b] != turns[work[i-1]] {
			before, beside = nextBlockers(before, beside), nil
		}
		for _, blocker := range before {
			b.item.blockers = append(b.item.blockers, blocker.key)
		}
		for _, match := range named.FindAllStringSubmatch(b.title, -1) {
			for key := range strings.FieldsSeq(strings.ReplaceAll(match[1], ",", " ")) {
				if earlier[key] {
					b.item.blockers = append(b.item.blockers, key)
				}
			}
		}
		if b.awaited() {
			beside, earlier[b.item.key] = append(beside, b.item), true
		}
	}
}

// nextBlockers gives what the turn after last waits for. A ticked box holds
// nothing back, so a turn without open work hands on what it was waiting for.
func nextBlockers(before, last []*item) []*item {
	switch {
	case last == nil:
		return before
	case slices.ContainsFunc(last, isOpen):
		return last
	}
	return append(slices.DeleteFunc(before, func(it *item) bool { return !isOpen(it) }), last...)
}
