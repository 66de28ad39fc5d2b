package store

import (
	"database/sql"
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"

	"taskboard/store/config"
	"taskboard/store/task"
)

const selectTask = `SELECT id, path, open, EXISTS (SELECT 1 FROM runs INDEXED BY runs_live WHERE task = tasks.id AND outcome = 'running' AND mine), data
	FROM tasks JOIN records USING (n) `

func scanTask(rows *sql.Rows) (t task.Task, err error) {
	var data sql.RawBytes
	if err := rows.Scan(&t.ID, &t.Path, &t.OpenBlockers, &t.Running, &data); err != nil {
		return t, err
	}
	err = json.Unmarshal(data, &t)
	return t, err
}

func (r Reader) tasks(where string, args ...any) ([]task.Task, error) {
	return all(r, scanTask, selectTask+where, args...)
}

// Find reads a task. If there is none, the result's ID is empty.
func (r Reader) Find(id task.ID) (task.Task, error) {
	found, err := r.tasks("WHERE id = +?", id)
	if err != nil || len(found) == 0 {
		return task.Task{}, err
	}
	return found[0], nil
}

// Get reads the task that ref names: by its id, its file's path or name, or a
// unique prefix of its id, with or without "t-".
func (r Reader) Get(ref string) (task.Task, error) {
	if ref == "" {
		return task.Task{}, task.Invalid("a task's id is needed").WithRemedy(task.Remedy{Means: task.ByListing, Effect: "shows them"})
	}
	if t, err := r.Find(task.ID(ref)); err != nil || t.ID != "" {
		return t, err
	}
	const prefix = "id >= ?1 AND id < ?1 || char(1114111)"
	const name = "?1 IN (path, substr(path, 1, length(path) - 3)) OR substr(path, -length(?1) - 1) = '/' || ?1 OR substr(path, -length(?1) - 4) = '/' || ?1 || '.md'"
	for _, try := range [][2]string{{prefix, ref}, {"path = ?1", ref}, {name, path.Base(ref)}, {prefix, "t-" + ref}} {
		found, err := r.tasks("WHERE "+try[0]+" ORDER BY archived, id LIMIT 4", try[1])
		if err != nil {
			return task.Task{}, err
		}
		if len(found) == 1 || len(found) > 1 && !found[0].Archived && found[1].Archived {
			return found[0], nil
		}
		if len(found) > 1 {
			return task.Task{}, task.Invalid("%q names several tasks, among them %s and %s; give more of the id", ref, found[0].ID, found[1].ID)
		}
	}
	if files, _ := r.files("WHERE path = ? AND broken != ''", ref); len(files) > 0 {
		return task.Task{}, task.Invalid("that file is quarantined: %s", files[0].Broken[0])
	}
	return task.Task{}, task.NotFound("no task %q; a new file counts once it is committed", ref).WithRemedy(task.Remedy{Means: task.ByListingAll, Effect: "shows all"})
}

// Record is a task as it is stored. Making one takes a while, and needs no transaction.
type Record struct {
	task *task.Task
	data []byte
	err  error
}

// RecordOf encodes a task, which must not change afterwards. SaveRecord reports a failure.
func RecordOf(t *task.Task) Record {
	data, err := json.Marshal(t)
	return Record{t, data, err}
}

// Save stores t, which was `was` when it was read (the zero Task if it is
// new), and keeps every derived column true, also those of its dependants. It
// returns t with its count of open blockers.
func (tx *Tx) Save(was, t task.Task) (task.Task, error) { return tx.SaveRecord(was, RecordOf(&t)) }

// SaveRecord is Save for a task that has been encoded.
func (tx *Tx) SaveRecord(was task.Task, r Record) (task.Task, error) {
	t := *r.task
	if r.err != nil {
		return t, r.err
	}
	if !slices.Equal(was.BlockedBy, t.BlockedBy) {
		open, err := tx.link(t.ID, was.BlockedBy, t.BlockedBy)
		if err != nil {
			return t, err
		}
		t.OpenBlockers = open
	}

	var due sql.NullInt64
	since := t.Since
	held := t.Archived || t.Fault != "" || len(t.Foreign) > 0 || t.Unmerged != "" || t.PolledElsewhere(tx.Facts)
	if at, ok := t.Due(); ok && t.Marks.Status == task.Todo && !held && !t.Running {
		due.Valid = true
		if !at.IsZero() {
			due.Int64, since = at.Unix(), at
		}
	}
	values := args{string(t.ID), t.Path, t.Title, string(t.Type), int64(t.Priority), string(t.Assignee), lines(t.Labels), lines(t.BlockedBy),
		string(t.Marks.Status), t.Marks.Holder, t.Claim.Token, unix(t.Claim.Expires), t.Archived, t.Fault != "", int64(t.OpenBlockers),
		Lane(t), due, since.Unix(), !t.When.IsZero() && !t.Archived && !t.Marks.Status.Closed(),
		t.MaySkip() || t.Type == task.ToolJob || t.Type == task.Plan, unix(t.Wake()), string(t.Attention().Kind), unix(t.Reached()), string(t.Parent), namesOf(t)}
	n, err := tx.saveRow(was.ID == "", values)
	if err != nil {
		return t, err
	}
	if err := tx.exec("INSERT OR REPLACE INTO records VALUES (?, ?)", n, r.data); err != nil {
		return t, err
	}

	tx.stir(was, t)
	if was.Satisfies() != t.Satisfies() {
		if err := tx.recount(was, t); err != nil {
			return t, err
		}
	}
	if tx.unindexed != nil && (was.Title != t.Title || was.Body != t.Body || was.Acceptance != t.Acceptance || !slices.Equal(was.Labels, t.Labels)) {
		tx.unindexed[n] = strings.Join([]string{string(t.ID), t.Title, lines(t.Labels), t.Acceptance, t.Body}, "\n")
	}
	if len(tx.unindexed) >= indexBatch {
		err = tx.index()
	}
	return t, err
}

// saveRow returns the row's number.
func (tx *Tx) saveRow(isNew bool, values args) (n int64, err error) {
	const columns = `path, title, type, priority, assignee, labels, blocked_by, state, holder, token,
		lease_until, archived, faulty, open, lane, due, since, scheduled, choosy, wake, need, reached, parent, names`
	const given = "?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15, ?16, ?17, ?18, ?19, ?20, ?21, ?22, ?23, ?24, ?25"
	if !isNew {
		err = tx.one("UPDATE tasks SET ("+columns+") = ("+given+") WHERE id = ?1 RETURNING n", values, &n)
		return n, err
	}
	// OR FAIL spares SQLite a statement journal. The transaction is undone as a whole.
	result, err := tx.tx.Exec("INSERT OR FAIL INTO tasks (id, "+columns+") VALUES (?1, "+given+")", values...)
	if err != nil {
		return 0, err
	}
	return result.LastInsertId()
}

// indexBatch is how many texts may wait to be made searchable.
const indexBatch = 5000

// index makes the waiting texts searchable. FTS writes a segment whenever
// another statement comes between its own, or its rows are out of order.
func (tx *Tx) index() error {
	for _, n := range slices.Sorted(maps.Keys(tx.unindexed)) {
		if err := tx.exec("INSERT OR REPLACE INTO search (docid, text) VALUES (?, ?)", n, spaced(tx.unindexed[n])); err != nil {
			return err
		}
	}
	clear(tx.unindexed)
	return nil
}

// Empty reports whether there has never been a task.
func (r Reader) Empty() (empty bool, err error) {
	err = r.one("SELECT NOT EXISTS (SELECT 1 FROM tasks) AND NOT EXISTS (SELECT 1 FROM files WHERE path != ?)", args{config.PolicyFile}, &empty)
	return empty, err
}

func lines[S ~string](values []S) string {
	var b strings.Builder
	for _, v := range values {
		b.WriteString(string(v) + "\n")
	}
	return b.String()
}

// fromLines never returns nil.
func fromLines[S ~string](text string) []S {
	values := []S{}
	for line := range strings.Lines(text) {
		values = append(values, S(line[:len(line)-1]))
	}
	return values
}
