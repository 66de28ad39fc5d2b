package web

import (
	"fmt"
	"html/template"
	"net/url"
	"strconv"
	"strings"

	"taskboard/cmd/api"
	"taskboard/store/schedule"
	"taskboard/store/task"
)

// parsePages gives each page's template, which is to be cloned before use.
func parsePages() (map[string]*template.Template, error) {
	functions := template.FuncMap{
		"page": func() *request { return nil }, "prose": newMarkdown(false), "message": newMarkdown(true),
		"words": words, "number": number[int], "tokens": number[int64], "dollars": api.Dollars, "took": took, "quoted": quoted,
		"taskURL": taskURL, "statuses": task.Statuses, "types": task.Types, "line": task.OneLine, "advised": advised,
		"plain": plain, "filePath": filePath, "digest": task.Digest,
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
func words(name any) string {
	text := strings.ReplaceAll(fmt.Sprint(name), "_", " ")
	if text == "" {
		return ""
	}
	return strings.ToUpper(text[:1]) + text[1:]
}

func number[N int | int64](n N) string {
	digits := strconv.FormatInt(int64(n), 10)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

func took(run task.Run) string {
	if run.Outcome == task.Running || run.Outcome == task.Skipped || run.Outcome == task.Missed || run.Ended.Before(run.Started) {
		return ""
	}
	return schedule.FormatDuration(run.Ended.Sub(run.Started))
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
