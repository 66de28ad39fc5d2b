package taskfile

import (
	"slices"
	"strings"

	"taskboard/store/task"
)

// A mapping is YAML cut into its keys by indentation alone. No YAML library
// keeps the bytes, or reads on past one value that a person left unquoted.
type mapping struct {
	entries     []entry
	indent, eol string
}

// An entry is a key with the lines under it or, if it has no name, one blank
// or comment line between keys.
type entry struct {
	name string
	// key is the canonical spelling, or empty if the name is not known.
	key  task.Key
	text string
	// colon is the offset in text just after the name's colon.
	colon int
	line  int
}

// splitMapping cuts text, which begins on the given line, into entries.
func splitMapping(text string, line int, eol string, known func(string) task.Key) (mapping, []*fault) {
	m := mapping{eol: eol, entries: make([]entry, 0, 12)}
	var faults []*fault
	for first := true; text != ""; {
		own, rest := cutLine(text)
		e := entry{text: own, line: line}
		if hasContent(own) {
			indent := indentOf(own)
			if first {
				m.indent, first = indent, false
			}
			e.text = text[:len(own)+extent(rest, len(indent))]
			name, colon := cutName(own, known)
			switch {
			case name == "":
				faults = append(faults, faultf("write `key: value`, indent it under its key, or move it below the closing `---`",
					"%s is not a key with a value", excerpt(strings.TrimSpace(own))).at(line))
			case len(indent) != len(m.indent):
				faults = append(faults, faultf("indent it like the other keys", "%s is not lined up with the key above", excerpt(name)).at(line))
				fallthrough
			default:
				e.name, e.key, e.colon = name, known(name), colon
			}
		}
		m.entries = append(m.entries, e)
		text, line = text[len(e.text):], line+strings.Count(e.text, "\n")
	}
	return m, faults
}

// blockFields gives the keys of a mapping that has one a line, or its first fault.
func blockFields(text string, line int, known func(string) task.Key) ([]entry, *fault) {
	m, faults := splitMapping(text, line, "\n", known)
	if faults != nil {
		return nil, faults[0]
	}
	return slices.DeleteFunc(m.entries, func(f entry) bool { return f.name == "" }), nil
}

// extent is how much of text belongs to a key above it with the given indent.
func extent(text string, indent int) int {
	return extentWith(text, indent, func(content string) bool { return isItem(content) || content[0] == ']' || content[0] == '}' })
}

// itemExtent is how much of text belongs to the item of a list above it, whose dash has the given indent.
func itemExtent(text string, indent int) int {
	return extentWith(text, indent, func(content string) bool { return content[0] == '}' })
}

// extentWith measures the lines that are indented by more than indent, or that go on whatever their indent.
func extentWith(text string, indent int, goesOn func(content string) bool) int {
	end, at := 0, 0
	for line := range strings.Lines(text) {
		at += len(line)
		switch content := strings.TrimSpace(line); {
		case content == "":
		case len(indentOf(line)) > indent, goesOn(content):
			end = at
		case content[0] != '#':
			return end
		}
	}
	return end
}

// cutName finds the name in a `name: value` line and the offset after its
// colon. A known name needs no blank after the colon.
func cutName(line string, known func(string) task.Key) (name string, colon int) {
	start := len(indentOf(line))
	line = line[start:]
	if n := quotedLen(line); n > 0 {
		if gap := indentOf(line[n:]); strings.HasPrefix(line[n+len(gap):], ":") {
			return line[1 : n-1], start + n + len(gap) + 1
		}
		return "", 0
	}
	if line == "" || isItem(line) || strings.ContainsRune("[]{}", rune(line[0])) {
		return "", 0
	}
	first := strings.IndexByte(line, ':')
	for i := max(first, 0); i < len(line); i++ {
		if line[i] == ':' && (i+1 == len(line) || isSpace(line[i+1]) || i == first && known(trimEnd(line[:i])) != "") {
			return trimEnd(line[:i]), start + i + 1
		}
	}
	return "", 0
}

func isSpace(c byte) bool { return c == ' ' || c == '\t' || c == '\r' || c == '\n' }

// hasContent reports whether a line is neither blank nor a YAML comment.
func hasContent(line string) bool {
	content := strings.TrimSpace(line)
	return content != "" && content[0] != '#'
}

// isItem reports whether text, with no indent, begins an item of a block list.
func isItem(text string) bool {
	return strings.HasPrefix(text, "-") && (len(text) == 1 || isSpace(text[1]))
}

// parts gives what follows the colon on the key's line, and the lines below.
func (e entry) parts() (head, below string) {
	head, below = cutLine(e.text[e.colon:])
	return strings.TrimRight(head, "\r\n"), below
}

func (m *mapping) index(key task.Key) int {
	return slices.IndexFunc(m.entries, func(e entry) bool { return e.key == key })
}

func (m *mapping) text() string {
	var b strings.Builder
	for _, e := range m.entries {
		b.WriteString(e.text)
	}
	return b.String()
}
