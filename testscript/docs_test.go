package testscript

import (
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/parser"

	"taskboard/store/taskfile"
)

func TestDocsLinksResolve(t *testing.T) {
	for _, link := range brokenLinks(t, os.DirFS("..")) {
		t.Error(link)
	}

	t.Run("each kind of broken link is found", func(t *testing.T) {
		got := brokenLinks(t, fstest.MapFS{
			"CHANGELOG.md":     {Data: []byte("[a](docs/a.md#the-board-line) [b](docs/a.md#in-code)")},
			"README.md":        {Data: []byte("[a](docs/a.md) [b](https://example.com/b.md) `[c](c.md)` ![d](docs/d.png)")},
			"cmd/help.go":      {Data: []byte("// See docs/a.md#twice and docs/gone.md.")},
			"cmd/page.html":    {Data: []byte("<p>docs/a.md#gone</p>")},
			"docs/a.md":        {Data: []byte("# The `board` line\n## Twice\n## Twice\n```\n# In code\n```\n[a](#twice-1) [b](#twice-2)")},
			"docs/guides/b.md": {Data: []byte("| [a](../a.md) | [b](../../cmd) |\n|---|---|\n| [c](a.md) | |")},
		})
		want := []string{
			"CHANGELOG.md: docs/a.md#in-code: no such heading",
			"README.md: docs/d.png: no such file",
			"cmd/help.go: docs/gone.md: no such file",
			"cmd/page.html: docs/a.md#gone: no such heading",
			"docs/a.md: #twice-2: no such heading",
			"docs/guides/b.md: a.md: no such file",
		}
		if !slices.Equal(got, want) {
			t.Errorf("got %q\nwant %q", got, want)
		}
	})
}

// brokenLinks checks the manual's relative links, and the pages that the product's source and templates name.
// It leaves out tests, which make up such paths.
func brokenLinks(t *testing.T, project fs.FS) []string {
	t.Helper()
	namedPage := regexp.MustCompile(`\bdocs/[\w/-]+\.md(#[\w-]+)?`)
	var broken []string
	err := fs.WalkDir(project, ".", func(file string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() && entry.Name() == ".git" {
			return fs.SkipDir
		}
		kind := path.Ext(file)
		isPage := file == "README.md" || file == "CHANGELOG.md" || kind == ".md" && strings.HasPrefix(file, "docs/")
		isSource := kind == ".html" || kind == ".go" && !strings.HasSuffix(file, "_test.go")
		if !isPage && !isSource {
			return nil
		}
		text, err := fs.ReadFile(project, file)
		if err != nil {
			return err
		}
		// A source names a page as the README would, from the top of the project.
		from, links := "README.md", namedPage.FindAllString(string(text), -1)
		if isPage {
			from, links = file, markdownLinks(text)
		}
		for _, link := range links {
			fault := whyBroken(project, from, link)
			if fault != "" {
				broken = append(broken, file+": "+link+": "+fault)
			}
		}
		return nil
	})
	noError(t, err)
	return broken
}

// markdownLinks gives the destinations of a page's links and images.
func markdownLinks(page []byte) []string {
	var links []string
	// The walk fails only if this function does.
	_ = ast.Walk(parser.New().Parse(page), func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch n := node.(type) {
		case *ast.Link:
			links = append(links, n.Destination.Value(page))
		case *ast.Image:
			links = append(links, n.Destination.Value(page))
		}
		return ast.WalkContinue, nil
	})
	return links
}

// whyBroken says why a link on the page from leads nowhere. It is "" for one that resolves, and for an absolute URL.
func whyBroken(project fs.FS, from, link string) string {
	to, err := url.Parse(link)
	if err != nil {
		return err.Error()
	}
	if to.IsAbs() {
		return ""
	}
	file := from
	if to.Path != "" {
		file = path.Join(path.Dir(from), to.Path)
	}
	if _, err := fs.Stat(project, file); err != nil {
		return "no such file"
	}
	if to.Fragment == "" {
		return ""
	}
	page, err := fs.ReadFile(project, file)
	if err != nil {
		return err.Error()
	}
	if !slices.Contains(headingAnchors(string(page)), to.Fragment) {
		return "no such heading"
	}
	return ""
}

// headingAnchors names a page's headings as GitHub does.
func headingAnchors(page string) []string {
	punctuation := regexp.MustCompile(`[^\pL\pN _-]`)
	var anchors []string
	for _, heading := range taskfile.Headings(page) {
		name := strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(heading.Text), ""), " ", "-")
		anchor := name
		for n := 1; slices.Contains(anchors, anchor); n++ {
			anchor = fmt.Sprintf("%s-%d", name, n)
		}
		anchors = append(anchors, anchor)
	}
	return anchors
}
