package gitsync

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"taskboard/gitsync/git"
	"taskboard/gitsync/proc"
	"taskboard/store/task"
)

// mergeLimit is the size of the largest file that is merged line by line.
const mergeLimit = 16 << 20

// treeMerge merges two commits off the work tree. It follows tasks by id: git
// follows files by likeness, and small task files are all alike. The result
// means the same if the sides are swapped, so clones that merge at once agree.
type treeMerge struct {
	*Clone
	head Head
	// remote is what a person would call their side.
	remote string
	// inner marks the merge of two merge bases, in which a conflict keeps their base's version.
	inner bool

	// blobs are the contents that the merge has made.
	blobs            [][]byte
	notes, conflicts []string
}

// commits gives the commit that holds both sides.
func (m *treeMerge) commits(ctx context.Context, ours, theirs git.Hash) (git.Hash, error) {
	if ours.IsZero() {
		return theirs, nil
	}
	bases, err := m.repo.MergeBases(ctx, ours, theirs)
	switch {
	case err != nil:
		return ours, err
	case len(bases) == 0:
		return ours, estranged{task.Conflict("%[1]s and %[2]s have no history in common. Nothing was changed.\n"+
			"If the remote is the wrong one, correct it with `git remote set-url`.\n"+
			"To join the two boards: `git switch %[2]s && git merge --allow-unrelated-histories %[1]s`. Then sync again", proc.Word(m.remote), proc.Word(m.head.Branch))}
	case bases[0] == ours:
		return theirs, nil
	case bases[0] == theirs:
		return ours, nil
	}
	// With several bases the true one is their merge, which no branch keeps.
	slices.SortFunc(bases, func(a, b git.Hash) int { return cmp.Compare(a.String(), b.String()) })
	base := bases[0]
	for _, other := range bases[1:] {
		inner := &treeMerge{Clone: m.Clone, head: m.head, remote: m.remote, inner: true}
		base, err = inner.commits(ctx, base, other)
		if err != nil {
			return ours, err
		}
	}
	leaves, err := m.trees(ctx, base, ours, theirs)
	if err = cmp.Or(err, m.refusal()); err != nil {
		return ours, err
	}
	text := "sync: merge " + task.OneLine(m.remote, 120) + "\n\n"
	for _, note := range m.notes {
		text += "> " + task.OneLine(note, 500) + "\n\n"
	}
	c := git.Commit{Author: Author(task.System()), At: m.clock(), Message: text + "Action: sync\n", Parents: []git.Hash{theirs}}
	return m.repo.Graft(ours, c, leaves, m.blobs)
}

// trees gives the edits that make ours into the merge: deletions, then leaves.
func (m *treeMerge) trees(ctx context.Context, base, ours, theirs git.Hash) (edits []git.Leaf, err error) {
	all, err := m.lineages(base, ours, theirs)
	if err != nil {
		return nil, err
	}
	var kept []outcome
	for _, l := range all {
		merged, err := m.file(ctx, l)
		if err != nil {
			return nil, err
		}
		if !l.ours.none() {
			edits = append(edits, git.Leaf{Path: l.ours.Path})
		}
		if !merged.none() {
			kept = append(kept, outcome{merged, l})
		}
	}
	if err := m.place(kept, base, all); err != nil {
		return nil, err
	}
	for _, o := range kept {
		edits = append(edits, o.Leaf)
	}
	return edits, nil
}

// pick makes the three-way choice. If both sides changed the value, it takes the lesser.
func pick[T cmp.Ordered](base, ours, theirs T) T {
	switch base {
	case ours:
		return theirs
	case theirs:
		return ours
	}
	return min(ours, theirs)
}

// file merges one lineage. Folder, name, mode and content merge each by itself.
func (m *treeMerge) file(ctx context.Context, l lineage) (file, error) {
	switch {
	case l.ours == l.theirs, l.theirs == l.base:
		return l.ours, nil
	case l.ours == l.base:
		return l.theirs, nil
	case l.ours.none(), l.theirs.none():
		return m.deleted(l)
	}
	merged := file{l.ours.Leaf, cmp.Or(l.ours.id, l.theirs.id)}
	merged.Mode = pick(l.base.Mode, l.ours.Mode, l.theirs.Mode)
	merged.Path = min(l.ours.Path, l.theirs.Path)
	if !l.base.none() {
		part := func(of func(string) string) string { return pick(of(l.base.Path), of(l.ours.Path), of(l.theirs.Path)) }
		merged.Path = path.Join(part(path.Dir), part(path.Base))
	}
	switch {
	case l.ours.Mode != l.theirs.Mode && (!l.ours.Regular() || !l.theirs.Regular()):
		return m.dispute(l, "file"), nil
	case l.ours.Hash == l.theirs.Hash, l.theirs.Hash == l.base.Hash:
		return merged, nil
	case l.ours.Hash == l.base.Hash:
		merged.Hash = l.theirs.Hash
		return merged, nil
	}

	var texts [3][]byte
	for i, f := range []file{l.base, l.ours, l.theirs} {
		var err error
		if f.Regular() {
			texts[i], err = m.repo.Blob(f.Hash, mergeLimit)
		}
		if errors.Is(err, git.ErrTooLarge) || !f.none() && !f.Regular() {
			return m.dispute(l, "file"), nil
		} else if err != nil {
			return merged, err
		}
	}
	data, conflicts := Merge(ctx, m.repo, m.head, merged.Path, texts[0], texts[1], texts[2])
	if len(conflicts) > 0 {
		return m.dispute(l, strings.Join(conflicts, " and ")), nil
	}
	m.blobs, merged.Hash = append(m.blobs, data), git.BlobHash(data)
	return merged, nil
}

// deleted lets a deletion stand against anything but a change of the definition.
func (m *treeMerge) deleted(l lineage) (file, error) {
	left := cmp.Or(l.ours, l.theirs)
	if left.Hash == l.base.Hash {
		return file{}, nil
	}
	was, wasValid, errWas := m.parse(l.base.Leaf)
	now, nowValid, errNow := m.parse(left.Leaf)
	switch {
	case wasValid && nowValid && was.Spec.Diff(now.Spec) == nil:
		m.notes = append(m.notes, fmt.Sprintf("%s stays deleted; its later state and comments are in history only: `git log -p --full-history -- %s`", cmp.Or(string(left.id), left.Path), proc.Word(left.Path)))
		return file{}, nil
	case l.ours.none():
		m.conflictf(left, "it was deleted here and edited in %s; bring it back with `git checkout %s -- %s`", m.remote, proc.Word(m.remote), proc.Word(left.Path))
	default:
		m.conflictf(left, "it was edited here and deleted in %s; delete it with `git rm -- %s`", m.remote, proc.Word(left.Path))
	}
	return l.base, cmp.Or(errWas, errNow)
}

func (m *treeMerge) dispute(l lineage, what string) file {
	m.conflictf(l.ours, "both sides changed the %s; make yours the same as in `git show %s`", what, proc.Word(m.remote+":"+l.theirs.Path))
	return l.base
}

func (m *treeMerge) conflictf(f file, format string, args ...any) {
	m.conflicts = append(m.conflicts, f.Path+": "+fmt.Sprintf(format, args...))
}

// refusal tells the conflicts, if there are any.
func (m *treeMerge) refusal() error {
	const most = 20
	lines := m.conflicts
	if len(lines) == 0 || m.inner {
		return nil
	} else if len(lines) > most {
		lines = append(lines[:most:most], fmt.Sprintf("and %d more", len(lines)-most))
	}
	return task.Conflict("cannot merge %s. Nothing was changed.\n%s\nCommit that on %s and sync again. To decide otherwise, run `git merge %s` there and resolve it",
		m.remote, strings.Join(lines, "\n"), m.head.Branch, proc.Word(m.remote))
}
