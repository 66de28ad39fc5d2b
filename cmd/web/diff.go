package web

import (
	"fmt"
	"iter"
	"net/url"
	"strconv"
	"strings"
	"unicode/utf8"

	"taskboard/cmd/api"
	"taskboard/store/task"
)

const (
	// A page has about pageRows rows of a diff, of which a file among others gets fileRows. Its heading counts as headingRows.
	pageRows    = 1500
	fileRows    = 400
	headingRows = 10
	// rowBytes is the most of one line in a row. The rest goes on in the next.
	rowBytes = 1000
	// listedFiles is the length of a page of the list of files.
	listedFiles = 500
)

// diffRow is a line of a patch. Number is its place in the new file or, if it was deleted, in the old.
type diffRow struct{ Class, Number, Text string }

type diffFile struct {
	api.DiffFile
	Rows []diffRow
	// More says that its own page has more rows.
	More bool
}

type diffData struct {
	api.Review
	Task task.Task
	// Result is what the agent said of its work.
	Result string
	// Alone says that one file is shown, and Listed that only their names are.
	Alone, Listed bool
	Shown         []diffFile
	Pager         pager
	// Overtaken says that the reader came from a page of another commit than the one that now waits for a decision.
	Overtaken bool
}

// Link is an address within the review. It names the commit, so that nobody reads half of one and approves another.
func (d diffData) Link(key, value string) string {
	query := url.Values{}
	if key != "" {
		query.Set(key, value)
	}
	return d.link(query)
}

func (d diffData) link(query url.Values) string {
	if d.State == api.DiffWaiting {
		query.Set("commit", d.Commit)
	}
	return local(taskURL(d.ID)+"/diff", query)
}

func diffPage(r *request) error {
	t, err := r.view.Get(r.PathValue("id"))
	if err != nil {
		return err
	}
	file, seen := r.Form.Get("file"), r.Form.Get("commit")
	d := diffData{Task: t, Alone: file != "", Listed: file == "" && r.Form.Get("list") != ""}
	d.Review, err = r.view.Review(r.Context(), t, api.DiffQuery{File: file, Stat: d.Listed})
	if err != nil {
		return err
	}
	comments, err := r.view.Comments(t.ID)
	if err != nil {
		return err
	}
	d.Result, d.Overtaken = task.Result(comments), d.Decidable && seen != "" && seen != d.Commit
	if d.Overtaken {
		return r.render("diff", "Change of "+t.Title, d)
	}

	switch {
	case d.Alone:
		d.showFile(r)
	case d.Listed:
		for _, f := range api.Page(d.Files, listedFiles, r.offset(listedFiles)) {
			d.Shown = append(d.Shown, diffFile{DiffFile: f})
		}
		d.Pager = r.pager(listedFiles, len(d.Files))
	default:
		d.showFiles(r)
	}
	for _, link := range []*string{&d.Pager.Previous, &d.Pager.Next} {
		to, err := url.Parse(*link)
		if err == nil && *link != "" {
			*link = d.link(to.Query())
		}
	}
	return r.render("diff", "Change of "+t.Title, d)
}

// showFile takes one page of the only file's rows.
func (d *diffData) showFile(r *request) {
	f, offset, total := diffFile{DiffFile: d.Files[0]}, r.offset(pageRows), 0
	for row := range rowsOf(f.Patch) {
		if total >= offset && len(f.Rows) < pageRows {
			f.Rows = append(f.Rows, row)
		}
		total++
	}
	d.Shown, d.Pager = []diffFile{f}, r.pager(pageRows, total)
}

// showFiles takes the files that fill one page, and the start of each.
func (d *diffData) showFiles(r *request) {
	starts, filled := []int{0}, 0
	for i, f := range d.Files {
		rows := headingRows + min(strings.Count(f.Patch, "\n")+len(f.Patch)/rowBytes, fileRows)
		if filled+rows > pageRows {
			starts, filled = append(starts, i), 0
		}
		filled += rows
	}
	page := min(r.offset(1), len(starts)-1)
	starts = append(starts, len(d.Files))
	for _, file := range d.Files[starts[page]:starts[page+1]] {
		f := diffFile{DiffFile: file, More: file.Cut}
		for row := range rowsOf(f.Patch) {
			if len(f.Rows) == fileRows {
				f.More = true
				break
			}
			f.Rows = append(f.Rows, row)
		}
		d.Shown = append(d.Shown, f)
	}
	d.Pager = pager{First: starts[page] + 1, Last: starts[page+1], Total: len(d.Files)}
	if page > 0 {
		d.Pager.Previous = r.Link("page", strconv.Itoa(page))
	}
	if d.Pager.Last < d.Pager.Total {
		d.Pager.Next = r.Link("page", strconv.Itoa(page+2))
	}
}

// rowsOf reads one file's patch. Of its header it keeps the modes, which the file's heading does not tell.
func rowsOf(patch string) iter.Seq[diffRow] {
	return func(yield func(diffRow) bool) {
		var old, now int
		header := true
		for line := range strings.Lines(patch) {
			line = strings.TrimSuffix(line, "\n")
			row := diffRow{Class: "hunk"}
			switch {
			case strings.HasPrefix(line, "diff --git "):
				header = true
				continue
			case strings.HasPrefix(line, "@@ "):
				from, to, _ := strings.Cut(line, " +")
				_, _ = fmt.Sscanf(from, "@@ -%d", &old)
				_, _ = fmt.Sscanf(to, "%d", &now)
				header = false
			case header:
				if !strings.HasPrefix(line, "old ") && !strings.HasPrefix(line, "new ") && !strings.HasPrefix(line, "deleted ") {
					continue
				}
			case strings.HasPrefix(line, "+"):
				row, now = diffRow{Class: "added", Number: strconv.Itoa(now)}, now+1
			case strings.HasPrefix(line, "-"):
				row, old = diffRow{Class: "deleted", Number: strconv.Itoa(old)}, old+1
			case !strings.HasPrefix(line, `\`):
				row, old, now = diffRow{Class: "kept", Number: strconv.Itoa(now)}, old+1, now+1
			}
			for first := true; first || line != ""; first = false {
				end := min(len(line), rowBytes)
				for end < len(line) && end > rowBytes-utf8.UTFMax && !utf8.RuneStart(line[end]) {
					end--
				}
				row.Text, line = visible(line[:end]), line[end:]
				if !yield(row) {
					return
				}
				row.Number = "↪"
			}
		}
	}
}

// filePath quotes a path that could pass for another.
func filePath(path string) string {
	if strings.ContainsFunc(path, func(r rune) bool { return !strconv.IsPrint(r) }) {
		return strconv.Quote(path)
	}
	return path
}
