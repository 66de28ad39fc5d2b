package gitsync

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"taskboard/gitsync/git"
	"taskboard/store"
	"taskboard/store/config"
	"taskboard/store/task"
	"taskboard/store/taskfile"
)

// patchInFormat applies an entry to a file, and raises the board's format in the
// same commit if the result needs that. An older program then refuses the board rather than misread it.
func (b *batch) patchInFormat(file draft, e store.Entry, files map[string][]byte) ([]byte, []taskfile.Page, error) {
	c := b.Context()
	if !c.Format1 {
		return b.patch(file, e, c)
	}
	if !e.Patch.NeedsFormat2() {
		data, pages, err := b.patch(file, e, c)
		patched, _ := taskfile.Parse("", data, c)
		if err != nil || patched.Format2Uses() == nil {
			return data, pages, err
		}
	}
	file.data, c.Format1 = taskfile.RenameOwnKeys(file.data), false
	data, pages, err := b.patch(file, e, c)
	if err != nil {
		return nil, nil, err
	}
	return data, pages, b.raiseFormat(files)
}

// createInFormat raises the format if a new file needs that. The board wrote it, so none of its keys is a person's own.
func (b *batch) createInFormat(data []byte, files map[string][]byte) error {
	if !b.Context().Format1 {
		return nil
	}
	file, _ := taskfile.Parse("", data, b.Context())
	if file.Format2Uses() == nil && file.Format2Keys == nil {
		return nil
	}
	return b.raiseFormat(files)
}

// shutOutFormat1 raises the format in a commit of its own. A program that knows only format 1
// would claim without asking the remote; once it has this commit, it refuses the board.
func (cl *Clone) shutOutFormat1(ctx context.Context) error {
	ctx = context.WithoutCancel(ctx)
	unlock, err := cl.repo.Lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	v, err := cl.Import(ctx)
	if err != nil || v.Policy.Format > 1 || v.PolicyFault != nil || v.Tip.IsZero() {
		return err
	}
	b, files := batch{Head: v.Head, repo: cl.repo}, map[string][]byte{}
	if err := b.raiseFormat(files); err != nil {
		return err
	}
	message := "format: let the remote decide between clones\n\nEvery clone must upgrade taskboard before it goes on.\n\nAction: format\n"
	next, err := cl.repo.Build(v.Tip, []git.Commit{{Author: Author(task.System()), At: v.Facts.Now, Message: message, Files: files}})
	if err != nil {
		return err
	}
	return cl.land(ctx, v.Head, next)
}

// raiseFormat adds to a commit's files the policy, raised, and each task in
// which a person's own key would come to life, with that key renamed.
func (b *batch) raiseFormat(files map[string][]byte) error {
	text, err := fileAt(b.repo, b.Tip, config.PolicyFile)
	if err != nil {
		return err
	}
	raised, err := config.RaiseFormat(text)
	if err != nil {
		return err
	}
	stored, err := b.repo.Diff(git.Hash{}, b.Tip)
	if err != nil {
		return err
	}
	drafts := slices.Collect(maps.Values(b.files))
	for _, f := range stored {
		if f.Symlink || b.drafted[f.Path] || !b.Policy.IsTask(f.Path) {
			continue
		}
		data, err := b.repo.Blob(f.New, taskfile.MaxSize)
		if err != nil && !errors.Is(err, git.ErrTooLarge) {
			return err
		}
		if !bytes.Equal(taskfile.RenameOwnKeys(data), data) {
			drafts = append(drafts, &draft{path: f.Path, data: data})
		}
	}
	for _, file := range drafts {
		file.renameOwnKeys(files)
	}
	files[config.PolicyFile], b.Policy.Format = raised, config.BoardFormat
	return nil
}

func (file *draft) renameOwnKeys(files map[string][]byte) {
	if file == nil {
		return
	}
	renamed := taskfile.RenameOwnKeys(file.data)
	if !bytes.Equal(renamed, file.data) {
		file.data, files[file.path] = renamed, renamed
	}
}

// formatFaults refuses what a file newly uses beyond the policy's format, and a
// raise by hand that would give a person's own key effect. before is the policy at base.
func (cl *Clone) formatFaults(before config.Policy, tx *Tx, base git.Hash, was task.Task, v version) (problems task.Problems) {
	format1 := tx.Context().Format1
	uses := v.file.Format2Keys
	if format1 {
		uses = slices.Concat(uses, v.file.Format2Uses())
	}
	if len(uses) == 0 || !format1 && before.Format > 1 {
		return nil
	}
	var old taskfile.File
	if before.Format == 1 && was.Path != "" && !base.IsZero() {
		data, _ := fileAt(cl.repo, base, was.Path) // unread, every use counts as new
		old, _ = taskfile.Parse("", data, tx.Context())
	}
	for _, use := range uses {
		isIt := func(other taskfile.Use) bool { return other.What == use.What }
		stored := slices.ContainsFunc(slices.Concat(old.Format2Keys, old.Format2Uses()), isIt)
		switch {
		case format1 && !stored:
			p := needsFormat2(v.task.Path, use)
			// With no history to look at, a key may be a person's own.
			p.Warning = cl.repo == nil && slices.Contains(v.file.Format2Keys, use)
			problems = append(problems, p)
		case !format1 && stored:
			problems = append(problems, task.Problem{
				Path: v.task.Path, Line: use.Line, Cause: use.What + " had no effect, and would have one in the new format",
				Fix: "rename it in this commit; if it is meant, set it in the next",
			})
		}
	}
	return problems
}

// policyFormatFaults refuses a policy that newly uses more than its own format has.
func policyFormatFaults(before, now config.Policy) (problems task.Problems) {
	for name, line := range now.Format2Limits {
		stored := before.Format == 1 && before.Format2Limits[name] > 0
		if now.Format == 1 && !stored {
			problems = append(problems, needsFormat2(config.PolicyFile, taskfile.Use{What: "the limit `" + name + "`", Line: line}))
		}
	}
	return problems
}

func needsFormat2(path string, use taskfile.Use) task.Problem {
	return task.Problem{
		Path: path, Line: use.Line, Cause: use.What + " needs a newer format than this board's, 1",
		Fix: fmt.Sprintf("write `%s` in %s, once every clone has upgraded taskboard", config.FormatLine(), config.PolicyFile),
	}
}
