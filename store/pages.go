package store

import (
	"taskboard/store/task"
	"taskboard/store/taskfile"
)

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
