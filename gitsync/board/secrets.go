package board

import (
	"os"
	"slices"
	"strings"

	"taskboard/gitsync/git"
	"taskboard/store/secret"
	"taskboard/store/task"
	"taskboard/store/taskfile"
)

// Masker masks the secrets of this clone's commands, and those that this process inherited.
func (b *Board) Masker() secret.Masker {
	local, _ := b.Local() // whatever needs the settings says what is wrong with them
	return local.Masker(append(os.Environ(), "arbiter="+b.gate.given))
}

// masked returns the event with no secret in its words.
func (b *Board) masked(e task.Event) task.Event {
	if e.Text == "" && e.Run.Detail == "" && len(e.Denied) == 0 {
		return e
	}
	m := b.Masker()
	e.Text, e.Run.Detail, e.Denied = m.Mask(e.Text), m.Mask(e.Run.Detail), m.MaskAll(e.Denied)
	return e
}

// maskProse takes the secrets out of the free text that an edit sets.
func (b *Board) maskProse(set map[task.Key]string) {
	m := b.Masker()
	for _, key := range []task.Key{"title", "body", "acceptance", "labels"} {
		if text, given := set[key]; given {
			set[key] = m.Mask(text)
		}
	}
}

// Leaks gives a fault for each line with a secret that a file has gained since its version `old`.
func (b *Board) Leaks(path string, old git.Hash, data []byte) (faults task.Problems) {
	m := b.Masker()
	if m.Mask(string(data)) == string(data) {
		return nil
	}
	before, _ := b.Repo.Blob(old, taskfile.MaxSize) // a new file has none
	known := strings.Split(string(before), "\n")
	for i, line := range strings.Split(string(data), "\n") {
		if m.Mask(line) != line && !slices.Contains(known, line) {
			faults = append(faults, task.Problem{Path: path, Line: i + 1, Cause: "this line holds a secret", Fix: "write " + secret.Mark + " in its place"})
		}
	}
	return faults
}
