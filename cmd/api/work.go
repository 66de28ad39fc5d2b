package api

import (
	"context"
	"os"

	"taskboard/gitsync/repo"
	"taskboard/store/secret"
	"taskboard/store/task"
)

// codeOf opens a task's repository, and gives a masker that also knows the secrets of its copied files.
func (b *Board) codeOf(ctx context.Context, t task.Task) (*repo.Repo, secret.Masker, error) {
	local, err := b.clone.Local()
	if err != nil {
		return nil, secret.Masker{}, err
	}
	r, known := local.Repos[t.WorkIn]
	if !known {
		return nil, secret.Masker{}, task.NotFound("%s works in %s, and this clone has no such repository", t.ID, t.WorkIn)
	}
	code, err := repo.Open(ctx, repo.Options{Name: t.WorkIn, Dir: r.Path, Target: r.Branch, Copy: r.Copy, Push: r.Push, Clone: local.Clone})
	if err != nil {
		return nil, secret.Masker{}, err
	}
	copied, err := code.Secrets(ctx)
	return code, local.Masker(append(os.Environ(), copied...)), err
}
