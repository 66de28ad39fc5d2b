package migrate

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"taskboard/store/task"
	"taskboard/store/taskfile"
)

// taskFolders are those of a Backlog.md board, and of its archive. Where an id repeats, the earlier keeps it.
func taskFolders() []string { return []string{"tasks", "completed", "drafts", "archive"} }

// backlog reads a Backlog.md folder, a folder above or in it, or one task.
func (p *planner) backlog(path string) error {
	p.looseIDs, p.strictLinks = true, true
	if err := p.backlogFolder(locate(path, "backlog", ".backlog")); err != nil {
		return err
	}
	if p.items == nil && p.unreadable == nil {
		return errors.New("there is no task in it, nor in a backlog/tasks folder")
	}
	return nil
}

func (p *planner) backlogFolder(folder string) error {
	paths, err := entries(folder)
	if err != nil {
		return err
	}
	rank := func(path string) int { return slices.Index(taskFolders(), filepath.Base(path)) }
	slices.SortStableFunc(paths, func(a, b string) int { return rank(a) - rank(b) })
	isBoard := filepath.Base(folder) != "tasks" && locate(folder, taskFolders()...) != folder
	for _, path := range paths {
		name := strings.ToLower(filepath.Base(path))
		var err error
		switch info, _ := os.Lstat(path); {
		case strings.HasPrefix(name, "."):
		case isBoard && rank(path) < 0:
			p.leave(path, "it is not one of the task folders")
		case rank(path) >= 0 || info != nil && info.IsDir():
			err = p.backlogFolder(path)
		case name == "readme.md" || filepath.Ext(name) != ".md":
			p.leave(path, "it is not a task")
		default:
			err = p.backlogTask(path)
		}
		if err != nil {
			p.cannotRead(path, err)
		}
	}
	return nil
}

// shelf says in which board, and in which of its taskFolders, a file lies,
// whatever path led to it. The folder is "" if it is in none.
func shelf(file string) (board, folder string) {
	whole, _ := filepath.Abs(file)
	for dir := filepath.Dir(whole); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		// Tasks never lie in the archive itself.
		board, folder = filepath.Dir(dir), filepath.Base(dir)
		if folder == "archive" || !slices.Contains(taskFolders(), folder) {
			continue
		}
		if filepath.Base(board) == "archive" {
			return filepath.Dir(board), "archive"
		}
		return board, folder
	}
	return filepath.Dir(whole), ""
}

func (p *planner) backlogTask(path string) error {
	text, err := readText(path)
	if err != nil {
		return err
	}
	r, body, err := frontmatter(text)
	if err != nil {
		return err
	}
	fileID, fileTitle, _ := strings.Cut(strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)), " - ")
	it := p.add(path, cmp.Or(r.word("id"), fileID))
	it.Spec.Title = cmp.Or(r.word("title"), fileTitle)
	it.Spec.Labels = r.words("labels")
	created := r.word("created_date")
	it.Spec.Created = p.date(it, "created_date", created)
	board, folder := shelf(path)
	it.blockers, it.parents = split(r.words("dependencies")), r.words("parent_task_id")
	if it.parents == nil {
		it.parents = r.words("parent")
	}
	project, last := backlogSettings(board)
	status := r.word("status")
	p.status(it, status)
	// A board's last status is its Done, whatever it is called.
	if isOpen(it) && (folder == "completed" || last != "" && fold(status) == fold(last)) {
		it.Status, it.Reason = task.Done, ""
	}
	it.shelved = folder == "archive" || folder == "drafts"
	if it.shelved {
		it.Reason = ""
	}
	if folder == "archive" && !it.Status.Closed() {
		it.Status = task.Canceled
		it.Spec.Labels = append(it.Spec.Labels, "was:archived")
	}
	p.closedAt(it, cmp.Or(show(r["updated_date"]), created))
	p.priority(it, r.word("priority"), taskfile.NamedPriority)
	p.assign(it, split(r.words("assignee")))
	it.labelType(r.word("type"))
	p.backlogBody(it, body)
	// Two projects may well start in the same minute.
	it.identify(1, project, it.Spec.Title, cmp.Or(born(created), it.Spec.Body))
	p.keepRest(it, r)
	return nil
}

// backlogSettings gives a board's name and the last of its statuses, or "" for what is not set.
func backlogSettings(board string) (project, lastStatus string) {
	settings, _ := readText(filepath.Join(board, "config.yml"))
	r, _, _ := frontmatter("---\n" + settings + "\n---")
	if statuses := r.words("statuses"); len(statuses) > 1 {
		lastStatus = statuses[len(statuses)-1]
	}
	return r.word("project_name"), lastStatus
}

// split takes apart entries typed as "task-1, task-2".
func split(words []string) []string {
	var parts []string
	for part := range strings.SplitSeq(strings.Join(words, ","), ",") {
		part = strings.TrimSpace(part)
		if part != "" {
			parts = append(parts, part)
		}
	}
	return parts
}

// sectionMarker matches the lines by which Backlog.md finds its sections.
var sectionMarker = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^<!-- (SECTION:[A-Z_]+|AC|DOD):(BEGIN|END) -->$\n?`)
})

// paddedMarker matches a line of Backlog.md's own with blanks after it.
var paddedMarker = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^(---|## .*?|<!-- .* -->)[ \t]+$`)
})

func (p *planner) backlogBody(it *item, body string) {
	body = paddedMarker().ReplaceAllString(body, "$1")
	if block, rest, ok := cutMarked(body, "COMMENTS", "Comments"); ok && p.backlogComments(it, block) {
		body = rest
	}
	criteria, rest, ok := cutMarked(body, "AC", "Acceptance Criteria")
	body = sectionMarker().ReplaceAllString(rest, "")
	if !ok {
		criteria, body = cutSection(body, "Acceptance Criteria")
	}
	it.Spec.Acceptance = criteria
	it.Spec.Body = strings.TrimPrefix(strings.TrimLeft(body, "\n"), "## Description\n")
}

// cutMarked takes out the last block between two marker lines, with its
// heading. An earlier one is an example in the description.
func cutMarked(body, marker, title string) (block, rest string, ok bool) {
	begin, end := "\n<!-- "+marker+":BEGIN -->", "\n<!-- "+marker+":END -->"
	lines := "\n" + body
	start := strings.LastIndex(lines, begin)
	if start < 0 {
		return "", body, false
	}
	block, after, ok := strings.Cut(lines[start+len(begin):], end)
	if !ok {
		return "", body, false
	}
	before := strings.TrimSuffix(strings.TrimRight(lines[:start], " \n"), "\n## "+title)
	return block, paragraphs(before, after), true
}

// backlogComments reads pairs of a header and a text, each ended by a "---"
// line. It takes nothing, and reports false, if the block has another shape.
func (p *planner) backlogComments(it *item, block string) bool {
	var headers []record
	var texts []string
	parts := strings.Split(block+"\n", "\n---\n")
	for i := 0; i < len(parts); i++ {
		header, ok := commentHeader(parts[i])
		switch {
		case ok && i+1 < len(parts):
			i++
			headers, texts = append(headers, header), append(texts, parts[i])
		case strings.TrimSpace(parts[i]) == "":
		case texts == nil:
			p.note(it, "unreadable comments", "its comments are not in Backlog.md's form, and stay in the body")
			return false
		default:
			texts[len(texts)-1] += "\n---\n" + parts[i]
		}
	}
	for i, header := range headers {
		p.comment(it, task.KindComment, header.word("author"), header.word("created"), texts[i])
	}
	return true
}

func commentHeader(text string) (record, bool) {
	header := record{}
	for line := range strings.Lines(strings.TrimSpace(text)) {
		key, value, _ := strings.Cut(line, ":")
		key = fold(key)
		if key != "" && key != "author" && key != "created" && key != "index" {
			return nil, false
		}
		header[key] = value
	}
	return header, true
}
