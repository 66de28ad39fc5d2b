package store

import (
	"database/sql"

	"taskboard/store/task"
	"taskboard/store/taskfile"
)

func scanComment(rows *sql.Rows) (c task.Comment, err error) {
	var at int64
	err = rows.Scan(&c.ID, &c.Author, &at, &c.Kind, &c.Text, &c.Run)
	c.At = fromUnix(at)
	return c, err
}

// Comments reads a task's comments in the order of its pages and its file, then those not yet in git.
func (r Reader) Comments(id task.ID) ([]task.Comment, error) { return r.CommentsAfter(id, 0) }

// CommentsAfter is Comments without those up to a position given by
// LastComment. What people typed into the file is always included.
func (r Reader) CommentsAfter(id task.ID, position int64) ([]task.Comment, error) {
	return all(r, scanComment, `SELECT id, author, at, kind, text, run FROM comments
		WHERE task = +? AND (seq > ? OR kind = 'note') ORDER BY page = '', page, place NULLS LAST, seq`, string(id), position)
}

// LastComment gives the position of the task's newest comment.
func (r Reader) LastComment(id task.ID) (position int64, err error) {
	err = r.one("SELECT coalesce(max(seq), 0) FROM comments WHERE task = +?", args{id}, &position)
	return position, err
}

// AddComments stores the comments that the task does not have yet, and returns them as stored.
func (tx *Tx) AddComments(t task.Task, comments []task.Comment) (added []task.Comment, err error) {
	if len(comments) == 0 {
		return nil, nil
	}
	for _, c := range comments {
		c.Text = taskfile.Text([]byte(c.Text))
		if len(c.Text) > taskfile.MaxSize && c.Kind != task.KindBoard {
			return nil, task.Invalid("the text for %s is longer than 1 MiB; keep it in a file of its own, and name that", t.ID)
		}
		if c.ID == "" {
			c.ID = NewID("c")
		}
		n, err := tx.count("INSERT OR IGNORE INTO comments (task, id, author, at, kind, text, run) VALUES (?, ?, ?, ?, ?, ?, ?)",
			t.ID, c.ID, c.Author, c.At.Unix(), c.Kind, c.Text, c.Run)
		if err != nil {
			return nil, err
		}
		if n > 0 {
			added = append(added, c)
		}
	}
	return added, tx.trim(t)
}

// trim drops what a recurring task no longer keeps.
func (tx *Tx) trim(t task.Task) error {
	if !t.When.Recurring() {
		return nil
	}
	comments, err := all(tx.Reader, scanComment, "SELECT id, author, at, kind, '', run FROM comments WHERE task = +?", string(t.ID))
	if err != nil {
		return err
	}
	for id := range task.Surplus(comments) {
		if err := tx.exec("DELETE FROM comments WHERE task = ? AND id = ?", t.ID, id); err != nil {
			return err
		}
	}
	return nil
}

// UniteComments takes in the comments of the task's file, whose text and order
// win, and returns the stored comments that neither it nor a page has.
func (tx *Tx) UniteComments(t task.Task, filed []task.Comment) (lacking []task.Comment, err error) {
	if err := tx.exec("UPDATE comments SET place = NULL WHERE task = ? AND page = ''", t.ID); err != nil {
		return nil, err
	}
	for place, c := range filed {
		err := tx.exec(`INSERT INTO comments (task, id, place, author, at, kind, text, run) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8)
			ON CONFLICT DO UPDATE SET (place, author, at, kind, text, run) = (iif(page = '', ?3, place), ?4, ?5, ?6, ?7, ?8)`,
			string(t.ID), c.ID, place, c.Author, c.At.Unix(), string(c.Kind), c.Text, string(c.Run))
		if err != nil {
			return nil, err
		}
	}
	if err := tx.exec("DELETE FROM comments WHERE task = ? AND page = '' AND kind = 'note' AND place IS NULL", t.ID); err != nil {
		return nil, err
	}
	if err := tx.trim(t); err != nil {
		return nil, err
	}
	return all(tx.Reader, scanComment, `SELECT id, author, at, kind, text, run FROM comments
		WHERE task = +? AND page = '' AND place IS NULL ORDER BY seq`, string(t.ID))
}

// LastPage gives the path of the task's newest page of older comments, or "".
func (r Reader) LastPage(id task.ID) (path string, err error) {
	err = r.one("SELECT coalesce(max(path), '') FROM files WHERE path > ?1 AND path < ?1 || '~'", args{taskfile.PagesFolder(id)}, &path)
	return path, err
}

// SavePage makes comments all that a page holds. Of two pages that hold one, the
// first by name gives it its place, so that the order is the same in every clone.
func (tx *Tx) SavePage(id task.ID, path string, comments []task.Comment) error {
	if err := tx.exec("UPDATE comments SET place = NULL WHERE task = ? AND page = ?", string(id), path); err != nil {
		return err
	}
	for place, c := range comments {
		err := tx.exec(`INSERT INTO comments (task, id, place, author, at, kind, text, run, page) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)
			ON CONFLICT DO UPDATE SET (place, author, at, kind, text, run, page) = (?3, ?4, ?5, ?6, ?7, ?8, ?9) WHERE page = '' OR page >= ?9`,
			string(id), c.ID, place, c.Author, c.At.Unix(), string(c.Kind), c.Text, string(c.Run), path)
		if err != nil {
			return err
		}
	}
	return tx.exec("DELETE FROM comments WHERE task = ? AND page = ? AND place IS NULL", string(id), path)
}

// Commented gives the task, also a deleted one, of each comment whose id starts with prefix. It reads every comment's id.
func (r Reader) Commented(prefix string) (map[string]task.ID, error) {
	tasks := map[string]task.ID{}
	err := r.each("SELECT id, task FROM comments WHERE instr(id, ?) = 1 ORDER BY task DESC", args{prefix}, func(rows *sql.Rows) error {
		var comment string
		var id task.ID
		err := rows.Scan(&comment, &id)
		tasks[comment] = id
		return err
	})
	return tasks, err
}
