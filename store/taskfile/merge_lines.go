package taskfile

import (
	"slices"
	"strconv"
	"strings"

	"taskboard/store/task"
)

// An outline finds the entries of one version by a label that is the same in
// every version: a key's canonical name, or a comment line's text and number.
type outline struct {
	mapping
	labels []string
	at     map[string]int
}

func outlineOf(m mapping) outline {
	o := outline{mapping: m, at: map[string]int{}}
	repeats := map[string]int{}
	for i, e := range m.entries {
		label := string(e.key)
		switch text := strings.TrimSpace(e.text); {
		case e.key != "", text == "":
		case e.name != "":
			label = "?" + e.name
		default:
			repeats[text]++
			label = text + "\n" + strconv.Itoa(repeats[text])
		}
		o.labels = append(o.labels, label)
		if label != "" {
			o.at[label] = i
		}
	}
	return o
}

// get gives an entry laid out for another mapping, or the zero entry.
func (o outline) get(label string, into mapping) entry {
	i, ok := o.at[label]
	if !ok {
		return entry{}
	}
	e := o.entries[i]
	var text strings.Builder
	for line := range strings.Lines(withEOL(e.text, into.eol)) {
		if rest, ok := strings.CutPrefix(line, o.indent); ok && !isBlank(line) {
			line = into.indent + rest
		}
		text.WriteString(line)
	}
	e.text = text.String()
	if e.name != "" {
		_, e.colon = cutName(e.text, frontKey)
	}
	return e
}

// entries merges the lines of the frontmatter, in our order. A known key may
// come out with the wrong side's value, which the caller puts right.
func (m *merger) entries(disputed []task.Key) mapping {
	front := mapping{indent: m.ours.front.indent, eol: m.ours.front.eol}
	base, ours, theirs := outlineOf(m.base.front), outlineOf(m.ours.front), outlineOf(m.theirs.front)
	merge := func(label string) []entry {
		b, o, t := base.get(label, front), ours.get(label, front), theirs.get(label, front)
		if slices.Contains(disputed, task.Key(label)) {
			return []entry{{name: label, key: task.Key(label), text: label + ":" + front.eol, colon: len(label) + 1}}
		}
		merged := m.entry(&front, b, o, t)
		if i, ok := ours.at[label]; ok && len(merged) > 0 && merged[0].text == o.text {
			merged[0] = ours.entries[i]
		}
		return merged
	}
	// What only theirs has follows the nearest line above it that both have.
	added := map[string][]entry{}
	above := ""
	for i, label := range theirs.labels {
		if _, shared := ours.at[label]; shared {
			above = label
		} else if entries := merge(label); len(entries) > 0 {
			if i > 0 && theirs.labels[i-1] == "" {
				entries = slices.Insert(entries, 0, entry{text: front.eol})
			}
			added[above] = append(added[above], entries...)
		}
	}
	front.entries = added[""]
	for i, label := range ours.labels {
		if label == "" {
			front.entries = append(front.entries, ours.entries[i])
		} else {
			front.entries = append(append(front.entries, merge(label)...), added[label]...)
		}
	}
	// An indented comment from the top would become part of a value above it.
	underValue := false
	for i, e := range front.entries {
		underValue = underValue || strings.Count(e.text, "\n") > 1
		if remark := strings.TrimSpace(e.text); underValue && strings.HasPrefix(remark, "#") && len(indentOf(e.text)) > len(front.indent) {
			front.entries[i] = front.loose([]string{remark})[0]
		}
	}
	return front
}

// entry merges the three versions of one entry, any of which may be zero.
func (m *merger) entry(front *mapping, base, ours, theirs entry) []entry {
	var kept, other entry
	switch text, ok := pick(base.text, ours.text, theirs.text); {
	case ok && text == ours.text, !ok && ours.name == "" && theirs.name == "":
		kept = ours
	case ok:
		kept = theirs
	case ours.key != "" || theirs.key != "":
		kept, other = ours, theirs
		if slices.Equal(ours.remarks(), base.remarks()) && !slices.Equal(theirs.remarks(), base.remarks()) {
			kept, other = theirs, ours
		}
	default:
		value, ok := pick(base.bare(), ours.bare(), theirs.bare())
		if !ok {
			name := max(ours.name, theirs.name)
			return []entry{{text: withEOL(m.lines(name, toLF(base.text), toLF(ours.text), toLF(theirs.text)), front.eol)}}
		}
		kept, other = ours, theirs
		if value != ours.bare() {
			kept, other = theirs, ours
		}
	}
	known := setOf(append(base.remarks(), kept.remarks()...))
	merged := front.loose(slices.DeleteFunc(other.remarks(), func(remark string) bool { return known[remark] }))
	if kept.text != "" {
		merged = slices.Insert(merged, 0, kept)
	}
	return merged
}

// bare is the text of an unknown key's value, less its comments.
func (e entry) bare() string {
	if e.name == "" {
		return ""
	}
	_, below := e.parts()
	if isBlockHeader(e.headValue()) {
		return ":" + e.headValue() + below
	}
	lines := []string{":" + e.headValue()}
	for line := range strings.Lines(below) {
		if value, _ := cutRemark(line, false); hasContent(line) {
			lines = append(lines, indentOf(line)+value)
		}
	}
	return strings.Join(lines, "\n")
}

// markDisputes puts both sides of each disputed key between conflict markers.
func (m *merger) markDisputes(front *mapping, disputed []task.Key) {
	ours, theirs := outlineOf(m.ours.front), outlineOf(m.theirs.front)
	for _, key := range disputed {
		marked := entry{text: markConflict(ours.get(string(key), *front).text, theirs.get(string(key), *front).text, front.eol)}
		if at := front.index(key); at >= 0 {
			front.entries[at] = marked
		} else {
			front.entries = append(front.entries, marked)
		}
		m.conflicts = append(m.conflicts, string(key))
	}
}
