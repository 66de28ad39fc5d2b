package store

import (
	"cmp"
	"database/sql"
	"encoding/json"
	"slices"
	"strings"
	"unicode"

	"taskboard/store/task"
)

// Row is a task as a list shows it. Its lists are never nil.
type Row struct {
	ID        task.ID
	Path      string
	Title     string
	Status    task.Status
	Type      task.Type
	Priority  int
	Assignee  task.Assignee
	Labels    []string
	BlockedBy []task.ID
	Holder    string
	Archived  bool
	Parent    task.ID
}

// RowOf gives a task's row.
func RowOf(t task.Task) Row {
	return Row{t.ID, t.Path, t.Title, t.Status(), t.Type, t.Priority, t.Assignee,
		append([]string{}, t.Labels...), append([]task.ID{}, t.BlockedBy...), t.Marks.Holder, t.Archived, t.Parent}
}

const selectRow = "SELECT id, path, title, status, type, priority, assignee, labels, blocked_by, holder, archived, parent FROM tasks "

func scanRow(rows *sql.Rows) (r Row, err error) {
	var id, status, kind, assignee, labels, blockedBy, parent string
	var priority, archived int64
	err = rows.Scan(&id, &r.Path, &r.Title, &status, &kind, &priority, &assignee, &labels, &blockedBy, &r.Holder, &archived, &parent)
	r.ID, r.Status, r.Type, r.Assignee = task.ID(id), task.Status(status), task.Type(kind), task.Assignee(assignee)
	r.Priority, r.Archived, r.Parent = int(priority), archived != 0, task.ID(parent)
	r.Labels, r.BlockedBy = fromLines[string](labels), fromLines[task.ID](blockedBy)
	return r, err
}

// Filter picks tasks. The zero value picks all that are open.
type Filter struct {
	Statuses []task.Status
	Types    []task.Type
	// Assignees picks tasks with any of them; "" is unassigned.
	Assignees []task.Assignee
	// Holder also picks the tasks that it holds, whatever their assignee.
	Holder string
	// Labels picks tasks with all of them.
	Labels []string
	// Text picks tasks in whose id, title, labels, acceptance criteria or body each of its words starts a word.
	Text string
	// Parent picks a task's children.
	Parent task.ID
	// Outside picks the tasks whose files are not in this folder, which ends in a slash.
	Outside string
	// IDs, if not nil, picks those tasks.
	IDs []task.ID
	// All includes closed and archived tasks.
	All bool
	// Limit 0 is no limit.
	Limit, Offset int
}

// clause is a WHERE condition in the making.
type clause struct {
	terms []string
	args  args
}

func (c *clause) and(term string, args ...any) {
	c.terms, c.args = append(c.terms, term), append(c.args, args...)
}

func (c clause) String() string {
	return "WHERE " + strings.Join(append([]string{"true"}, c.terms...), " AND ")
}

// among is the right side of IN, for an argument made by list.
const among = "(SELECT value FROM json_each(?))"

func list[T ~string | int64](values []T) string {
	data, _ := json.Marshal(append([]T{}, values...))
	return string(data)
}

func (f Filter) clause() (c clause) {
	if len(f.Statuses) > 0 {
		c.and("status IN "+among, list(f.Statuses))
	}
	if len(f.Types) > 0 {
		c.and("type IN "+among, list(f.Types))
	}
	if f.IDs != nil {
		c.and("id IN "+among, list(f.IDs))
	}
	if f.Parent != "" {
		c.and("parent = ? AND parent != ''", string(f.Parent))
	}
	if f.Outside != "" {
		c.and("instr(path, ?) != 1", f.Outside)
	}
	if len(f.Assignees) > 0 {
		c.and("("+folded("assignee")+" IN (SELECT fold(value) FROM json_each(?)) OR holder != '' AND holder = ?)", list(f.Assignees), f.Holder)
	}
	for _, label := range f.Labels {
		c.and("instr(char(10) || "+folded("labels")+", ?)", "\n"+task.Caseless(label)+"\n")
	}
	var phrases []string
	for word := range strings.FieldsSeq(f.Text) {
		tokens := strings.FieldsFunc(spaced(word), func(r rune) bool { return !unicode.In(r, unicode.L, unicode.N, unicode.M) })
		if len(tokens) == 0 {
			c.and("n IN (SELECT docid FROM search WHERE instr(text, ?))", word)
		} else {
			phrases = append(phrases, `"`+strings.Join(tokens, " ")+`*"`)
		}
	}
	if phrases != nil {
		c.and("n IN (SELECT docid FROM search WHERE search MATCH ?)", strings.Join(phrases, " "))
	}
	return c
}

// Narrows reports whether the filter asks anything of a task, other than to be open.
func (f Filter) Narrows() bool { return len(f.clause().terms) > 0 }

// spaced makes a word of each character of the scripts that are written without spaces.
func spaced(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxLatin1 }) {
		return text
	}
	var b strings.Builder
	for _, r := range text {
		if r > unicode.MaxLatin1 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao, unicode.Khmer) {
			b.WriteString(" " + string(r) + " ")
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

const workOrder = " ORDER BY priority DESC, since, id"

// window gives the arguments of LIMIT and OFFSET.
func (f Filter) window() args { return args{cmp.Or(f.Limit, -1), f.Offset} }

// List reads the tasks that the filter picks, by priority and then age, and says how many there are.
func (r Reader) List(f Filter) (rows []Row, total int, err error) {
	c, from := f.clause(), "tasks "
	if !f.All {
		c.and("NOT archived")
	}
	if !f.All && len(f.Statuses) == 0 {
		c.and("state NOT IN ('done', 'canceled')")
		switch {
		case f.Parent != "":
			from += "INDEXED BY tasks_open_children "
		case f.IDs == nil:
			from += "INDEXED BY tasks_listed "
		}
	}
	// Reading the index twice is quicker than copying it, but searching twice is not.
	hits := "NOT MATERIALIZED"
	if f.Text != "" {
		hits = "MATERIALIZED"
	}
	var page string
	err = r.one("WITH hits AS "+hits+" (SELECT n, priority, since, id FROM "+from+c.String()+`)
		SELECT (SELECT count(*) FROM hits), json_group_array(n) FROM (SELECT n FROM hits`+workOrder+" LIMIT ? OFFSET ?)",
		slices.Concat(c.args, f.window()), &total, &page)
	if err != nil {
		return nil, 0, err
	}
	rows, err = all(r, scanRow, selectRow+"WHERE n IN "+among+workOrder, page)
	return rows, total, err
}

// Ready is List for the tasks that can be claimed now, in the order in which they should be.
func (r Reader) Ready(f Filter, facts task.Facts) (rows []Row, total int, err error) {
	c, unready, err := r.ready(f, facts)
	if err != nil {
		return nil, 0, err
	}
	rows, err = all(r, scanRow, selectRow+c.String()+workOrder+" LIMIT ? OFFSET ?", slices.Concat(c.args, f.window())...)
	switch {
	case err != nil || f.Limit == 0 && f.Offset == 0:
		total = len(rows)
	case f.Narrows():
		err = r.one("SELECT count(*) FROM tasks "+c.String(), c.args, &total)
	default:
		err = r.one("SELECT n - ? - (SELECT count(*) FROM tasks WHERE due > 0 AND open = 0 AND due > ?) FROM waiting", args{unready, facts.Now.Unix()}, &total)
	}
	return rows, total, err
}

// FirstReady reads the first task that Ready would list. If there is none, its ID is empty.
func (r Reader) FirstReady(f Filter, facts task.Facts) (task.Task, error) {
	c, _, err := r.ready(f, facts)
	var id task.ID
	if err == nil {
		err = r.one("SELECT id FROM tasks "+c.String()+workOrder+" LIMIT 1 OFFSET ?", append(c.args, f.Offset), &id)
	}
	if err != nil {
		return task.Task{}, err
	}
	return r.Find(id)
}

// ready also gives the number of tasks that are due but cannot be claimed.
func (r Reader) ready(f Filter, facts task.Facts) (clause, int, error) {
	choosy, err := r.DueMaySkip(facts.Now)
	var unready []task.ID
	for _, t := range choosy {
		if _, wait := task.Ready(t, facts); wait != nil || t.Type == task.ToolJob || t.Type == task.Plan {
			unready = append(unready, t.ID)
		}
	}
	c := f.clause()
	c.and("due IS NOT NULL AND open = 0 AND +due <= ?", facts.Now.Unix())
	if unready != nil {
		c.and("id NOT IN "+among, list(unready))
	}
	return c, len(unready), err
}
