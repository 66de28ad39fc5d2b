package gitsync

import (
	"context"

	"taskboard/gitsync/git"
	"taskboard/store/taskfile"
)

// Merge merges two versions of a path: a task key by key, anything else line by line.
func Merge(ctx context.Context, repo *git.Repo, head Head, path string, base, ours, theirs []byte) (merged []byte, conflicts []string) {
	text := textMerge(ctx, repo)
	if head.Policy.IsTask(path) {
		return taskfile.Merge(base, ours, theirs, head.Context(), text)
	}
	merged, clean := text(base, ours, theirs)
	if !clean {
		conflicts = []string{"text"}
	}
	return merged, conflicts
}

// textMerge merges by lines, with git.
func textMerge(ctx context.Context, repo *git.Repo) taskfile.MergeText {
	return func(base, ours, theirs []byte) ([]byte, bool) {
		merged, clean, err := repo.MergeText(ctx, base, ours, theirs)
		if err != nil {
			return ours, false
		}
		return merged, clean
	}
}
