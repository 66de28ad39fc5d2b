package taskfile

import (
	"errors"
	"strings"

	"go.yaml.in/yaml/v4"

	"taskboard/store/task"
)

// isProse reports whether a key holds free text, in which YAML's punctuation
// is taken as typed.
func isProse(key task.Key) bool {
	return key == keyTitle || key == keyReason || fieldOf(key).Shape == Paragraphs
}

// headValue is the value on the key's own line, without its comment.
func (e entry) headValue() string {
	head, _ := e.parts()
	value, _ := cutRemark(head, isProse(e.key))
	return value
}

// contentBelow gives the lines under the key, less blank and comment lines.
func (e entry) contentBelow() []entry {
	var lines []entry
	_, below := e.parts()
	n := e.line
	for line := range strings.Lines(below) {
		n++
		if hasContent(line) {
			lines = append(lines, entry{text: line, line: n})
		}
	}
	return lines
}

// joined is the whole value on one line, without comments.
func (e entry) joined() string {
	values := []string{e.headValue()}
	for _, l := range e.contentBelow() {
		value, _ := cutRemark(l.text, false)
		values = append(values, value)
	}
	return strings.TrimSpace(strings.Join(values, " "))
}

// scalar reads a single value. A list of one counts as its item.
func (e entry) scalar() (string, *fault) {
	value, below := e.headValue(), e.contentBelow()
	start := value
	if value == "" && below != nil {
		start = strings.TrimSpace(below[0].text)
	}
	switch {
	case isBlockHeader(value), below != nil && (start[0] == '"' || start[0] == '\'') && !isItem(start):
		node, bad := e.node()
		if bad != nil {
			return "", bad
		}
		if node.Kind == yaml.ScalarNode {
			return node.Value, nil
		}
	case isProse(e.key) && below != nil:
		return e.looseProse(value, below)
	case e.key == keyTitle && !isQuoted(value):
		return value, nil
	case below == nil && (isProse(e.key) || !strings.HasPrefix(value, "[")):
		return readScalar(value)
	default:
		items, bad := e.list()
		if bad != nil || len(items) == 0 {
			return "", bad
		}
		if len(items) == 1 {
			return items[0], nil
		}
	}
	return "", faultf("give one value", "%s has several values", e.name)
}

// looseProse reads free text that goes on below its key with no | or quotes.
// A list is kept line by line; other lines are folded as YAML folds them.
func (e entry) looseProse(head string, below []entry) (string, *fault) {
	isList := head == "" && isItem(strings.TrimSpace(below[0].text))
	margin := indentOf(below[0].text)
	var text strings.Builder
	text.WriteString(head)
	for i, l := range below {
		name, _ := cutName(l.text, frontKey)
		key := frontKey(name)
		if key != "" && !isFormat2(key) || head != "" && isName(name, "_-") {
			return "", e.swallowed(name).at(l.line)
		}
		value, _ := cutRemark(l.text, true)
		switch {
		case isList:
			text.WriteString("\n" + strings.TrimPrefix(indentOf(l.text), margin))
		case i > 0 && l.line > below[i-1].line+1:
			text.WriteString("\n")
		case text.Len() > 0:
			text.WriteString(" ")
		}
		text.WriteString(value)
	}
	return text.String(), nil
}

func (e entry) swallowed(name string) *fault {
	return faultf("line it up with the other keys", "%s is indented under %s", excerpt(name), excerpt(e.name))
}

// list reads `[a, b]`, `a, b`, `a`, or one `- a` a line.
func (e entry) list() ([]string, *fault) {
	var values []string
	if isBlockHeader(e.headValue()) {
		text, bad := e.scalar()
		return strings.Split(strings.TrimSpace(text), "\n"), bad
	}
	isBlock := e.isBlockList()
	for _, l := range e.contentBelow() {
		if name, _ := cutName(l.text, frontKey); name != "" {
			return nil, e.swallowed(name).at(l.line)
		}
		value, _ := cutRemark(l.text, false)
		if isItem(value) != isBlock {
			return nil, faultf("write either `[a, b]` or one `- a` a line", "the list under %s is written in two ways", e.name).at(l.line)
		}
		values = append(values, strings.TrimPrefix(value, "-"))
	}
	if !isBlock {
		inner, bad := e.unbracket(e.joined(), "[", "]")
		if bad != nil {
			return nil, bad
		}
		values = cutCommas(inner)
	}
	var items []string
	for _, value := range values {
		item, bad := readScalar(strings.TrimSpace(value))
		if bad != nil {
			return nil, bad
		}
		if item != "" {
			items = append(items, item)
		}
	}
	return items, nil
}

func (e entry) isBlockList() bool {
	below := e.contentBelow()
	return e.headValue() == "" && below != nil && isItem(strings.TrimSpace(below[0].text))
}

// unbracket takes a flat list or mapping out of its brackets, if it has any.
func (e entry) unbracket(value, open, shut string) (string, *fault) {
	inner, opened := strings.CutPrefix(value, open)
	if opened {
		var closed bool
		inner, closed = strings.CutSuffix(inner, shut)
		if !closed {
			return "", faultf("end the value with "+shut, "the %s after %s is not closed", open, e.name)
		}
	}
	for i := range outsideQuotes(inner) {
		if strings.IndexByte("[]{}", inner[i]) >= 0 {
			return "", faultf("remove the brackets, or put the text in quotes", "%s has an unexpected %c", e.name, inner[i])
		}
	}
	return inner, nil
}

// fields reads a flat mapping, in braces or one key a line. The example shows
// a person who wrote something else what is wanted.
func (e entry) fields(known func(string) task.Key, example string) ([]entry, *fault) {
	value := e.joined()
	if e.isBlockMapping() {
		_, below := e.parts()
		return blockFields(below, e.line+1, known)
	}
	notMapping := func() *fault { return faultf("write "+example, "%s cannot be %s", e.name, excerpt(value)) }
	if !strings.HasPrefix(value, "{") {
		if text, bad := readScalar(value); text == "" {
			return nil, bad
		}
		return nil, notMapping()
	}
	inner, bad := e.unbracket(value, "{", "}")
	if bad != nil {
		return nil, bad
	}
	fields := make([]entry, 0, 8)
	start, end := 0, -1
	for _, piece := range cutCommas(inner) {
		end += len(piece) + 1
		switch name, colon := cutName(piece, known); {
		case name != "":
			start = end - len(piece)
			fields = append(fields, entry{name: name, key: known(name), text: piece, colon: colon, line: e.line})
		case isBlank(piece):
		case len(fields) == 0:
			return nil, notMapping()
		default: // a comma in an unquoted cron line
			fields[len(fields)-1].text = inner[start:end]
		}
	}
	return fields, nil
}

func (e entry) isBlockMapping() bool {
	below := e.contentBelow()
	if below == nil || e.headValue() != "" {
		return false
	}
	name, _ := cutName(below[0].text, func(string) task.Key { return "any" })
	return name != ""
}

// node reads the value as strict YAML.
func (e entry) node() (*yaml.Node, *fault) {
	const fix = "indent with spaces, and put text in quotes or in an indented block after `|`"
	var doc yaml.Node
	margin := strings.Repeat(" ", len(indentOf(e.text)))
	if err := yaml.Load([]byte(margin+"key: "+e.text[e.colon:]), &doc); err != nil {
		message, line := err.Error(), 0
		if where, ok := errors.AsType[*yaml.LoadError](err); ok {
			message, line = where.Message, min(max(where.Mark.Line, 1), strings.Count(e.text, "\n"))-1
		}
		if strings.Contains(message, "unknown anchor") {
			return nil, aliasFault().at(e.line + line)
		}
		return nil, faultf(fix, "the value of %s is not valid YAML: %s", excerpt(e.name), message).at(e.line + line)
	}
	if len(doc.Content) != 1 || len(doc.Content[0].Content) != 2 {
		return nil, faultf(fix, "the value of %s holds a stray line break", excerpt(e.name))
	}
	if anchor := findAnchor(&doc); anchor != nil {
		return nil, aliasFault().at(e.line + anchor.Line - 1)
	}
	return doc.Content[0].Content[1], nil
}

func findAnchor(node *yaml.Node) *yaml.Node {
	if node.Anchor != "" || node.Kind == yaml.AliasNode {
		return node
	}
	for _, child := range node.Content {
		if found := findAnchor(child); found != nil {
			return found
		}
	}
	return nil
}

// checkUnknown looks at a value that the board does not use. On one line it
// may be anything but an alias; broken YAML over several lines may have
// swallowed a key that matters.
func (e entry) checkUnknown() *fault {
	value := e.headValue()
	if e.contentBelow() != nil {
		_, bad := e.node()
		return bad
	}
	if strings.ContainsAny(value, "*&") && strings.ContainsAny(value[:1], "[{") {
		if _, bad := e.node(); bad != nil && bad.cause == aliasFault().cause {
			return bad
		}
	}
	_, bad := readScalar(value)
	return bad
}
