package migrate

import (
	"regexp"
	"slices"
	"strings"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/text"

	"taskboard/store/taskfile"
)

// outline is the structure of a Markdown checklist.
type outline struct {
	title string
	boxes []*box
	// fenced holds the text of each code block.
	fenced []string
}

// part is the stretch of a checklist from one heading to the next.
type part struct {
	// headings lead to it, without the file's title.
	headings []string
	// intro is what stands before its first box.
	intro []string
	// numbered says that one of its boxes has an id.
	numbered bool
}

// box is one checkbox line, with the text below it.
type box struct {
	line, indent       int
	written            string
	mark, id, title    string
	story              string
	optional, parallel bool
	body               []string
	part               *part
	parent             *box
	children           []*box
	item               *item
}

// The patterns are compiled when a checklist is read, not at each start of the program.
const (
	boxPattern = `^[\s\p{Zs}]*(?:[-*+]|\d+[.)])[\s\p{Zs}]+\[(.?)\](\\?\*)?(?:[\s\p{Zs}]+(.*))?$`
	idPattern  = `^[*\x60\[]*(T-?\d+(?:[a-z]|\.\d+)*|\d+(?:\.\d+)+[a-z]?|\d+[a-z]?\.)[*\x60\].:]*(?: [-–—])?(?: |$)`
	tagPattern = `^[*\x60]*\[([Pp]|US\d+)\][*\x60]* ?`
)

// readOutline leaves to goldmark what is a heading, code or a comment. Nesting goes by
// indentation alone, since people's lists seldom line up as CommonMark wants.
func readOutline(markdown string) outline {
	var o outline
	// On some keyboards the blank after a # easily becomes a no-break space.
	markdown = strings.ReplaceAll(markdown, "#\u00a0", "# ")
	boxLine, id, tag := regexp.MustCompile(boxPattern), regexp.MustCompile(idPattern), regexp.MustCompile(tagPattern)
	literal := o.findLiterals(markdown)
	headings := taskfile.Headings(markdown)
	var above []taskfile.Heading
	// open holds the last box and those that it is nested in.
	var open []*box
	current, next, headingEnd := &part{}, 0, -1
	for n, line := range strings.Split(markdown, "\n") {
		start := next
		next += len(line) + 1
		match := boxLine.FindStringSubmatch(line)
		switch {
		case len(headings) > 0 && headings[0].Start <= start:
			h := headings[0]
			headings, headingEnd, open, current = headings[1:], h.End, nil, &part{}
			above = slices.DeleteFunc(above, func(other taskfile.Heading) bool { return other.Level >= h.Level })
			if h.Level == 1 && o.title == "" && o.boxes == nil {
				o.title = oneLine(h.Text)
			} else {
				above = append(above, h)
			}
			for _, h := range above {
				current.headings = append(current.headings, oneLine(h.Text))
			}
		case start < headingEnd, line == "---" && !literal[start]:
		case match != nil && !literal[start]:
			b := &box{line: n + 1, indent: indentOf(line), written: line, mark: match[1], optional: match[2] != "", part: current}
			b.readTitle(oneLine(match[3]), id, tag)
			open = slices.DeleteFunc(open, func(other *box) bool { return other.indent >= b.indent })
			if len(open) > 0 {
				b.parent = open[len(open)-1]
			}
			current.numbered = current.numbered || b.id != ""
			open, o.boxes = append(open, b), append(o.boxes, b)
		case open == nil:
			current.intro = append(current.intro, line)
		default:
			owner := open[len(open)-1]
			for owner.parent != nil && !literal[start] && indentOf(line) > 0 && indentOf(line) <= owner.indent {
				owner = owner.parent
			}
			owner.body = append(owner.body, line)
		}
	}
	return o
}

// findLiterals gives the offsets of the lines in code blocks and comments.
func (o *outline) findLiterals(markdown string) map[int]bool {
	literal, source := map[int]bool{}, []byte(markdown)
	// The walk fails only if this function does.
	_ = ast.Walk(parser.New().Parse(source), func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		var lines []text.Segment
		if html, ok := node.(*ast.HTMLBlock); ok && html.HTMLBlockKind == ast.HTMLBlockKind2 {
			lines = html.Value.Segments()
		}
		if code, ok := node.(*ast.CodeBlock); ok && code.CodeBlockKind == ast.CodeBlockKindFenced {
			lines = code.Value.Segments()
			o.fenced = append(o.fenced, string(code.Value.Bytes(source)))
		}
		for _, line := range lines {
			literal[strings.LastIndexByte(markdown[:line.Start], '\n')+1] = true
		}
		return ast.WalkContinue, nil
	})
	return literal
}

// readTitle takes the id and the tags from the front of a line's words.
func (b *box) readTitle(words string, id, tag *regexp.Regexp) {
	for {
		match := id.FindStringSubmatch(words)
		if match != nil && b.id == "" {
			b.id, words = strings.TrimSuffix(match[1], "."), words[len(match[0]):]
			continue
		}
		match = tag.FindStringSubmatch(words)
		if match == nil {
			break
		}
		words = words[len(match[0]):]
		if strings.EqualFold(match[1], "P") {
			b.parallel = true
		} else {
			b.story = match[1]
		}
	}
	// Bold type may have begun before the id.
	if strings.Count(words, "**") == 1 && strings.HasSuffix(words, "**") && strings.Count(b.written, "**") == 2 {
		words = strings.TrimSuffix(words, "**")
	}
	title, marked := strings.CutSuffix(words, " [P]")
	b.title, b.parallel = title, b.parallel || marked
}

func indentOf(line string) int {
	width := 0
	for _, r := range line {
		switch r {
		case ' ', '\u00a0':
			width++
		case '\t':
			width += 4 - width%4
		default:
			return width
		}
	}
	return 0
}

// dedent joins lines, less the indentation of the first that is not blank.
func dedent(lines []string) string {
	joined := clean(strings.Join(lines, "\n"))
	margin := joined[:len(joined)-len(strings.TrimLeft(joined, " \t"))]
	return strings.ReplaceAll(joined[len(margin):], "\n"+margin, "\n")
}
