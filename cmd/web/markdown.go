package web

import (
	"html/template"
	"io"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/extension"
	extended "github.com/yuin/goldmark/v2/extension/ast"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/renderer"
	"github.com/yuin/goldmark/v2/renderer/html"
	"github.com/yuin/goldmark/v2/text"
	"github.com/yuin/goldmark/v2/util"
)

// mostMarkdown is the longest text that is parsed: some take quadratic time. A longer one is shown as typed.
const mostMarkdown = 32 << 10

// newMarkdown returns the only function that turns task text into markup.
func newMarkdown(keepLineEnds bool) func(string) template.HTML {
	link := html.NodeRendererFunc(renderLink)
	options := []html.Option{
		html.WithNodeRenderers(map[ast.NodeKind]html.NodeRenderer{ast.KindLink: link, ast.KindImage: link, ast.KindAutoLink: link}),
		html.WithNodeRendererDecorator(ast.KindParagraph, withCheckbox),
		html.WithExtensions(extension.NewStrikethroughHTMLRenderer(),
			extension.NewTableHTMLRenderer(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute))),
	}
	if keepLineEnds {
		options = append(options, html.WithHardWraps())
	}
	reader, writer := newMarkdownParser(), html.New(options...)
	return func(typed string) template.HTML {
		var out strings.Builder
		source := []byte(typed)
		if len(typed) > mostMarkdown || writer.Render(&out, source, reader.Parse(source)) != nil {
			return template.HTML(`<pre class="typed">` + template.HTMLEscapeString(typed) + "</pre>")
		}
		return template.HTML(out.String())
	}
}

// bareAddress is the host, port and path of a link that is typed without brackets. It ends at a quote, since agents write them in JSON.
const bareAddress = `[\w@:%.+~#=-]+\.[a-z]+(?::\d+)?(?:[/#?][^\s"<>|*\\\x60[:^ascii:]]*)?`

// newMarkdownParser has CommonMark's parsers, in their usual order, except the two for HTML, which therefore stays text.
func newMarkdownParser() parser.Parser {
	return parser.New(
		parser.WithDefaultParsers(false),
		parser.WithBlockParsers(
			util.Prioritized(parser.NewSetextHeadingParser(), 100),
			util.Prioritized(parser.NewThematicBreakParser(), 200),
			util.Prioritized(parser.NewListParser(), 300),
			util.Prioritized(parser.NewListItemParser(), 400),
			util.Prioritized(parser.NewCodeBlockParser(), 500),
			util.Prioritized(parser.NewATXHeadingParser(), 600),
			util.Prioritized(parser.NewFencedCodeBlockParser(), 700),
			util.Prioritized(parser.NewBlockquoteParser(), 800),
			util.Prioritized(parser.NewParagraphParser(), 1000),
		),
		parser.WithInlineParsers(
			util.Prioritized(parser.NewCodeSpanParser(), 100),
			util.Prioritized(parser.NewLinkParser(), 200),
			util.Prioritized(parser.NewAutoLinkParser(), 300),
			util.Prioritized(parser.NewEmphasisParser(), 500),
		),
		parser.WithParagraphTransformers(util.Prioritized(parser.LinkReferenceParagraphTransformer, 100)),
		parser.WithASTTransformers(util.Prioritized[parser.ASTTransformer](focusableTables{}, 0)),
		parser.WithExtensions(extension.NewTableParser(), extension.NewStrikethroughParser(), extension.NewTaskListItemParser(),
			extension.NewLinkifyParser(
				extension.WithURLRegexp(regexp.MustCompile(`^(?:https?|ftp)://`+bareAddress)),
				extension.WithWWWRegexp(regexp.MustCompile(`^www\.`+bareAddress)),
			)),
	)
}

// renderLink renders links, and images as links, so that a page loads nothing that a task names.
func renderLink(w io.Writer, source []byte, node ast.Node, entering bool, _ renderer.Context) (ast.WalkStatus, error) {
	if !entering {
		_, err := io.WriteString(w, "</a>")
		return ast.WalkContinue, err
	}
	// URLEscape writes for HTML too, which is done below for the whole address.
	escaped := func(destination string) string {
		return strings.ReplaceAll(string(util.URLEscape([]byte(destination))), "&amp;", "&")
	}
	var target, label string
	switch n := node.(type) {
	case *ast.Link:
		target = escaped(n.Destination.Value(source))
	case *ast.Image:
		target, label = escaped(n.Destination.Value(source)), "Image: "
		if !n.HasChildren() {
			label += target
		}
	case *ast.AutoLink:
		target, label = escaped(n.Destination.Value(source)), n.Label.Value(source)
	}
	tag := "<a>"
	if u, err := url.Parse(target); err == nil && slices.Contains([]string{"", "http", "https", "mailto"}, u.Scheme) {
		tag = `<a href="` + template.HTMLEscapeString(target) + `" rel="noreferrer">`
	}
	_, err := io.WriteString(w, tag+template.HTMLEscapeString(label))
	return ast.WalkContinue, err
}

// withCheckbox opens a checklist's item with its box, which has the name that a screen reader needs.
func withCheckbox(paragraph html.NodeRenderer) html.NodeRenderer {
	return html.NodeRendererFunc(func(w io.Writer, source []byte, node ast.Node, entering bool, c renderer.Context) (ast.WalkStatus, error) {
		next, err := paragraph.Render(w, source, node, entering, c)
		status, isItem := extension.TaskStatusOf(node.Parent())
		if err != nil || !entering || !isItem || node.PreviousSibling() != nil {
			return next, err
		}
		checked := ""
		if status == extension.TaskStatusCompleted {
			checked = `checked="" `
		}
		_, err = io.WriteString(w, `<input `+checked+`disabled="" type="checkbox" aria-label="Done"> `)
		return next, err
	})
}

// focusableTables lets the keyboard scroll a table that is wider than the page.
type focusableTables struct{}

func (focusableTables) Transform(document *ast.Document, _ text.Reader, _ parser.Context) {
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if entering && node.Kind() == extended.KindTable {
			node.SetAttribute("tabindex", text.NewMultiLineValueFromString("0", text.IdentityDecoder))
		}
		return ast.WalkContinue, nil
	})
}
