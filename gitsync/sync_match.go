package gitsync

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"taskboard/gitsync/git"
	"taskboard/store/task"
	"taskboard/store/taskfile"
)

// file is one version of a file in a merge. The zero file stands for none.
type file struct {
	git.Leaf
	// id is the one in the file, if it is a task and has one.
	id task.ID
}

func (f file) none() bool { return f.Path == "" }

// A lineage is one task, or one other file, in the base and on both sides.
type lineage struct{ base, ours, theirs file }

// lineages finds everything that either side has changed.
func (m *treeMerge) lineages(base, ours, theirs git.Hash) ([]lineage, error) {
	ourFates, ourNew, errOurs := m.fates(base, ours)
	theirFates, theirNew, errTheirs := m.fates(base, theirs)
	if err := cmp.Or(errOurs, errTheirs); err != nil {
		return nil, err
	}
	either := maps.Clone(ourFates)
	maps.Copy(either, theirFates)
	var all []lineage
	for _, was := range slices.SortedFunc(maps.Keys(either), func(a, b file) int { return cmp.Compare(a.Path, b.Path) }) {
		l := lineage{was, was, was}
		if now, changed := ourFates[was]; changed {
			l.ours = now
		}
		if now, changed := theirFates[was]; changed {
			l.theirs = now
		}
		all = append(all, l)
	}
	twins, theirsAlone := pair(ourNew, theirNew, byPathAndID, byID, byPath)
	for _, f := range ourNew {
		all = append(all, lineage{ours: f, theirs: twins[f]})
	}
	for _, f := range theirsAlone {
		all = append(all, lineage{theirs: f})
	}
	return all, nil
}

// fates says what became of each of base's files that side has changed, and lists side's new files.
func (m *treeMerge) fates(base, side git.Hash) (fates map[file]file, added []file, err error) {
	oldLeaves, newLeaves, err := m.repo.Leaves(base, side)
	before, errBefore := m.identify(oldLeaves)
	after, errAfter := m.identify(newLeaves)
	fates, added = pair(before, after, byPathAndID, byID, byPath, byContent)
	return fates, added, cmp.Or(err, errBefore, errAfter)
}

func (m *treeMerge) identify(leaves []git.Leaf) ([]file, error) {
	files := make([]file, len(leaves))
	for i, leaf := range leaves {
		parsed, _, err := m.parse(leaf)
		if err != nil {
			return nil, err
		}
		files[i] = file{leaf, parsed.ID}
	}
	return files, nil
}

// parse reads what it can of a leaf, and reports whether it is a task with no fault.
func (m *treeMerge) parse(leaf git.Leaf) (parsed taskfile.File, valid bool, err error) {
	if !leaf.Regular() || !m.head.Policy.IsTask(leaf.Path) {
		return parsed, false, nil
	}
	data, err := m.repo.Blob(leaf.Hash, taskfile.MaxSize)
	if errors.Is(err, git.ErrTooLarge) {
		return parsed, false, nil
	}
	parsed, problems := taskfile.Parse(leaf.Path, data, m.head.Context())
	return parsed, problems.Err() == nil, err
}

// A likeness gives the same text for two versions of one file.
type likeness func(file) string

func byPathAndID(f file) string { return f.Path + "\x00" + string(f.id) }
func byPath(f file) string      { return f.Path }
func byContent(f file) string   { return f.Hash.String() }

// byID takes a file with no id for the one that import would give it.
func byID(f file) string {
	return string(cmp.Or(f.id, derivedID(f.Path, f.Hash)))
}

// pair finds for each file on the left its version on the right, or none, by
// one likeness after another. Files with different ids are never a pair.
func pair(left, right []file, likenesses ...likeness) (pairs map[file]file, unpaired []file) {
	pairs = make(map[file]file, len(left))
	taken := map[file]bool{}
	for _, like := range likenesses {
		free := map[string]file{}
		for _, f := range slices.Backward(right) {
			if !taken[f] {
				free[like(f)] = f
			}
		}
		for _, f := range left {
			if !pairs[f].none() {
				continue
			}
			pairs[f] = file{}
			if other := free[like(f)]; !other.none() && !taken[other] && (f.id == other.id || f.id == "" || other.id == "") {
				pairs[f], taken[other] = other, true
			}
		}
	}
	return pairs, slices.DeleteFunc(slices.Clone(right), func(f file) bool { return taken[f] })
}
