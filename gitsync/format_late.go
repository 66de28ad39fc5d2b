package gitsync

import (
	"cmp"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"taskboard/gitsync/git"
	"taskboard/store"
	"taskboard/store/config"
	"taskboard/store/task"
	"taskboard/store/taskfile"
)

// The commit that raises the format renames the own keys that it can see. Others reach
// format 2 by a merge, a rebase or a raise past the hooks, and import renames those.

// withoutOwnKeys reads a file as it will be once such keys are renamed, and puts that in the outbox. lastID is the id that its path had.
func (im *importer) withoutOwnKeys(p parsed, lastID task.ID) parsed {
	if p.err != nil || p.file.Format2Keys == nil || im.tx.Context().Format1 {
		return p
	}
	id := cmp.Or(p.file.ID, lastID, derivedID(p.Path, p.New))
	keys, err := im.ownKeys(id, p)
	if err != nil || keys == nil {
		p.err = err
		return p
	}
	var data []byte
	data, p.err = im.source.read(p.Path, p.New)
	p.file, p.problems = taskfile.Parse(p.Path, taskfile.RenameOwnKeys(data, keys...), im.tx.Context())
	return p
}

// ownKeys gives the keys of a file whose renaming is pending, from now on or already.
func (im *importer) ownKeys(id task.ID, p parsed) (keys []task.Key, err error) {
	if im.added == nil || im.added[id] {
		pending, err := im.tx.Pending(id)
		for _, e := range pending {
			keys = append(keys, e.OwnKeys...)
		}
		if err != nil || keys != nil {
			return keys, err
		}
	}
	if err := im.findFormat1(); err != nil {
		return nil, err
	}
	for _, commit := range im.format1 {
		kept, err := im.keptSince(commit, p.Path)
		if err != nil {
			return nil, err
		}
		keys = append(keys, kept...)
	}
	if keys == nil {
		return nil, nil
	}
	// It goes first, since other entries must meet the file as it is read here.
	return keys, im.tx.Requeue([]store.Entry{{
		Task: id, Op: "own-" + im.tip.String(), Actor: task.System(), At: im.tx.Facts.Now,
		Action: task.ActionReconcile, Title: p.file.Spec.Title, OwnKeys: keys,
	}})
}

// findFormat1 looks at the commit that was imported last, and at the parents of the merges since.
func (im *importer) findFormat1() error {
	if im.format1 != nil || im.tip.IsZero() || im.since.IsZero() || im.written {
		return nil
	}
	repo, commits := im.clone.repo, []git.Hash{im.since}
	// The range includes since: a fresh clone may begin at the very merge, if sync made it.
	before, _ := repo.Parent(im.since) // git may have pruned it, and then any merge counts
	out, err := repo.Run(im.ctx, "rev-list", "--ignore-missing", "--merges", "--parents", im.tip.String(), "^"+before.String(), "--")
	if err != nil {
		return err
	}
	for _, name := range strings.Fields(string(out)) {
		commits = append(commits, plumbing.NewHash(name))
	}
	im.format1 = []git.Hash{}
	isFormat1 := map[git.Hash]bool{}
	for _, commit := range commits {
		blob, _ := repo.File(commit, config.PolicyFile) // a shallow clone may lack the commit
		if _, read := isFormat1[blob]; !read && !blob.IsZero() {
			policy, valid := im.clone.policyIn(commit)
			isFormat1[blob] = valid && policy.Format == 1
		}
		if isFormat1[blob] && !slices.Contains(im.format1, commit) {
			im.format1 = append(im.format1, commit)
		}
	}
	return nil
}

// keptSince lists the own keys that a file had in a commit of format 1, and in every version from there to the tip.
func (im *importer) keptSince(commit git.Hash, path string) ([]task.Key, error) {
	repo := im.clone.repo
	old, _ := fileAt(repo, commit, path) // one that is too large had no keys
	keptIn := func(later git.Hash) []task.Key {
		data, _ := fileAt(repo, later, path)
		return taskfile.UnrenamedKeys(old, data)
	}
	keys := keptIn(im.tip)
	if keys == nil {
		return nil, nil
	}
	err := repo.Log(im.ctx, func(e git.Entry) bool {
		kept := keptIn(e.Hash)
		keys = slices.DeleteFunc(keys, func(key task.Key) bool { return !slices.Contains(kept, key) })
		return len(keys) > 0
	}, "--ancestry-path", im.tip.String(), "^"+commit.String(), "--")
	return keys, err
}
