package store

import (
	"database/sql"
	"encoding/json"
	"slices"

	"taskboard/store/task"
)

// File is what import knows of one path at the tip.
type File struct {
	Path string
	Blob [20]byte
	// Task is empty if no id could be made out.
	Task task.ID
	// Broken is why the file cannot be read; Clash is what is wrong between it and other files.
	Broken, Clash task.Problems
}

// Faults is all that is wrong with the file.
func (f File) Faults() task.Problems { return slices.Concat(f.Broken, f.Clash) }

func scanFile(rows *sql.Rows) (f File, err error) {
	var blob, broken, clash sql.RawBytes
	err = rows.Scan(&f.Path, &blob, &f.Task, &broken, &clash)
	copy(f.Blob[:], blob)
	if err == nil && len(broken) > 0 {
		err = json.Unmarshal(broken, &f.Broken)
	}
	if err == nil && len(clash) > 0 {
		err = json.Unmarshal(clash, &f.Clash)
	}
	return f, err
}

func (r Reader) files(where string, args ...any) ([]File, error) {
	return all(r, scanFile, "SELECT path, blob, task, broken, clash FROM files "+where+" ORDER BY path", args...)
}

// Files reads every path.
func (r Reader) Files() ([]File, error) { return r.files("") }

// FilesOf reads the paths that carry an id: one, unless the task is new, deleted or duplicated.
func (r Reader) FilesOf(id task.ID) ([]File, error) { return r.files("WHERE task = +?", string(id)) }

// Quarantined reads every path that has a fault.
func (r Reader) Quarantined() ([]File, error) { return r.files("WHERE broken != '' OR clash != ''") }

// FaultyFiles reads the quarantined paths to tell a person of.
func (r Reader) FaultyFiles() ([]File, error) {
	files, err := r.Quarantined()
	return OnePerLongCycle(files), err
}

// OnePerLongCycle lets the first file of a long cycle stand for all of it. It changes files.
func OnePerLongCycle(files []File) []File {
	told := map[string]bool{}
	return slices.DeleteFunc(files, func(f File) bool {
		faults := f.Faults()
		if len(faults) != 1 || !faults[0].IsLongCycle() {
			return false
		}
		repeated := told[faults[0].Cause]
		told[faults[0].Cause] = true
		return repeated
	})
}

// SaveFile stores a path.
func (tx *Tx) SaveFile(f File) error {
	text := func(ps task.Problems) string {
		if len(ps) == 0 {
			return ""
		}
		data, _ := json.Marshal(ps)
		return string(data)
	}
	return tx.exec("INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?, ?)", f.Path, f.Blob[:], string(f.Task), text(f.Broken), text(f.Clash))
}

// ForgetFile removes a path and returns the id that it had.
func (tx *Tx) ForgetFile(path string) (id task.ID, err error) {
	err = tx.one("DELETE FROM files WHERE path = ? RETURNING task", args{path}, &id)
	return id, err
}
