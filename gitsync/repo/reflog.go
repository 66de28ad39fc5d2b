package repo

import (
	"path/filepath"
	"strings"
)

// The notes that the board leaves in reflogs, and reads there again.
const (
	// cutNote begins a branch's log. The target's name follows.
	cutNote = "taskboard: cut from "
	// mergedNote is that of MergeInto. The tip follows.
	mergedNote = "taskboard: merged "
	// settledNote is the entry in a tree's log before which nothing needs looking at again.
	settledNote = "taskboard: back on the task's branch"
)

// reflog tells what was done in the tree. It is empty if there is no tree.
func (t Tree) reflog() string {
	if t.GitDir == "" {
		return ""
	}
	return readText(filepath.Join(t.GitDir, "logs", "HEAD"))
}

// reflogEntry gives where HEAD went, and why.
func reflogEntry(line string) (commit, note string) {
	about, note, _ := strings.Cut(line, "\t")
	_, commit, _ = strings.Cut(about, " ")
	commit, _, _ = strings.Cut(commit, " ")
	return commit, note
}

// arrival reports whether a reflog's note is that of a switch, or of the start of a rebase.
func arrival(note string) bool {
	action, _, _ := strings.Cut(note, ": ")
	return action == "checkout" || strings.HasSuffix(action, " (start)")
}

// switchesTo reports whether a reflog's note is that of a switch to a branch.
func switchesTo(note, branch string) bool {
	return strings.HasPrefix(note, "checkout: ") && strings.HasSuffix(note, " to "+branch)
}

// makes reports whether a reflog's note is that of a new commit, and not of a move to one that exists.
func makes(note string) bool {
	action, detail, _ := strings.Cut(note, ": ")
	command, _, _ := strings.Cut(action, " ")
	switch command {
	case "commit", "revert", "am", "taskboard":
		return true
	case "cherry-pick", "merge", "pull", "rebase":
		moves := strings.HasSuffix(action, " (start)") || strings.HasSuffix(action, " (finish)") || strings.HasSuffix(action, " (abort)") || strings.HasSuffix(action, " (reset)")
		return !moves && !strings.HasPrefix(strings.ToLower(detail), "fast-forward")
	}
	return false
}
