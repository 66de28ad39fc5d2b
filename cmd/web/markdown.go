package web

import (
	"html/template"
	"net/url"
	"reflect"
	"slices"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/renderer"
	"github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/util"
)

// mostMarkdown is the longest text that is parsed: some take quadratic time. A longer one is shown as typed.
const mostMarkdown = 32 << 10

// newMarkdown returns the only function that turns task text into markup. It
// has no parser for HTML, which therefore stays text.
func newMarkdown(keepLineEnds bool) func(string) template.HTML {
	without := func(parsers []util.PrioritizedValue, unwanted any) []util.PrioritizedValue {
		return slices.DeleteFunc(parsers, func(p util.PrioritizedValue) bool { return reflect.TypeOf(p.Value) == reflect.TypeOf(unwanted) })
	}
	options := []renderer.Option{renderer.WithNodeRenderers(util.Prioritized(links{}, 0), util.Prioritized(checkboxes{}, 0))}
	if keepLineEnds {
		options = append(options, html.WithHardWraps())
	}
	markdown := goldmark.New(
		goldmark.WithParser(parser.NewParser(
			parser.WithBlockParsers(without(parser.DefaultBlockParsers(), parser.NewHTMLBlockParser())...),
			parser.WithInlineParsers(without(parser.DefaultInlineParsers(), parser.NewRawHTMLParser())...),
			parser.WithParagraphTransformers(parser.DefaultParagraphTransformers()...),
			parser.WithASTTransformers(util.Prioritized(focusableTables{}, 0)),
		)),
		goldmark.WithExtensions(extension.Linkify, extension.Strikethrough, extension.TaskList,
			extension.NewTable(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute))),
		goldmark.WithRendererOptions(options...),
	)
	return func(text string) template.HTML {
		var out strings.Builder
		if len(text) > mostMarkdown || markdown.Convert([]byte(text), &out) != nil {
			return template.HTML(`<pre class="typed">` + template.HTMLEscapeString(text) + "</pre>")
		}
		return template.HTML(out.String())
	}
}

// links renders links, and images as links, so that a page loads nothing that a task names.
type links struct{}

func (links) RegisterFuncs(r renderer.NodeRendererFuncRegisterer) {
	for _, kind := range []ast.NodeKind{ast.KindLink, ast.KindImage, ast.KindAutoLink} {
		r.Register(kind, renderLink)
	}
}

func renderLink(w util.BufWriter, source []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
	if !entering {
		_, err := w.WriteString("</a>")
		return ast.WalkContinue, err
	}
	var target, label string
	switch n := node.(type) {
	case *ast.Link:
		target = string(util.URLEscape(n.Destination, true))
	case *ast.Image:
		target, label = string(util.URLEscape(n.Destination, true)), "Image: "
		if !n.HasChildren() {
			label += target
		}
	case *ast.AutoLink:
		target, label = string(util.URLEscape(n.URL(source), false)), string(n.Label(source))
		if n.AutoLinkType == ast.AutoLinkEmail {
			target = "mailto:" + target
		}
	}
	tag := "<a>"
	if u, err := url.Parse(target); err == nil && slices.Contains([]string{"", "http", "https", "mailto"}, u.Scheme) {
		tag = `<a href="` + template.HTMLEscapeString(target) + `" rel="noreferrer">`
	}
	_, err := w.WriteString(tag + template.HTMLEscapeString(label))
	return ast.WalkContinue, err
}
