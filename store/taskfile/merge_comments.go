package taskfile

import (
	"cmp"
	"slices"
)

// A slot tells apart blocks with one id, such as a paragraph typed twice.
type slot struct {
	id  string
	nth int
}

// A thread is what one version has under its heading.
type thread struct {
	order  []slot
	blocks map[slot]block
}

func threadOf(blocks []block) thread {
	t := thread{blocks: map[slot]block{}}
	seen := map[string]int{}
	for i, b := range blocks {
		if i > 0 || !b.isHeading() {
			s := slot{b.ID, seen[b.ID]}
			t.order, t.blocks[s] = append(t.order, s), b
			seen[b.ID]++
		}
	}
	return t
}

func (t thread) has(s slot) bool { return t.blocks[s].text != "" }

func (b block) content() string {
	if b.text == "" {
		return ""
	}
	return tidy(b.text) + "\n"
}

// blocks merges what stands below the body. If both sides changed it, every
// comment that either has is kept, here or in a page; a note that one side deleted stays deleted.
func (m *merger) blocks(d *document) {
	base, ours, theirs := threadOf(m.base.blocks), threadOf(m.ours.blocks), threadOf(m.theirs.blocks)
	unchanged := func(t thread) bool {
		return slices.EqualFunc(t.order, base.order, func(a, b slot) bool { return t.blocks[a].content() == base.blocks[b].content() })
	}
	if unchanged(theirs) {
		d.blocks = slices.Clone(d.blocks)
		return
	}
	order, unite := theirs.order, !unchanged(ours)
	if unite {
		order = weave(ours, theirs)
	}
	d.blocks = []block{{gap: d.front.eol, text: heading + d.front.eol}}
	if len(m.ours.blocks) > 0 && m.ours.blocks[0].isHeading() {
		d.blocks[0] = m.ours.blocks[0]
	}
	above := map[slot]slot{}
	for i, s := range ours.order[min(1, len(ours.order)):] {
		above[s] = ours.order[i]
	}
	var last slot
	written := map[string]bool{}
	oursPaged, theirsPaged := ours.pagedSince(base), theirs.pagedSince(base)
	for _, s := range order {
		// A comment that one side has moved to a page stays there, unless the other side has edited it.
		moved := oursPaged && !ours.has(s) || theirsPaged && !theirs.has(s)
		if moved && base.blocks[s].isComment() && ours.blocks[s].content()+theirs.blocks[s].content() == base.blocks[s].content() {
			continue
		}
		for _, b := range m.block(base.blocks[s], ours.blocks[s], theirs.blocks[s]) {
			if unite && b.isComment() && written[b.content()] {
				continue
			}
			if own := ours.blocks[s]; b.text != own.text || above[s] != last {
				b.gap, b.text = cmp.Or(own.gap, d.front.eol), withEOL(b.text, d.front.eol)
			} else {
				b.gap = own.gap
			}
			d.blocks, last, written[b.content()] = append(d.blocks, b), s, true
		}
	}
}

// block merges the three versions of one block, any of which may be zero.
func (m *merger) block(base, ours, theirs block) []block {
	text, ok := pick(base.content(), ours.content(), theirs.content())
	switch {
	case base.text != "" && !base.isComment() && (ours.text == "" || theirs.text == ""):
		return nil
	case theirs.text == "", ok && text == ours.content() && text != "":
		return []block{ours}
	case ours.text == "", ok:
		return []block{theirs}
	case base.isComment():
		ours.text = m.lines("comments", base.content(), ours.content(), theirs.content())
		return []block{ours}
	}
	// Two clones wrote the same id. Readers take the first; no text is lost.
	both := []block{ours, theirs}
	slices.SortFunc(both, func(a, b block) int { return cmp.Or(a.At.Compare(b.At), cmp.Compare(a.content(), b.content())) })
	if ours.Text == theirs.Text || ours.isNote() {
		return both[:1]
	}
	return both
}

// weave lists the slots of two threads in an order that follows both and is
// the same if they are swapped. Where they part, the earlier comment goes first
// and a note stays under what it was typed under.
func weave(a, b thread) []slot {
	var order []slot
	done := map[slot]bool{}
	i, j := 0, 0
	for {
		for i < len(a.order) && done[a.order[i]] {
			i++
		}
		for j < len(b.order) && done[b.order[j]] {
			j++
		}
		if i == len(a.order) && j == len(b.order) {
			return order
		}
		from, other, at := a, b, i
		if i == len(a.order) || j < len(b.order) && !goesFirst(a, b, a.order[i], b.order[j]) {
			from, other, at = b, a, j
		}
		// The paragraphs of one person's note stay together.
		for more := true; more; at++ {
			order, done[from.order[at]] = append(order, from.order[at]), true
			more = at+1 < len(from.order) && from.blocks[from.order[at+1]].isNote() && !other.has(from.order[at+1]) && !other.has(from.order[at])
		}
	}
}

// goesFirst compares the next slot x of a with the next slot y of b.
func goesFirst(a, b thread, x, y slot) bool {
	if b.has(x) != a.has(y) {
		return a.has(y)
	}
	return cmp.Or(a.blocks[x].At.Compare(b.blocks[y].At), cmp.Compare(x.id, y.id), cmp.Compare(x.nth, y.nth)) <= 0
}
