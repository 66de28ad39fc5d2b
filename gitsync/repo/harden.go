package repo

import (
	"context"
	"os"
	"path/filepath"

	"taskboard/gitsync/git"
	"taskboard/store/durable"
)

// harden makes the repository's objects durable, whoever wrote them, and then a branch unless that is empty.
func (r *Repo) harden(branch string) error {
	return r.opened(func(g *git.Repo) error { return g.Harden(branch) })
}

// hardenTree makes git's record of a new tree durable. Its files are not synced, which
// would cost more than checking them out: see mendAfterBoot.
func (r *Repo) hardenTree(t Tree) error {
	if err := r.harden(""); err != nil {
		return err
	}
	if err := durable.SyncTree(t.GitDir); err != nil {
		return err
	}
	return durable.Sync(filepath.Dir(t.GitDir), r.CommonDir)
}

// mendAfterBoot restores what a power cut may have emptied in a tree from before the machine
// started. An emptied file would pass for the agent's work, and land. Git never syncs a symbolic HEAD.
func (t Tree) mendAfterBoot(ctx context.Context) error {
	whole, err := os.Stat(filepath.Join(t.GitDir, wholeFile))
	if err != nil || !git.BeforeBoot(whole) {
		return nil
	}
	if head := filepath.Join(t.GitDir, "HEAD"); readText(head) == "" && t.Branch != "" {
		if err := writeText(head, "ref: "+heads+t.Branch); err != nil {
			return err
		}
	}
	out, err := t.call().run(ctx, "ls-files", "-z", "--modified")
	if err != nil {
		return err
	}
	var emptied []string
	for _, path := range fields(out) {
		info, err := os.Lstat(filepath.Join(t.Dir, path))
		if err == nil && info.Mode().IsRegular() && info.Size() == 0 && git.BeforeBoot(info) {
			emptied = append(emptied, path)
		}
	}
	if len(emptied) == 0 {
		return nil
	}
	_, err = t.call().fedPaths(emptied).run(ctx, "checkout-index", "--force", "-z", "--stdin")
	return err
}
