package taskfile

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"taskboard/store/task"
)

// A stepItem is the text of one step.
type stepItem struct {
	// lead is the blank and comment lines above it.
	lead string
	// text has a blank in place of its dash, which stood after margin.
	text, margin string
	line         int
}

const stepsExample = "write one `- title` or `- {title: ..., assignee: ...}` a line"

func tooManySteps() *fault {
	return faultf("divide it into several plans", "a plan has at most %d steps", task.MostSteps)
}

// stepItems cuts `[a, {b}]`, or one `- a` after the other, into its items.
func (e entry) stepItems() ([]stepItem, *fault) {
	if e.isBlockList() {
		return e.dashedItems()
	}
	text := withoutRemarks(e.text[e.colon:])
	if value, bad := readScalar(strings.TrimSpace(text)); value == "" {
		return nil, bad
	}
	pieces, bad := cutFlow(text, e.line, '[', ']')
	if len(pieces) > task.MostSteps {
		return nil, tooManySteps().at(pieces[task.MostSteps].line)
	}
	return pieces, bad
}

func (e entry) dashedItems() ([]stepItem, *fault) {
	var items []stepItem
	_, below := e.parts()
	margin, lead := "", 0
	for at, line := 0, e.line+1; at < len(below); {
		own, rest := cutLine(below[at:])
		if !hasContent(own) {
			at, line = at+len(own), line+1
			continue
		}
		if items == nil {
			margin = indentOf(own)
		}
		switch {
		case len(indentOf(own)) != len(margin) || !isItem(own[len(margin):]):
			return nil, faultf("begin each step with `- `, and indent its other keys below the first", "%s is not lined up with the steps above", excerpt(strings.TrimSpace(own))).at(line)
		case len(items) == task.MostSteps:
			return nil, tooManySteps().at(line)
		}
		text := below[at : at+len(own)+itemExtent(rest, len(margin))]
		items = append(items, stepItem{below[lead:at], margin + " " + text[len(margin)+1:], margin, line})
		at, line = at+len(text), line+strings.Count(text, "\n")
		lead = at
	}
	return items, nil
}

// withoutRemarks keeps the lines of text and drops their YAML comments.
func withoutRemarks(text string) string {
	var b strings.Builder
	for line := range strings.Lines(text) {
		if value, _ := cutRemark(line, true); hasContent(line) {
			// After a bracket, any # begins a comment.
			if strict, _ := cutRemark(line, false); strings.TrimRight(strict, "]},") != strict {
				value = strict
			}
			b.WriteString(value)
		}
		b.WriteByte('\n')
	}
	return b.String()
}

// cutFlow takes text, which begins on the given line, out of its brackets and
// splits it at the commas that are in no quotes or inner brackets.
func cutFlow(text string, line int, open, shut byte) ([]stepItem, *fault) {
	start := len(indentOf(text))
	line += strings.Count(text[:start], "\n")
	text = strings.TrimSpace(text)
	if text[0] != open {
		return nil, faultf(stepsExample, "steps must be a list, not %s", excerpt(text)).at(line)
	}
	var pieces []stepItem
	first, depth, from := line, 0, 1
	for i := range outsideQuotes(text) {
		switch text[i] {
		case '[', '{':
			depth++
		case ']', '}':
			depth--
		}
		if depth > 1 || depth == 1 && text[i] != ',' {
			continue
		}
		piece := text[from:i]
		if !isBlank(piece) {
			pieces = append(pieces, stepItem{text: piece[strings.LastIndexByte(indentOf(piece), '\n')+1:], line: line + strings.Count(indentOf(piece), "\n")})
		}
		from, line = i+1, line+strings.Count(piece, "\n")
		if depth == 0 && (text[i] != shut || from < len(text)) {
			return nil, faultf("put a text with brackets in quotes", "unexpected %s", excerpt(text[i:])).at(line)
		}
	}
	if depth > 0 {
		return nil, faultf("end it with "+string(shut), "the %c is not closed", open).at(first)
	}
	return pieces, nil
}

// fields gives a step's keys. A text alone is its title.
func (it stepItem) fields() ([]entry, *fault) {
	lines := entry{text: "\n" + it.text, line: it.line - 1}.contentBelow()
	if lines == nil {
		return nil, nil
	}
	first := strings.TrimSpace(lines[0].text)
	name, _ := cutName(first, stepKey)
	initial, _ := utf8.DecodeRuneInString(name)
	// "Part 1: fetch" and "Fix: the build" are texts, where "titel: x" is a slip.
	isSentence := len(lines) == 1 && stepKey(name) == "" && (!unicode.IsLower(initial) || strings.Contains(name, " "))
	switch {
	case first[0] == '{':
		return it.flowFields()
	case name == "" && len(lines) > 1 && isItem(strings.TrimSpace(lines[1].text)):
		return nil, faultf("line it up with the other steps", "a list is indented under %s", excerpt(first)).at(lines[1].line)
	case name == "" || isSentence:
		return []entry{{name: string(keyTitle), key: keyTitle, text: " " + strings.TrimSpace(it.text) + "\n", line: lines[0].line}}, nil
	}
	return blockFields(it.text, it.line, stepKey)
}

func (it stepItem) flowFields() ([]entry, *fault) {
	pieces, bad := cutFlow(withoutRemarks(it.text), it.line, '{', '}')
	var fields []entry
	for _, piece := range pieces {
		text := strings.TrimSpace(strings.ReplaceAll(piece.text, "\n", " "))
		switch name, colon := cutName(text, stepKey); {
		case name != "":
			fields = append(fields, entry{name: name, key: stepKey(name), text: text, colon: colon, line: piece.line})
		case fields == nil || stepKey(text) != "" || !isProse(fields[len(fields)-1].key) || len(fields[len(fields)-1].text) > maxFrontmatter:
			return nil, faultf("write `key: value`, and a list in brackets", "%s is not a key with a value", excerpt(text)).at(piece.line)
		default: // a comma in an unquoted text
			fields[len(fields)-1].text += "," + trimEnd(strings.ReplaceAll(piece.text, "\n", " "))
		}
	}
	return fields, bad
}
