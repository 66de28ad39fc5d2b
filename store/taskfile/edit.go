package taskfile

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"taskboard/store/task"
)

// putSpec writes one key of a definition, or removes it if it has its default.
// Type and priority stay, since every file that the board makes has them.
func (m *mapping) putSpec(key task.Key, s task.Spec) {
	text := Show(s, key)
	if text == Show(task.Defaults(), key) && key != keyType && key != keyPriority {
		m.remove(key)
		return
	}
	switch fieldOf(key).Shape {
	case Schedule:
		m.putWhen(s.When)
	case Steps:
		m.putSteps(s)
	case List:
		m.putList(key, itemsOf(s, key))
	case Line, Paragraphs:
		m.putText(key, text)
	default:
		m.put(key, text)
	}
}

// putState writes whichever of status, reason and marks differ from old.
func (m *mapping) putState(old, f File) {
	if f.Status != old.Status {
		m.putText(keyStatus, string(f.Status))
	}
	if tidy(f.Reason) != old.Reason {
		m.putText(keyReason, f.Reason)
	}
	if f.Marks != old.Marks && f.Marks != (task.Marks{}) {
		m.put(keyBoard, f.Marks.String())
	}
}

// putText writes any text. Empty text removes the key.
func (m *mapping) putText(key task.Key, text string) {
	text = tidy(text)
	value := writeScalar(text)
	switch at := m.index(key); {
	case text == "":
		m.remove(key)
		return
	case key == keyInput:
		value = strconv.Quote(text) // so that no line of data from outside is a line of the file
	case isProse(key) && fitsBlock(text) && !strings.Contains(m.indent, "\t"):
		m.put(key, "|", strings.Split(text, "\n")...)
		return
	case at >= 0 && isProse(key):
		// After unquoted prose a comment such as #x would become part of it.
		if _, remark := cutRemark(" "+value+m.entries[at].remark(), true); remark != m.entries[at].remark() {
			value = strconv.Quote(text)
		}
	}
	m.put(key, value)
}

// putList writes a list, one item a line if that is how it stands.
func (m *mapping) putList(key task.Key, items []string) {
	values := make([]string, len(items))
	for i, item := range items {
		values[i] = writeScalar(tidy(item))
		if strings.Contains(item, ",") {
			values[i] = strconv.Quote(tidy(item))
		}
	}
	at := m.index(key)
	if at < 0 || !m.entries[at].isBlockList() {
		m.put(key, "["+strings.Join(values, ", ")+"]")
		return
	}
	e := &m.entries[at]
	margin := indentOf(e.contentBelow()[0].text)
	_, below := e.parts()
	var text strings.Builder
	text.WriteString(strings.TrimSuffix(e.text, below))
	next := 0
	addUpTo := func(end int) {
		for ; next < end; next++ {
			text.WriteString(margin + "- " + values[next] + m.eol)
		}
	}
	for line := range strings.Lines(below) {
		value, remark := cutRemark(line, false)
		item, _ := readScalar(strings.TrimSpace(strings.TrimPrefix(value, "-")))
		if i := slices.Index(items[next:], item); !hasContent(line) {
			text.WriteString(line)
		} else if i >= 0 {
			addUpTo(next + i)
			text.WriteString(line)
			next++
		} else if remark != "" {
			text.WriteString(margin + strings.TrimSpace(remark) + m.eol)
		}
	}
	addUpTo(len(items))
	e.text = text.String()
}

// put gives a key a value on its own line and any lines indented below it. The
// key keeps its spelling, its place and its YAML comments.
func (m *mapping) put(key task.Key, value string, below ...string) {
	at := m.index(key)
	if at < 0 {
		at = m.insert(key)
	}
	e := &m.entries[at]
	head, oldBelow := e.parts()
	first, _ := cutLine(e.text)
	if value != "" {
		gap := head[:len(head)-len(strings.TrimLeft(head, " \t"))]
		if gap == "" || e.headValue() == "" {
			gap = " "
		}
		value = gap + value
	}
	var text strings.Builder
	text.WriteString(e.text[:e.colon] + value + e.remark() + eolOf(first))
	for _, line := range below {
		if line != "" {
			text.WriteString(m.indent + "  " + line)
		}
		text.WriteString(m.eol)
	}
	var displaced []string
	if below == nil && e.contentBelow() == nil && !isBlockHeader(e.headValue()) {
		text.WriteString(oldBelow)
	} else {
		displaced = e.remarksBelow()
	}
	e.text = text.String()
	m.entries = slices.Insert(m.entries, at+1, m.loose(displaced)...)
}

// insert adds a key with no value and gives its index. The id goes first, the
// definition before the state, and `board` last after a blank line: git sees a
// conflict in changes to lines that touch.
func (m *mapping) insert(key task.Key) int {
	after := func(wanted func(entry) bool) int {
		for i, e := range slices.Backward(m.entries) {
			if e.name != "" && wanted(e) {
				return i + 1
			}
		}
		return 0
	}
	added := []entry{{name: string(key), key: key, text: m.indent + string(key) + ":" + m.eol, colon: len(m.indent) + len(key) + 1}}
	at := after(func(e entry) bool { return !isState(e.key) })
	switch key {
	case keyID:
		at = 0
	case keyReason:
		at = cmp.Or(m.index(keyStatus)+1, at)
	case keyBoard:
		at = len(m.entries)
	}
	if (key == keyBoard || key == keyStatus) && at > 0 && !isBlank(m.entries[at-1].text) {
		added = slices.Insert(added, 0, entry{text: m.eol})
	}
	m.entries = slices.Insert(m.entries, at, added...)
	return at + len(added) - 1
}

// remove takes a key out and leaves its YAML comments.
func (m *mapping) remove(key task.Key) {
	if at := m.index(key); at >= 0 {
		m.entries = slices.Replace(m.entries, at, at+1, m.loose(m.entries[at].remarks())...)
	}
}

func (m *mapping) loose(remarks []string) []entry {
	entries := make([]entry, len(remarks))
	for i, remark := range remarks {
		entries[i].text = m.indent + remark + m.eol
	}
	return entries
}

// scalar gives a key's value, or "" if it has none that is a scalar.
func (m *mapping) scalar(key task.Key) string {
	at := m.index(key)
	if at < 0 {
		return ""
	}
	text, _ := m.entries[at].scalar()
	return text
}

// remark is the YAML comment on the key's own line, with the blanks before it.
func (e entry) remark() string {
	head, _ := e.parts()
	_, remark := cutRemark(head, isProse(e.key))
	return remark
}

// remarks lists all the entry's YAML comments.
func (e entry) remarks() []string {
	if remark := strings.TrimSpace(e.remark()); remark != "" {
		return append([]string{remark}, e.remarksBelow()...)
	}
	return e.remarksBelow()
}

func (e entry) remarksBelow() []string {
	if isBlockHeader(e.headValue()) {
		return nil
	}
	var remarks []string
	_, below := e.parts()
	if e.key == keySteps {
		below = withoutBlockScalars(below)
	}
	for line := range strings.Lines(below) {
		_, remark := cutRemark(line, isProse(e.key) || e.key == keySteps)
		if !hasContent(line) {
			remark = line
		}
		if !isBlank(remark) {
			remarks = append(remarks, strings.TrimSpace(remark))
		}
	}
	return remarks
}
