package run

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"time"

	"taskboard/gitsync"
	"taskboard/gitsync/proc"
	"taskboard/store/durable"
	"taskboard/store/task"
)

// Note is what this clone remembers of a task's work tree, for as long as that exists.
// It is a file, since the tree outlives a database that is rebuilt.
type Note struct {
	Repo string  `json:"repo"`
	ID   task.ID `json:"id"`
	// Occurrence is the one that the branch was cut for.
	Occurrence time.Time `json:"occurrence,omitzero"`
	// Unsaved names the agent whose edits may lie in the tree uncommitted.
	Unsaved string `json:"unsaved,omitzero"`
	// Passed names the files and settings with which the tests last passed, and Failed those with which the target failed too.
	Passed string `json:"passed,omitzero"`
	Failed string `json:"failed,omitzero"`
	// Setback is why the work last went back to its agent.
	Setback string `json:"setback,omitzero"`
	// Told says that its agent has been given what the tests print on a target that fails.
	Told bool `json:"told,omitzero"`
	// Landing is the work for which the target may have been moved.
	Landing task.PassedWork `json:"landing,omitzero"`
}

// Notes lists this clone's work trees.
func Notes(b *gitsync.Clone) (notes []Note) {
	entries, _ := os.ReadDir(b.Home("work")) // a clone that has had no tree has no folder
	for _, entry := range entries {
		n := readNote(b.Home("work", entry.Name()))
		if n.ID != "" && filepath.Ext(entry.Name()) == ".json" {
			notes = append(notes, n)
		}
	}
	return notes
}

// readNote is zero for a file that is missing or damaged. That costs at most a test.
func readNote(path string) (n Note) {
	data, _ := os.ReadFile(path)
	_ = json.Unmarshal(data, &n)
	return n
}

// held is a task's note, with the lock that lets its holder change the note and the tree.
type held struct {
	Note
	path string
	lock *proc.Lock
}

// hold waits for a task's lock.
func (r *Repo) hold(ctx context.Context, id task.ID) (*held, error) {
	lock, err := proc.AwaitLock(ctx, r.board.LockPath("work", r.Git.Name, string(id)))
	if err != nil {
		return nil, err
	}
	h := &held{path: r.board.Home("work", task.Digest(r.Git.Name, string(id))+".json"), lock: lock}
	h.Note = readNote(h.path)
	h.Repo, h.ID = r.Git.Name, id
	return h, nil
}

func (h *held) save() error {
	data, _ := json.Marshal(h.Note)
	return durable.Replace(h.path, data)
}

func (h *held) forget() error {
	h.Note = Note{Repo: h.Repo, ID: h.ID}
	return os.RemoveAll(h.path)
}
