package gitsync

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"taskboard/gitsync/git"
	"taskboard/store/board"
	"taskboard/store/config"
	"taskboard/store/secret"
	"taskboard/store/task"
	"taskboard/store/taskfile"
)

// Masker masks the secrets of this clone's commands, and those that this process inherited.
func (cl *Clone) Masker() secret.Masker { return masker(cl.repo, cl.gate.given) }

func masker(repo *git.Repo, arbiter string) secret.Masker {
	local, _ := config.LoadLocal(repo.Home("local.yaml")) // whatever needs the settings says what is wrong with them
	pairs := append(os.Environ(), "arbiter="+arbiter)
	for name := range local.Repos {
		pairs = append(pairs, copiedSecrets(repo, name)...)
	}
	return local.Masker(pairs)
}

func copiedSecrets(repo *git.Repo, name string) []string {
	data, _ := os.ReadFile(repo.Home("copied", task.Digest(name))) // none has been copied yet
	return strings.FieldsFunc(string(data), func(c rune) bool { return c == 0 })
}

// RememberSecrets has every process of this clone mask the KEY=VALUE pairs of the files copied into a repository's work trees.
func (cl *Clone) RememberSecrets(name string, pairs []string) error {
	known := copiedSecrets(cl.repo, name)
	all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(known, pairs))))
	if slices.Equal(all, known) {
		return nil
	}
	return Replace(cl.Home("copied", task.Digest(name)), []byte(strings.Join(all, "\x00")))
}

// StagedLeaks gives a fault for each line with a secret that a run or a named
// actor is about to commit. What git's user commits is their own business.
func StagedLeaks(repo *git.Repo, c board.Caller, staged []git.Change) (faults task.Problems) {
	_, err := os.Stat(filepath.Join(repo.GitDir, "MERGE_HEAD"))
	if err == nil || c.Name == "" && c.Run == "" {
		return nil // a merge brings what is committed already
	}
	m := masker(repo, "")
	for _, change := range staged {
		data, _ := repo.Blob(change.New, taskfile.MaxSize) // a deleted file has none
		faults = append(faults, Leaks(repo, m, change.Path, change.Old, data)...)
	}
	return faults
}

// Leaks gives a fault for each line with a secret that a file has gained since its version `old`.
func Leaks(repo *git.Repo, m secret.Masker, path string, old git.Hash, data []byte) (faults task.Problems) {
	if m.Mask(string(data)) == string(data) {
		return nil
	}
	before, _ := repo.Blob(old, taskfile.MaxSize) // a new file has none
	known := strings.Split(string(before), "\n")
	for i, line := range strings.Split(string(data), "\n") {
		if m.Mask(line) != line && !slices.Contains(known, line) {
			faults = append(faults, task.Problem{Path: path, Line: i + 1, Cause: "this line holds a secret", Fix: "write " + secret.Mark + " in its place"})
		}
	}
	return faults
}
