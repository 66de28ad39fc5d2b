package store

import (
	"cmp"
	"database/sql"
	"math"
	"slices"
	"time"

	"taskboard/store/task"
)

// Commit is a row of the index of the branch's commits. The schema explains its fields.
type Commit struct {
	N      int64
	Hash   [20]byte
	At     time.Time
	Action task.Action
	Others int64
	// Above is 0 for a commit that is listed before all its parents.
	Above   int64
	Touches []Touch
}

// Touch says that a commit belongs to a task's log.
type Touch struct {
	// Task is an id, or what Nameless gives.
	Task    task.ID
	Creates bool
	Vacated string
}

// Nameless stands for the task of a file that has no id in it. No id has a slash.
func Nameless(path string) task.ID { return task.ID("/" + path) }

// CountCommits gives the number of indexed commits, which is the place of the newest.
func (r Reader) CountCommits() (n int64, err error) {
	err = r.one("SELECT coalesce(max(n), 0) FROM commits", nil, &n)
	return n, err
}

// PlaceOf finds a commit with its author's date. n is 0 if it is not indexed.
func (r Reader) PlaceOf(hash [20]byte, at time.Time) (n, others int64, err error) {
	err = r.one("SELECT n, others FROM commits WHERE at = ? AND substr(hash, 1, 2) = ? AND hash = ?", args{at.Unix(), hash[:2], hash[:]}, &n, &others)
	return n, others, err
}

// SelfContained reports whether the commits up to a place have all their parents among them.
func (r Reader) SelfContained(n int64) (whole bool, err error) {
	err = r.one("SELECT NOT EXISTS (SELECT 1 FROM commits INDEXED BY commits_above WHERE above > ?1 AND +n <= ?1)", args{n}, &whole)
	return whole, err
}

// DropCommits removes the commits above a place.
func (tx *Tx) DropCommits(n int64) error {
	if err := tx.exec("DELETE FROM touches WHERE n > ?", n); err != nil {
		return err
	}
	return tx.exec("DELETE FROM commits WHERE n > ?", n)
}

// AddCommits appends commits, oldest first.
func (tx *Tx) AddCommits(commits []Commit) error {
	latest := map[task.ID]logEnd{}
	for _, c := range commits {
		err := tx.exec("INSERT INTO commits VALUES (?, ?, ?, ?, ?, nullif(?, 0))", c.N, c.Hash[:], c.At.Unix(), string(c.Action), c.Others, c.Above)
		if err != nil {
			return err
		}
		for _, touch := range c.Touches {
			end, known := latest[touch.Task]
			if !known {
				end, err = tx.logEnd(touch.Task)
				if err != nil {
					return err
				}
			}
			end.nth++
			if touch.Creates {
				end.created = end.nth
			}
			latest[touch.Task] = end
			if err := tx.exec("INSERT INTO touches VALUES (?, ?, ?, ?, ?)", string(touch.Task), end.nth, c.N, end.created, touch.Vacated); err != nil {
				return err
			}
		}
	}
	return nil
}

// Commits reads one page of the branch's commits, newest first, and says how many there are.
func (r Reader) Commits(limit, offset int) (hashes [][20]byte, total int, err error) {
	top, err := r.CountCommits()
	if err != nil {
		return nil, 0, err
	}
	hashes, err = all(r, scanHash, "SELECT hash FROM commits WHERE n <= ? ORDER BY n DESC LIMIT ?", top-int64(offset), cmp.Or(limit, -1))
	return hashes, int(top), err
}

// Migrations reads the commits that `migrate` made, newest first.
func (r Reader) Migrations() ([][20]byte, error) {
	return all(r, scanHash, "SELECT hash FROM commits WHERE action = 'migrate' ORDER BY n DESC")
}

func scanHash(rows *sql.Rows) (hash [20]byte, err error) {
	var raw sql.RawBytes
	err = rows.Scan(&raw)
	copy(hash[:], raw)
	return hash, err
}

// TaskCommit is one commit of one task.
type TaskCommit struct {
	Task   task.ID
	Hash   [20]byte
	At     time.Time
	Action task.Action
}

// CommitsSince reads the tasks' commits whose date is a time or later, newest first.
func (r Reader) CommitsSince(since time.Time) ([]TaskCommit, error) {
	return all(r, func(rows *sql.Rows) (c TaskCommit, err error) {
		var hash sql.RawBytes
		var at int64
		err = rows.Scan(&c.Task, &hash, &at, &c.Action)
		copy(c.Hash[:], hash)
		c.At = fromUnix(at)
		return c, err
	}, "SELECT task, hash, at, action FROM commits INDEXED BY commits_at CROSS JOIN touches USING (n) WHERE at >= ? ORDER BY n DESC", since.Unix())
}

// logEnd is the newest of a task's touches, or the zero value.
type logEnd struct{ nth, created int64 }

func (r Reader) logEnd(id task.ID) (end logEnd, err error) {
	err = r.one("SELECT nth, created FROM touches WHERE task = +? ORDER BY nth DESC LIMIT 1", args{string(id)}, &end.nth, &end.created)
	return end, err
}

type placedCommit struct {
	n    int64
	hash [20]byte
}

func scanPlaced(rows *sql.Rows) (c placedCommit, err error) {
	var hash sql.RawBytes
	err = rows.Scan(&c.n, &hash)
	copy(c.hash[:], hash)
	return c, err
}

func newestFirst(a, b placedCommit) int { return cmp.Compare(b.n, a.n) }

// CommitsOf reads one page of a task's commits, newest first and back to its latest `create`, and says how many there are.
func (r Reader) CommitsOf(t task.Task, limit, offset int) (hashes [][20]byte, total int, err error) {
	end, err := r.logEnd(t.ID)
	if err != nil {
		return nil, 0, err
	}
	nameless, err := r.namelessCommits(t, end.created)
	if err != nil {
		return nil, 0, err
	}
	first := max(end.created, 1)
	total = int(end.nth-first+1) + len(nameless)
	if offset >= total {
		return nil, total, nil
	}
	limit = min(cmp.Or(max(limit, 0), total), total-offset)

	// So many of the task's own come before the page, wherever the nameless fall.
	skipped := max(offset-len(nameless), 0)
	commits, err := all(r, scanPlaced, "SELECT n, hash FROM touches CROSS JOIN commits USING (n) WHERE task = ? AND nth BETWEEN ? AND ? ORDER BY nth DESC LIMIT ?",
		string(t.ID), first, end.nth-int64(skipped), limit+len(nameless))
	if err != nil {
		return nil, 0, err
	}
	commits = append(commits, nameless...)
	slices.SortFunc(commits, newestFirst)
	for _, c := range commits[offset-skipped:][:limit] {
		hashes = append(hashes, c.hash)
	}
	return hashes, total, nil
}

// namelessCommits reads the edits of a task's file from when it had no id in it: at its path,
// and at each former one until it left. They are few, since the board's first write adds the id.
func (r Reader) namelessCommits(t task.Task, created int64) ([]placedCommit, error) {
	return all(r, scanPlaced, `SELECT DISTINCT edit.n, hash
		FROM (SELECT ?2 AS key, ?3 AS until UNION ALL SELECT '/' || vacated, n FROM touches INDEXED BY touches_vacated WHERE task = ?1 AND vacated != '')
		CROSS JOIN touches AS edit ON edit.task = key AND +edit.n <= until CROSS JOIN commits ON commits.n = edit.n
		WHERE +edit.n > coalesce((SELECT n FROM touches WHERE task = ?1 AND nth = ?4), 0)
		AND NOT EXISTS (SELECT 1 FROM touches INDEXED BY touches_commit WHERE n = edit.n AND task = ?1)`,
		string(t.ID), string(Nameless(t.Path)), int64(math.MaxInt64), created)
}
