package api

import (
	"taskboard/store"
	"taskboard/store/task"
)

// namedFiles is how many quarantined files a list names.
const namedFiles = 5

// QuarantinedFile is a committed file that is not valid. Its task, if it has one, is listed as it last was.
type QuarantinedFile struct {
	ID    task.ID `json:"id,omitzero"`
	Path  string  `json:"path"`
	Cause string  `json:"cause"`
}

// Quarantine is what a list of tasks adds while files are quarantined, whatever its filter: a file that cannot be read matches none.
type Quarantine struct {
	// Files are the first few of Count.
	Files []QuarantinedFile `json:"quarantined,omitzero"`
	Count int               `json:"quarantined_total,omitzero"`
	// IDs has the tasks of all of them.
	IDs map[task.ID]bool `json:"-"`
}

func quarantineOf(r store.Reader) (Quarantine, error) {
	files, err := r.Quarantined()
	q := Quarantine{Count: len(files), IDs: map[task.ID]bool{}}
	for _, file := range files {
		q.IDs[file.Task] = true
	}
	for _, file := range store.OnePerLongCycle(files) {
		if len(q.Files) < namedFiles {
			q.Files = append(q.Files, QuarantinedFile{file.Task, file.Path, task.OneLine(file.Faults()[0].Cause, 200)})
		}
	}
	return q, err
}
