package web

import (
	"fmt"
	"html/template"
	"net/url"
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"taskboard/store/task"
)

// parsePages gives each page's template, which is to be cloned before use.
func parsePages() (map[string]*template.Template, error) {
	functions := template.FuncMap{
		"page": func() *request { return nil }, "prose": newMarkdown(false), "message": newMarkdown(true),
		"words": words, "number": number[int], "tokens": number[int64], "dollars": task.Dollars, "took": took, "quoted": quoted,
		"taskURL": taskURL, "statuses": task.Statuses, "types": task.Types, "line": task.OneLine, "advised": advised,
		"plain": plain, "counted": counted, "plural": task.Plural, "digest": task.Digest,
	}
	pages := map[string]*template.Template{}
	for _, name := range []string{"now", "plans", "board", "inbox", "task", "run", "diff", "editor", "graph", "schedule", "runs", "error"} {
		page, err := template.New("layout.html").Funcs(functions).ParseFS(files, "templates/layout.html", "templates/parts.html", "templates/plan_parts.html", "templates/"+name+".html")
		if err != nil {
			return nil, err
		}
		pages[name] = page
	}
	return pages, nil
}

func taskURL(id task.ID) string { return "/tasks/" + url.PathEscape(string(id)) }

// words turns a name such as in_progress into "In progress".
func words(name any) string { return capitalized(strings.ReplaceAll(fmt.Sprint(name), "_", " ")) }

// capitalized is for the board's own words, which start with an ASCII character.
func capitalized(text string) string {
	first := min(len(text), 1)
	return strings.ToUpper(text[:first]) + text[first:]
}

func counted(n int, noun string) string { return number(n) + " " + task.Plural(n, noun) }

func number[N int | int64](n N) string {
	digits := strconv.FormatInt(int64(n), 10)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

type phrase struct {
	Text string
	Code bool
}

// quoted splits one of the board's messages at its backquotes, so that commands can be set as code.
func quoted(text string) (parts []phrase) {
	pieces := strings.Split(text, "`")
	if len(pieces)%2 == 0 {
		pieces = []string{text}
	}
	for i, piece := range pieces {
		parts = append(parts, phrase{piece, i%2 == 1})
	}
	return parts
}

// plain is a program's output without what only a terminal would understand.
func plain(text string) string {
	return visible(strings.TrimRight(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(ansi.Strip(text)), "\n"))
}

// visible spells out the characters that would hide or reorder text.
func visible(text string) string {
	if !strings.ContainsFunc(text, task.Hides) {
		return strings.ToValidUTF8(text, "\uFFFD")
	}
	var out strings.Builder
	for _, r := range text {
		switch {
		case !task.Hides(r):
			out.WriteRune(r)
		case r < ' ':
			out.WriteRune('␀' + r)
		default:
			fmt.Fprintf(&out, "⟨%U⟩", r)
		}
	}
	return out.String()
}
