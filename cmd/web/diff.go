package web

import (
	"fmt"
	"iter"
	"net/url"
	"slices"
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
	// pageFiles is the most files on a page. No others are read.
	pageFiles = 100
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

// Link is an address within the review, with pairs of parameter and value. It names
// the commit, so that nobody reads half of one and approves another.
func (d diffData) Link(pairs ...string) string {
	query := url.Values{}
	for pair := range slices.Chunk(pairs, 2) {
		query.Set(pair[0], pair[1])
	}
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
	q := diffQuery(r)
	d := diffData{Task: t, Alone: q.File != "", Listed: q.Stat}
	d.Review, err = r.view.Review(r.Context(), t, q)
	if err != nil {
		return err
	}
	comments, err := r.view.Comments(t.ID)
	if err != nil {
		return err
	}
	seen := r.Form.Get("commit")
	d.Result, d.Overtaken = task.Result(comments), d.Decidable && seen != "" && seen != d.Commit
	switch {
	case d.Overtaken:
	case d.Alone:
		d.showFile(q.File, r.offset(pageRows))
	case d.Listed:
		d.showList(q.Page.Offset)
	default:
		d.showFiles(q.Page.Offset, r.count("before") > 1)
	}
	return r.render("diff", "Change of "+t.Title, d)
}

// diffQuery picks the files that a page may show. How many fit is known only once they
// are read, so a page starts `from` a file's number, or else ends `before` one.
func diffQuery(r *request) api.DiffQuery {
	earlier := r.count("before") - 1
	switch {
	case r.Form.Get("file") != "":
		return api.DiffQuery{File: r.Form.Get("file")}
	case r.Form.Get("list") != "":
		return api.DiffQuery{Stat: true, Page: api.Paging{Limit: listedFiles, Offset: r.offset(listedFiles)}}
	case earlier > 0:
		return api.DiffQuery{Page: api.Paging{Limit: min(earlier, pageFiles), Offset: max(earlier-pageFiles, 0)}}
	}
	return api.DiffQuery{Page: api.Paging{Limit: pageFiles, Offset: r.count("from") - 1}}
}

// showFile takes one page of the only file's rows.
func (d *diffData) showFile(path string, offset int) {
	f, total := diffFile{DiffFile: d.Files[0]}, 0
	for row := range rowsOf(f.Patch) {
		if total >= offset && len(f.Rows) < pageRows {
			f.Rows = append(f.Rows, row)
		}
		total++
	}
	d.Shown = []diffFile{f}
	d.Pager = pagerAt(offset, pageRows, total, func(page string) string { return d.Link("file", path, "page", page) })
}

func (d *diffData) showList(offset int) {
	for _, f := range d.Files {
		d.Shown = append(d.Shown, diffFile{DiffFile: f})
	}
	d.Pager = pagerAt(offset, listedFiles, d.Total, func(page string) string { return d.Link("list", "1", "page", page) })
}

// showFiles takes the first files that fill a page, or else the last.
func (d *diffData) showFiles(offset int, last bool) {
	files := slices.All(d.Files)
	if last {
		files = slices.Backward(d.Files)
	}
	room := pageRows
	for _, file := range files {
		f := startOf(file)
		room -= headingRows + len(f.Rows)
		if room < 0 {
			break
		}
		d.Shown = append(d.Shown, f)
	}
	if last {
		slices.Reverse(d.Shown)
		offset += len(d.Files) - len(d.Shown)
	}
	d.Pager = pager{First: offset + 1, Last: offset + len(d.Shown), Total: d.Total}
	if offset > 0 {
		d.Pager.Previous = d.Link("before", strconv.Itoa(min(offset, d.Total)+1))
	}
	if d.Pager.Last < d.Total {
		d.Pager.Next = d.Link("from", strconv.Itoa(d.Pager.Last+1))
	}
}

// startOf gives as much of a file as is shown among others.
func startOf(file api.DiffFile) diffFile {
	f := diffFile{DiffFile: file, More: file.Cut}
	for row := range rowsOf(f.Patch) {
		if len(f.Rows) == fileRows {
			f.More = true
			break
		}
		f.Rows = append(f.Rows, row)
	}
	return f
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
