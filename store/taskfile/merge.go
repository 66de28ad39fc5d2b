package taskfile

import (
	"bytes"
	"slices"
	"strings"

	"taskboard/store/task"
)

// MergeText merges three texts line by line, as git merge-file does. If the
// merge is not clean, the result has conflict markers.
type MergeText func(base, ours, theirs []byte) (merged []byte, clean bool)

// mergeContent combines two versions of a task file that both descend from base,
// which is empty if both added the task. The result keeps the bytes of ours
// wherever theirs changed nothing, and means the same if the sides are swapped.
//
// Keys merge one by one, and `labels` and `blocked_by` as sets. State never
// conflicts: the later marks win, and a typed status that the other side has
// not overtaken with a new round stays a request. Comments are united by id.
//
// Conflicts names the keys, "body" or "comments" that both sides changed in
// different ways, and merged then has both between conflict markers. It names
// "file" if a version has a fault and the whole text does not merge, or if
// changes that are each valid give a fault together and no key is to blame.
func mergeContent(base, ours, theirs []byte, c Context, text MergeText) (merged []byte, conflicts []string) {
	switch {
	case bytes.Equal(ours, theirs), bytes.Equal(base, theirs):
		return ours, nil
	case bytes.Equal(base, ours):
		return theirs, nil
	}
	m := merger{context: c, text: text, added: len(base) == 0}
	valid := m.ours.load(ours, c) && m.theirs.load(theirs, c)
	if m.added {
		m.base = version{&document{}, newReader("", c).File}
	} else {
		valid = valid && m.base.load(base, c)
	}
	if !valid {
		merged, clean := text(base, ours, theirs)
		switch {
		case clean:
			return merged, nil
		case !bytes.Contains(merged, []byte(oursMarker)):
			return wholeConflict(ours, theirs)
		}
		return merged, []string{"file"}
	}
	merged, conflicts = m.run()
	if conflicts != nil {
		return merged, conflicts
	}
	if _, problems := Parse("", merged, c); problems.Faults() == nil {
		return merged, nil
	}
	// Changes that are each valid break a rule or a limit together.
	m.strict = true
	merged, conflicts = m.run()
	if conflicts != nil {
		return merged, conflicts
	}
	return wholeConflict(ours, theirs)
}

type version struct {
	*document
	File
}

func (v *version) load(data []byte, c Context) bool {
	var problems task.Problems
	v.document, v.File, problems = load("", data, c)
	return problems.Faults() == nil
}

type merger struct {
	base, ours, theirs version
	context            Context
	text               MergeText
	// added is set if there is no base.
	added bool
	// strict makes a conflict of every key in which the sides differ.
	strict    bool
	conflicts []string
}

func (m merger) run() ([]byte, []string) {
	d := *m.ours.document
	want, disputed := m.definition()
	m.state(&want)
	d.front = m.entries(disputed)

	now := d.read(m.context)
	want.Spec.Body = now.Spec.Body
	if want.ID != now.ID {
		d.front.putText(keyID, string(want.ID))
	}
	d.putDefinition(now.Spec, want.Spec, m.context)
	d.front.putState(now, want)
	m.markDisputes(&d.front, disputed)

	m.blocks(&d)
	if want.Spec.When.Recurring() {
		d.dropSurplus()
	}
	m.body(&d)
	return d.bytes(), m.conflicts
}

// pick makes the three-way choice, and reports false if both sides changed the
// value in different ways.
func pick[Value comparable](base, ours, theirs Value) (Value, bool) {
	if ours == base {
		return theirs, true
	}
	return ours, theirs == base || theirs == ours
}

func (m *merger) body(d *document) {
	base, ours, theirs := m.base.Spec.Body, m.ours.Spec.Body, m.theirs.Spec.Body
	switch body, ok := pick(base, ours, theirs); {
	case !ok:
		d.setBody(m.lines("body", escape(base), escape(ours), escape(theirs)))
	case body != ours:
		d.setBody(escape(body))
	}
}

// lines merges three texts that end in a line end, and records a conflict.
func (m *merger) lines(name, base, ours, theirs string) string {
	merged, clean := m.text([]byte(base), []byte(ours), []byte(theirs))
	if clean {
		return string(merged)
	}
	if !slices.Contains(m.conflicts, name) {
		m.conflicts = append(m.conflicts, name)
	}
	if !bytes.Contains(merged, []byte(oursMarker)) {
		return markConflict(ours, theirs, "\n")
	}
	return string(merged)
}

func markConflict(ours, theirs, eol string) string {
	ended := func(text string) string {
		if text == "" || strings.HasSuffix(text, "\n") {
			return text
		}
		return text + eol
	}
	return oursMarker + " ours" + eol + ended(ours) + middleMarker + eol + ended(theirs) + theirsMarker + " theirs" + eol
}

func wholeConflict(ours, theirs []byte) ([]byte, []string) {
	return []byte(markConflict(toUTF8(ours), toUTF8(theirs), "\n")), []string{"file"}
}
