package taskfile

import (
	"path"
	"strings"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/parser"

	"taskboard/store/task"
)

// impliedTitle is the title of a file that has no `title`: the first heading of its body, else its name.
func impliedTitle(file, body string) string {
	// On some keyboards the blank after a # easily becomes a no-break space.
	for _, h := range Headings(strings.ReplaceAll(body, "#\u00a0", "# ")) {
		if title := task.Fold(h.Text); title != "" {
			return title
		}
	}
	name := path.Base(file)
	return task.Fold(Text([]byte(strings.TrimSuffix(name, path.Ext(name)))))
}

// Heading is one of a Markdown text, with the byte offsets of its lines.
type Heading struct {
	Level      int
	Text       string
	Start, End int
}

// Headings leaves out whatever stands in code, lists or quotes, and
// several lines above a rule, which are a heading only by accident.
func Headings(markdown string) []Heading {
	var found []Heading
	lineEnd := func(from int) int {
		line, _, _ := strings.Cut(markdown[from:], "\n")
		return from + len(line)
	}
	document := parser.New().Parse([]byte(markdown))
	for node := document.FirstChild(); node != nil; node = node.NextSibling() {
		h, ok := node.(*ast.Heading)
		if !ok || len(h.Source()) != 1 {
			continue
		}
		words := h.Source()[0]
		start, end := strings.LastIndexByte(markdown[:words.Start], '\n')+1, lineEnd(words.Start)
		if underlined := !strings.Contains(markdown[start:words.Start], "#"); underlined {
			end = lineEnd(end + 1)
		}
		found = append(found, Heading{h.Level, markdown[words.Start:words.Stop], start, end})
	}
	return found
}
