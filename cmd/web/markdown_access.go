package web

import (
	"github.com/yuin/goldmark/ast"
	extended "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/renderer"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// checkboxes gives a checklist's boxes the name that a screen reader needs.
type checkboxes struct{}

func (checkboxes) RegisterFuncs(r renderer.NodeRendererFuncRegisterer) {
	r.Register(extended.KindTaskCheckBox, func(w util.BufWriter, _ []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		checked := ""
		if node.(*extended.TaskCheckBox).IsChecked {
			checked = `checked="" `
		}
		_, err := w.WriteString(`<input ` + checked + `disabled="" type="checkbox" aria-label="Done"> `)
		return ast.WalkContinue, err
	})
}

// focusableTables lets the keyboard scroll a table that is wider than the page.
type focusableTables struct{}

func (focusableTables) Transform(document *ast.Document, _ text.Reader, _ parser.Context) {
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if entering && node.Kind() == extended.KindTable {
			node.SetAttributeString("tabindex", "0")
		}
		return ast.WalkContinue, nil
	})
}
